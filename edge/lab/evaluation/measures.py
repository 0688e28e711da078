"""How one result compares with its reference, and the figures for many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    turns_found: list[bool] = field(default_factory=list)
    # For each role, the truth and the score in every frame of everyone who has it.
    frames: dict[str, tuple[Bools, Floats]] = field(default_factory=dict)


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
    ours = {name.casefold(): name for name in [*by_talk(found), *scores]} if same_names else {}
    partners = {name: ours[name.casefold()] for name in truth.roles if name.casefold() in ours}
    reference, result = _pair(truth, found)
    rest = (
        reference.subset([*partners], invert=True),
        result.subset([*partners.values()], invert=True),
    )
    mapping = DiarizationErrorRate().optimal_mapping(*rest, uem=_whole(truth))
    partners |= {theirs: own for own, theirs in mapping.items()}

    times = np.arange(HOP_SECONDS / 2, truth.seconds, HOP_SECONDS)
    spoken, claimed = activity(truth.speech, times), activity(found, times)
    silent = np.zeros(len(times), bool)
    turns = [
        bool(
            claimed.get(partners.get(name, ""), silent)[
                slice(*times.searchsorted([start, end]))
            ].mean()
            >= 0.5
        )
        for start, end, name in truth.speech
        if min(end, truth.seconds) - start >= SHORTEST_COUNTED_TURN_SECONDS
        and truth.roles[name].casefold() != PRESENTER
    ]

    people = [(role, spoken[name], partners.get(name, "")) for name, role in truth.roles.items()]
    # Someone who is scored and never speaks is a silent visitor, or nobody.
    visitor = next(
        (role for role in truth.roles.values() if role.casefold() != PRESENTER), AUDIENCE
    )
    if visitor.casefold() == AUDIENCE:
        people += [(visitor, silent, name) for name in scores.keys() - partners.values()]
    frames = {}
    for role in dict.fromkeys(role for role, *_ in people if scores):
        own = [
            (spoke, _on_frames(scores.get(name), times)) for r, spoke, name in people if r == role
        ]
        frames[role] = _joined(own)
    return Outcome(truth.name, error_seconds(truth, found, collar), turns, frames)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Figures for all of them together. One that has nothing to count is None."""
    speech = sum(outcome.seconds["speech"] for outcome in outcomes)
    wrong = {part: sum(outcome.seconds[part] for outcome in outcomes) for part in PARTS}
    turns = [found for outcome in outcomes for found in outcome.turns_found]
    spellings: dict[str, str] = {role: role for role in ROLES}
    by_role: dict[str, list[tuple[Bools, Floats]]] = {}
    for outcome in outcomes:
        for role, frames in outcome.frames.items():
            by_role.setdefault(spellings.setdefault(role.casefold(), role), []).append(frames)
    roles = {}
    for role, (spoke, scores) in ((role, _joined(parts)) for role, parts in by_role.items()):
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


def _joined(parts: Sequence[tuple[Bools, Floats]]) -> tuple[Bools, Floats]:
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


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
