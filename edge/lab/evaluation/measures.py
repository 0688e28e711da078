"""How one result compares with its reference, and the figures for many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from edge.events import ROLES
from edge.lab.evaluation.precision import Curve
from edge.turns.speech import Speech, activity, by_talk
from edge.units import HOP_SECONDS, Bools, Floats

PARTS = {"missed": "missed detection", "false_alarm": "false alarm", "confusion": "confusion"}
SHORTEST_COUNTED_TURN_SECONDS = 1.0
# A frame with no score this near ranks lowest.
SCORE_REACH_SECONDS = 0.1
LOWEST = np.float32(-1e30)
RECALLS = np.linspace(0, 1, 101)
PRESENTER, AUDIENCE = ROLES


@dataclass(frozen=True)
class Truth:
    name: str
    seconds: float
    speech: list[Speech]
    roles: Mapping[str, str]


@dataclass(frozen=True)
class Outcome:
    name: str
    seconds: dict[str, float]  # of speech, and of each kind of error
    turns_found: list[bool]
    # For each person, their role, and the truth and their score in every frame.
    frames: list[tuple[str, Bools, Floats]]


def error_seconds(truth: Truth, found: Sequence[Speech], collar: float = 0) -> dict[str, float]:
    parts = DiarizationErrorRate(collar=2 * collar)(
        *_pair(truth, found), uem=_whole(truth), detailed=True
    )
    return {"speech": parts["total"], **{ours: parts[theirs] for ours, theirs in PARTS.items()}}


def judge(
    truth: Truth,
    found: Sequence[Speech],
    scores: Mapping[str, Floats],
    *,
    same_names: bool = False,
    collar: float = 0,
) -> Outcome:
    """`scores` has rows of time and score for each person.

    With `same_names`, a name in both means the same person. Other names are paired as DER does.
    """
    partners = _partners(truth, found, [*by_talk(found), *scores] if same_names else [])
    times = np.arange(HOP_SECONDS / 2, truth.seconds, HOP_SECONDS)
    spoken, claimed = activity(truth.speech, times), activity(found, times)
    silent = np.zeros(len(times), bool)
    turns = []
    for start, end, name in truth.speech:
        lasting = min(end, truth.seconds) - start >= SHORTEST_COUNTED_TURN_SECONDS
        if lasting and truth.roles[name].casefold() != PRESENTER:
            own = claimed.get(partners.get(name, ""), silent)
            turns.append(bool(own[slice(*times.searchsorted([start, end]))].mean() >= 0.5))

    people = [(role, spoken[name], partners.get(name, "")) for name, role in truth.roles.items()]
    # At a poster, someone who is scored and never speaks is a silent visitor, or nobody.
    if all(role.casefold() in ROLES for role in truth.roles.values()):
        people += [(AUDIENCE, silent, name) for name in scores.keys() - partners.values()]
    frames = [(role, spoke, _on_frames(scores.get(name), times)) for role, spoke, name in people]
    return Outcome(truth.name, error_seconds(truth, found, collar), turns, frames if scores else [])


def _partners(truth: Truth, found: Sequence[Speech], trusted: list[str]) -> dict[str, str]:
    """The result's name for each person in the reference that it has."""
    ours = {name.casefold(): name for name in trusted}
    same = {name: ours[name.casefold()] for name in truth.roles if name.casefold() in ours}
    reference, result = _pair(truth, found)
    rest = reference.subset([*same], invert=True), result.subset([*same.values()], invert=True)
    mapping = DiarizationErrorRate().optimal_mapping(*rest, uem=_whole(truth))
    return same | {theirs: own for own, theirs in mapping.items()}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Figures for all of them together. One that has nothing to count is None."""
    speech = sum(outcome.seconds["speech"] for outcome in outcomes)
    wrong = {part: sum(outcome.seconds[part] for outcome in outcomes) for part in PARTS}
    turns = [found for outcome in outcomes for found in outcome.turns_found]
    spellings: dict[str, str] = {role: role for role in ROLES}
    by_role: dict[str, list[tuple[Bools, Floats]]] = {}
    for outcome in outcomes:
        for role, spoke, scores in outcome.frames:
            spelling = spellings.setdefault(role.casefold(), role)
            by_role.setdefault(spelling, []).append((spoke, scores))
    roles = {}
    for role, parts in by_role.items():
        spoke, scores = map(np.concatenate, zip(*parts, strict=True))
        if spoke.any():
            curve = Curve.of(spoke, scores)
            roles[role] = {
                "ap": curve.area(),
                "ap_11_point": curve.eleven_point(),
                "precision": curve.interpolated(RECALLS).round(4).tolist(),
            }
    return {
        "speech_seconds": speech,
        "der": sum(wrong.values()) / speech if speech else None,
        **{part: seconds / speech if speech else None for part, seconds in wrong.items()},
        "turns": len(turns),
        "turns_found": sum(turns) / len(turns) if turns else None,
        "roles": roles,
    }


def _on_frames(rows: Floats | None, times: Floats) -> Floats:
    if rows is None:
        return np.full(len(times), LOWEST)
    nearest = rows[np.rint(np.interp(times, rows[:, 0], np.arange(len(rows)))).astype(int)]
    near = np.abs(nearest[:, 0] - times) <= SCORE_REACH_SECONDS
    return np.where(near, nearest[:, 1], LOWEST).astype(np.float32)


def _pair(truth: Truth, found: Sequence[Speech]) -> tuple[Annotation, Annotation]:
    """One person cannot overlap themselves, so their lines are joined where they do."""
    reference, result = (
        Annotation.from_records(
            (Segment(a, b), n, name) for n, (a, b, name) in enumerate(each) if a < b
        ).support()
        for each in (truth.speech, found)
    )
    return reference, result


def _whole(truth: Truth) -> Timeline:
    return Timeline([Segment(0, truth.seconds)])
