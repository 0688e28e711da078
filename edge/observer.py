"""The first half of the core: each participant's features, a tick at a time."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.config import Config
from edge.fusion.mount import MountWatch
from edge.roster import Participant, Roster
from edge.spatial.front import FrontEnd
from edge.spatial.tracks import Tracks
from edge.units import TICK_SECONDS, TICK_STEPS, Floats
from edge.vision.gaze import ELSEWHERE, POSTER, UNSEEN, GazeTargets

THINGS = {POSTER: "poster", ELSEWHERE: "elsewhere", UNSEEN: None}
Inputs = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Observation:
    first_step: int  # step n lasts from n to n + 1 times STEP_SECONDS
    people: tuple[Participant, ...]
    gaze_targets: dict[str, str | None]
    inputs: Inputs  # a model's; none without sound or people
    renamed: dict[str, str]


class Observer(ABC):
    # How many steps before a tick's sound the features that it gives are centred.
    delay_steps = 0

    def __init__(self, config: Config, front: FrontEnd, tracks: Tracks) -> None:
        self.front = front
        self.roster = Roster(config, tracks)
        self.mount = MountWatch()
        self._targets = GazeTargets(config)
        self._ticks = 0

    def tick(self, chunk: Floats, presenter: str | None, speakers: Collection[str]) -> Observation:
        """Take one tick of sound, with the latest word on who presents and who has just spoken."""
        first_step = self._ticks * TICK_STEPS - self.delay_steps
        self._ticks += 1
        now = self._ticks * TICK_SECONDS
        people = self.roster.call(now, speakers)
        named = [person for person in people if person.name]
        names, positions = [p.name for p in named], np.array([p.position for p in named])
        targets = self._targets.update(names, [person.head for person in named], positions)
        return Observation(
            first_step,
            people,
            {
                name: names[target] if target >= 0 else THINGS[target]
                for name, target in zip(names, targets, strict=True)
            },
            self._inputs(now, chunk, people, targets, presenter),
            self.roster.renamed,
        )

    @abstractmethod
    def _inputs(
        self,
        now: float,
        chunk: Floats,
        people: Sequence[Participant],
        targets: list[int],
        presenter: str | None,
    ) -> Inputs:
        """Listen to the tick that ends `now`. `targets` are those of the people who have names."""
