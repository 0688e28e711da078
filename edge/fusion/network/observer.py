"""What the fusion network sees: a row a tick for each person, and for each direction with sound."""

from collections.abc import Sequence

import numpy as np

from edge.config import Config
from edge.fusion.network.aim import Aim
from edge.fusion.network.habits import Habits
from edge.fusion.network.sound import Ears, Hearing, room_levels
from edge.fusion.network.standing import Standing
from edge.fusion.network.voices import timbre
from edge.observer import Inputs, Observer
from edge.roster import Participant
from edge.spatial.cells import BINS, Cells, Whitening
from edge.spatial.front import FrontEnd
from edge.spatial.vote_tracks import VoteTracks
from edge.spatial.votes import Ballot, Votes
from edge.units import Floats

# These have values for each of a tick's steps in turn. The other inputs describe the whole tick.
STEP_INPUTS = ("coherence", "level", "voice")
# How far votes count as at a place, and as around it.
NEAR_DEGREES = np.reshape([5.0, 20.0], (-1, 1, 1))
# A peak of this many votes is as clear as a MUSIC peak of height one.
FULL_PEAK_VOTES = 30.0


class NetworkObserver(Observer):
    def __init__(self, config: Config, max_heard: int | None = None) -> None:
        mics = config.require_array().positions()
        self.tracks = VoteTracks(mics, max_heard)
        super().__init__(config, FrontEnd(mics, BINS), self.tracks)
        self.habits = Habits()
        # Of the latest tick that gave inputs: its timbre, and each place's share of its onsets.
        self.timbre: Floats = np.zeros(0)
        self.shares: Floats = np.zeros(0)
        self._aim = Aim()
        self._config = config
        self._steer()

    def _steer(self) -> None:
        self._whitening = Whitening(mics := self.front.mics)
        self._ballot = Ballot(self._whitening, self.tracks.grid)
        self._ears = Ears(self._whitening)
        self._standing = Standing(self._config, mics)

    def _inputs(
        self,
        now: float,
        chunk: Floats,
        people: Sequence[Participant],
        targets: list[int],
        presenter: str | None,
    ) -> Inputs:
        if not people:
            self.habits.forget()
        if (spectra := self.front.push(chunk)) is None:
            return {}
        if self.front.mics is not self._whitening.mics:
            self.tracks.steer(self.front.mics)
            self._steer()
        if (cells := self._whitening.cells(spectra)) is None:
            return {}
        heard = self._ears.hear(cells, people, self._aim) if people else None
        votes = self._ballot.count(cells, heard.odds if heard else np.zeros_like(cells.energy))
        inputs = self._rows(now, people, cells, heard, votes) if heard else {}
        peaks = self.tracks.hear(now, votes, [*self.roster.members.values()])
        if peaks and people:
            self._aim.learn(people, peaks[0])
            in_view = [person.bearing for person in people if person.head]
            self.mount.hear(peaks[0].azimuth, peaks[0].height / FULL_PEAK_VOTES, in_view)
        return inputs

    def _rows(
        self, now: float, people: Sequence[Participant], cells: Cells, heard: Hearing, votes: Votes
    ) -> Inputs:
        self.timbre, self.shares = timbre(cells), heard.shares[1]
        count, grid = len(people), self.tracks.grid
        bearings = np.array([each.bearing + self._aim.turn(each) for each in people])
        near = grid.around(bearings, NEAR_DEGREES)
        rungs = near[0] @ votes.cast
        habits, voice, talking = self.habits.update([each.slot for each in people], heard, rungs)
        stray = votes.unexplained.sum(1)
        elsewhere = [
            rungs,
            (near @ stray).T,
            np.array([[*votes.unexplained.sum(0), stray.max(), votes.cast.sum()]]).repeat(count, 0),
        ]
        # Which side a sound is nearer to does not matter, only that it is off to one side.
        probes = heard.probes[..., ::2] + heard.probes[..., 1::2]
        probes[:2] = np.maximum(*probes[:2]), np.minimum(*probes[:2])
        coherence = [
            *np.arcsinh(8 * heard.coherence),
            *np.sqrt(heard.won),
            *np.arcsinh(8 * probes),
        ]
        room = room_levels(cells)
        inputs = {
            "coherence": np.concatenate(coherence, -1),
            "level": np.concatenate([heard.beam, room[None].repeat(count, 0)], -1),
            "voice": voice,
            "music": heard.music,
            "elsewhere": np.sqrt(np.concatenate(elsewhere, 1)),
            "habits": habits,
            "place": self._standing.places(now, people),
            "gaze": self._standing.gaze(people, talking),
        }
        return {name: rows.reshape(count, -1).astype(np.float32) for name, rows in inputs.items()}
