"""Follows every direction that sound keeps coming from, whoever or whatever makes it.

These tracks are only candidates. The fusion network says which of them is someone at this board.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.spatial.peaks import highest_peaks
from edge.spatial.tracks import Track, Tracks, gap, is_near
from edge.spatial.votes import RUNGS, Grid, Votes
from edge.units import Floats

PEAKS = 3
# Votes count this much less for each tick of their age.
FADING = 0.7
SPREAD_DEGREES = 3.5
# In cells: a peak that continues a track, and what nobody must explain of one that starts a track.
FOLLOW_VOTES, START_VOTES = 0.6, 0.7
GATE_DEGREES, WIDE_GATE_DEGREES = 15.0, 12.0
# A track stays where it is as firmly as this many squared cells would hold it, at the most.
# That halves in so many seconds of silence, since people shift on their feet.
FIRMNESS, FIRMNESS_HALF_LIFE_SECONDS = 150.0, 8.0


class Peak(NamedTuple):
    azimuth: float
    height: float  # in votes


class VoteTracks(Tracks):
    merge_degrees = 8.0

    def __init__(self, mics: Floats, max_names: int | None = None) -> None:
        super().__init__(mics.mean(0), max_names)
        self.steer(mics)

    def steer(self, mics: Floats) -> None:
        """Follow with these microphones from now on."""
        self.grid = Grid(mics)
        self._gate = WIDE_GATE_DEGREES if self.grid.wide else GATE_DEGREES
        self._blur = self.grid.around(self.grid.azimuths, SPREAD_DEGREES).astype(np.float32)
        self._recent = np.zeros((2, len(self._blur), len(RUNGS)), np.float32)

    def place(self, track: Track) -> Floats:
        return self.grid.place(track.azimuth, track.rung_votes)

    def bearings(self, points: Floats) -> Floats:
        return self.grid.bearings(points)

    def hear(self, now: float, votes: Votes, seen: Sequence[float]) -> list[Peak]:
        """Take a tick's votes, and the bearings of those seen. Returns peaks, the highest first."""
        self._recent *= FADING
        self._recent += self._blur @ np.array([votes.cast, votes.unexplained])
        heights = self._recent.sum(2)
        cast, unexplained = heights - heights.sum(1, keepdims=True) / len(self._blur)
        places = highest_peaks(cast[None], PEAKS, self.grid.circular)[0].tolist()
        peaks = {
            n: Peak(self._summit(cast, n), float(cast[n]))
            for n in places
            if n >= 0 and cast[n] >= FOLLOW_VOTES
        }
        moved = []
        for n, (azimuth, height) in peaks.items():
            track = self._nearest(azimuth, self._gate)
            reach = gap(track.azimuth, azimuth) if track else self._gate
            if track in moved or is_near(azimuth, seen, reach):
                continue
            if unexplained[n] >= START_VOTES:
                if track is None:
                    self._tracks.append(track := Track(azimuth, now))
                track.attended = True
            if track:
                self._follow(track, now, azimuth, height, self._recent[0, n])
                moved.append(track)
        return [*peaks.values()]

    def _follow(
        self, track: Track, now: float, azimuth: float, height: float, rungs: Floats
    ) -> None:
        # Squares, so that speech outweighs the many low peaks of noise.
        weight = height**2
        kept = min(track.evidence, FIRMNESS) * 0.5 ** (
            (now - track.last_peak) / FIRMNESS_HALF_LIFE_SECONDS
        )
        self._move(track, azimuth, share := weight / (weight + kept))
        votes = rungs / rungs.sum()
        before = votes if track.rung_votes is None else track.rung_votes
        track.rung_votes = before + share * (votes - before)
        track.evidence, track.last_peak = kept + weight, now
        track.peaks += weight

    def _summit(self, heights: Floats, n: int) -> float:
        """The azimuth of a peak, between the grid's own."""
        if not (self.grid.circular or 0 < n < len(heights) - 1):
            return float(self.grid.azimuths[n])
        before, top, after = heights[[n - 1, n, (n + 1) % len(heights)]].tolist()
        shift = (after - before) / (2 * (2 * top - before - after))
        return float(self.grid.azimuths[n] + shift * self.grid.step) % 360

    def _patience(self, track: Track) -> float:
        return min(1 + track.peaks, 60.0)

    def _claim(self, track: Track) -> float:
        return track.last_peak + self._patience(track) + 60 * bool(track.name)
