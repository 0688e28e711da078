"""The first half of the core: each participant's features, a tick at a time."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from edge.config import Config
from edge.fusion.acoustic import AcousticFeatures
from edge.fusion.gaze import GazeFeatures
from edge.fusion.mount import MountWatch
from edge.roster import Participant, Roster
from edge.spatial.front import FrontEnd
from edge.spatial.listener import Listener
from edge.units import TICK_SECONDS, TICK_STEPS, Floats
from edge.vision.gaze import ELSEWHERE, POSTER, UNSEEN, GazeTargets

THINGS = {POSTER: "poster", ELSEWHERE: "elsewhere", UNSEEN: None}


@dataclass(frozen=True)
class Observation:
    # Step n lasts from n to n + 1 times STEP_SECONDS. MUSIC's blocks are centred before their
    # newest frame, so the first tick starts with step -1.
    first_step: int
    people: tuple[Participant, ...]
    gaze_targets: list[str | None]
    acoustic: dict[str, Floats]  # each (people, steps, width); none without sound or people
    gaze: Floats  # (people, features)
    mics: int  # how many work
    renamed: dict[str, str]


class Observer:
    def __init__(
        self, config: Config, features: Collection[str], max_heard: int | None = None
    ) -> None:
        self.front = FrontEnd(config.require_array().positions())
        self.roster = Roster(config, max_heard)
        self.mount = MountWatch()
        self._targets = GazeTargets(config)
        self._listener = Listener(self.front)
        self._acoustic = AcousticFeatures(features)
        self._gaze = GazeFeatures()
        self._ticks = 0

    def tick(self, chunk: Floats, presenter: str | None, speakers: Collection[str]) -> Observation:
        """Take one tick of sound, with the latest word on who presents and who has just spoken."""
        first_step = self._ticks * TICK_STEPS - 1
        self._ticks += 1
        now = self._ticks * TICK_SECONDS
        people = self.roster.call(now, speakers)
        places = {person.name: person.position for person in people}
        if sound := self._listener.hear(chunk, places):
            self.roster.hear(now, sound, presenter)
            in_view = [person.azimuth for person in people if person.head]
            self.mount.hear(sound.peak_azimuth, sound.peak_height, in_view)

        names, positions = list(places), np.array([*places.values()])
        targets = self._targets.update(names, [person.head for person in people], positions)
        return Observation(
            first_step,
            people,
            gaze_targets=[names[target] if target >= 0 else THINGS[target] for target in targets],
            acoustic=self._acoustic.update(sound, people) if sound and people else {},
            gaze=self._gaze.update(names, targets, presenter),
            mics=len(self.front.mics),
            renamed=self.roster.renamed,
        )
