"""What the gaze paper's models see: a row for each person at each step."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from edge.config import Config
from edge.fusion.paper.acoustic import AcousticFeatures
from edge.fusion.paper.gaze import GazeFeatures
from edge.observer import Inputs, Observer
from edge.roster import Participant
from edge.spatial.front import FrontEnd
from edge.spatial.listener import Listener, Sound
from edge.spatial.peak_tracks import GATE_DEGREES, PeakTracks
from edge.spatial.tracks import is_near
from edge.units import TICK_STEPS, Floats

# A peak belongs to a seen person whose own spectrum reaches this share of it.
EXPLAINED_SHARE = 0.7
# While the presenter is in view, an unseen voice is most likely a neighbour's, and needs this many
# times the evidence.
UNSEEN_DOUBT = 5.0


class PaperObserver(Observer):
    # MUSIC's blocks are centred before their newest frame.
    delay_steps = 1

    def __init__(
        self, config: Config, features: Collection[str], max_heard: int | None = None
    ) -> None:
        mics = config.require_array().positions()
        self._tracks = PeakTracks(mics.mean(0), max_heard)
        super().__init__(config, FrontEnd(mics), self._tracks)
        self._listener = Listener(self.front)
        self._acoustic = AcousticFeatures(features)
        self._gaze = GazeFeatures()

    def _inputs(
        self,
        now: float,
        chunk: Floats,
        people: Sequence[Participant],
        targets: list[int],
        presenter: str | None,
    ) -> Inputs:
        gaze = self._gaze.update([person.name for person in people], targets, presenter)
        sound = self._listener.hear(chunk, {person.name: person.position for person in people})
        if sound:
            self._follow(now, sound, people, presenter)
            in_view = [person.azimuth for person in people if person.head]
            self.mount.hear(sound.peak_azimuth, sound.peak_height, in_view)
        if not (sound and people):
            return {}
        acoustic = self._acoustic.update(sound, people)
        return {
            **{name: rows.reshape(-1, rows.shape[-1]) for name, rows in acoustic.items()},
            "gaze": gaze.repeat(TICK_STEPS, axis=0),
            "mics": np.full((len(people) * TICK_STEPS, 1), len(self.front.mics), np.int64),
        }

    def _follow(
        self, now: float, sound: Sound, people: Sequence[Participant], presenter: str | None
    ) -> None:
        """Follow the tick's strongest sound, unless it is from outside or from someone seen."""
        if not self.roster.is_within_reach(sound.peak_azimuth):
            return
        if is_near(sound.peak_azimuth, [*self.roster.members.values()], GATE_DEGREES):
            return
        # A line places a near head at another angle than the scan does, so compare heights too.
        doubt = 1.0
        for person, height in zip(people, sound.heights, strict=True):
            if person.placed and height >= EXPLAINED_SHARE * sound.peak_height:
                return
            if person.placed and person.name == presenter and person.beside > 0.5:
                doubt = UNSEEN_DOUBT
        # The voice of someone seen passing by, or outside the zone, is nobody new.
        if is_near(sound.peak_azimuth, self.roster.outsiders, GATE_DEGREES):
            doubt = math.inf
        self._tracks.hear(now, sound.peak_azimuth, sound.peak_height, doubt)
