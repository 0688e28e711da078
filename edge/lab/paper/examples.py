"""Labelled examples, from the same observer that the box runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from edge.events import ROLES
from edge.fusion.paper import acoustic
from edge.fusion.paper.observer import PaperObserver
from edge.fusion.paper.scoring import with_roles
from edge.lab.observing import observe
from edge.lab.tuning import Rehearsal
from edge.recording import open_recording
from edge.turns.speech import Speech, activity, by_talk
from edge.units import STEP_SECONDS, TICK_STEPS, Bools, Floats, Ints


@dataclass(frozen=True)
class Examples:
    """A row for each person at each step: the model's inputs, and the truth."""

    inputs: dict[str, NDArray[Any]]
    speaking: Bools
    person: Ints  # the same for one person in one recording

    @property
    def rarer_class(self) -> int:
        return int(min(self.speaking.sum(), (~self.speaking).sum()))

    def __len__(self) -> int:
        return len(self.speaking)

    def __getitem__(self, rows: Bools | Ints) -> "Examples":
        inputs = {name: column[rows] for name, column in self.inputs.items()}
        return Examples(inputs, self.speaking[rows], self.person[rows])

    @classmethod
    def join(cls, parts: list["Examples"]) -> "Examples":
        return cls(
            {name: np.concatenate([p.inputs[name] for p in parts]) for name in parts[0].inputs},
            np.concatenate([part.speaking for part in parts]),
            np.concatenate([part.person for part in parts]),
        )


@dataclass(frozen=True)
class Labelled:
    """One recording. The one who talks most is taken to present."""

    seconds: float
    speech: list[Speech]
    presenter: str
    ticks: list[tuple[str, ...]]  # whose rows `examples` holds, tick by tick
    examples: Examples

    def scored(self, log_odds: Floats) -> Rehearsal:
        ticks = [(names, tuple(_role(n, self.presenter) for n in names)) for names in self.ticks]
        truth = self.examples.speaking
        return Rehearsal(ticks, log_odds.reshape(-1, TICK_STEPS), truth.reshape(-1, TICK_STEPS))


def _role(person: str, presenter: str) -> int:
    return ROLES.index("presenter" if person == presenter else "audience")


def read_labelled(folder: Path) -> Labelled | None:
    """Nothing, if none of those who speak is ever seen: their names may not match."""
    recording = open_recording(folder)
    if not recording.heads:
        return None
    speech = recording.reference()
    presenter = next(iter(by_talk(speech)), "")
    # Index n + 1 is step n, as the observer starts with step -1.
    times = (np.arange(recording.audio.seconds / STEP_SECONDS + TICK_STEPS) - 0.5) * STEP_SECONDS
    truth = activity(speech, times)
    silent = np.zeros(len(times), bool)

    # Someone who is only heard has no name in the reference, and so no label.
    observer = PaperObserver(recording.config, acoustic.NAMES, max_heard=0)
    ticks, parts = [], []
    for seen in observe(recording, observer, presenter):
        names = tuple(person.name for person in seen.people)
        roles = [_role(name, presenter) for name in names]
        steps = slice(seen.first_step + 1, seen.first_step + 1 + TICK_STEPS)
        speaking = np.concatenate([truth.get(name, silent)[steps] for name in names])
        ticks.append(names)
        marks = np.repeat([crc32(f"{recording.name} {n}".encode()) for n in names], TICK_STEPS)
        parts.append(Examples(with_roles(seen.inputs, roles), speaking, marks))
    if not parts or (truth and not truth.keys() & {name for names in ticks for name in names}):
        return None
    return Labelled(recording.audio.seconds, speech, presenter, ticks, Examples.join(parts))
