"""Labelled examples, from the same observer that the box runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from edge.audio.intake import Intake
from edge.errors import InputError
from edge.events import ROLES
from edge.formats.rttm import Speech, read_rttm
from edge.fusion.scoring import model_inputs
from edge.lab.scripts import by_talk
from edge.observer import Observer
from edge.recording import HEADS_NAME, REFERENCE_NAME, open_recording
from edge.units import STEP_SECONDS, TICK_HOPS, TICK_STEPS, Bools, Floats, Ints


@dataclass(frozen=True)
class Examples:
    """A row for each person at each step: the model's inputs, and the truth."""

    acoustic: Floats
    gaze: Floats
    role: Ints
    mics: Ints
    speaking: Bools
    person: Ints  # the same for one person in one recording

    @property
    def inputs(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in ("acoustic", "gaze", "role", "mics")}

    def __getitem__(self, rows: Bools | Ints) -> "Examples":
        return Examples(*(column[rows] for column in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


@dataclass(frozen=True)
class Labelled:
    """One recording. The one who talks most is taken to present."""

    seconds: float
    speech: list[Speech]
    presenter: str
    ticks: list[tuple[str, ...]]  # whose rows `examples` holds, tick by tick
    examples: Examples

    def role(self, person: str) -> int:
        return _role(person, self.presenter)


def _role(person: str, presenter: str) -> int:
    return ROLES.index("presenter" if person == presenter else "audience")


def read_labelled(folder: Path) -> Labelled | None:
    """Nothing, if none of those who speak is ever seen: their names may not match."""
    recording = open_recording(folder)
    if not (recording.reference and recording.heads):
        raise InputError(f"{folder} needs {HEADS_NAME} and {REFERENCE_NAME} to be trained on")
    speech = read_rttm(recording.reference)
    presenter = next(iter(by_talk(speech)), "")
    # Index n + 1 is step n, as the observer starts with step -1.
    times = (np.arange(recording.audio.seconds / STEP_SECONDS + TICK_STEPS) - 0.5) * STEP_SECONDS
    silent = np.zeros(len(times), bool)
    truth = {person: silent.copy() for _, _, person in speech}
    for start, end, person in speech:
        truth[person][slice(*times.searchsorted([start, end]))] = True

    intake = Intake(len(recording.channels), recording.audio.rate, TICK_HOPS)
    # Someone who is only heard has no name in the reference, and so no label.
    observer = Observer(recording.config, max_heard=0)
    ticks, parts = [], []
    with recording.sight() as sight:
        for samples, heads in recording.with_heads(1.0, sight):
            observer.roster.see(heads)
            for chunk in intake.push(samples):
                seen = observer.tick(chunk, presenter, ())
                if seen.acoustic is None or not seen.people:
                    continue
                names = tuple(person.name for person in seen.people)
                roles = [_role(name, presenter) for name in names]
                steps = slice(seen.first_step + 1, seen.first_step + 1 + TICK_STEPS)
                speaking = np.concatenate([truth.get(name, silent)[steps] for name in names])
                ticks.append(names)
                marks = np.repeat(
                    [crc32(f"{recording.name} {n}".encode()) for n in names], TICK_STEPS
                )
                inputs = model_inputs(seen.acoustic, seen.gaze, roles, seen.mics)
                parts.append(Examples(**inputs, speaking=speaking, person=marks))
    if not parts or (truth and not truth.keys() & {name for names in ticks for name in names}):
        return None
    return Labelled(recording.audio.seconds, speech, presenter, ticks, Examples.join(parts))
