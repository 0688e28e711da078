"""Where a tick's sound comes from: its clearest cells vote over a grid of places."""

from dataclasses import dataclass

import numpy as np

from edge.spatial.cells import Cells, Whitening
from edge.spatial.geometry import (
    aperture,
    azimuth_of,
    direction,
    scan_azimuths,
    turn_between,
    typical_position,
)
from edge.units import TICK_HOPS, Floats

# Every other bin from 440 Hz to 6.4 kHz. Neighbouring bins say much the same.
VOTING_BINS = slice(8, 200, 2)
# The grid's circles, as range and height in metres: very near, three in the zone, a neighbour's,
# and someone seated.
RUNGS = np.array([(0.55, 1.4), (0.95, 1.6), (1.4, 1.6), (2.0, 1.6), (3.4, 1.6), (1.3, 1.15)])
TYPICAL_RUNG = 2
WIDE_METRES = 0.3
# What a cell is weighed against: noise alone, and the places that are already listened to.
NOISE_ODDS, KNOWN_ODDS = 8.0, 0.3


@dataclass(frozen=True)
class Votes:
    """In cells, each (azimuths, RUNGS)."""

    cast: Floats
    unexplained: Floats  # from where nobody is listened to


class Grid:
    """A line cannot tell azimuth from elevation, so its places all have a typical head's."""

    def __init__(self, mics: Floats) -> None:
        self._centre = mics.mean(0)
        whole = scan_azimuths(mics)
        self.circular = len(whole) == 360
        self.wide = aperture(mics) > WIDE_METRES
        self.step = 2 if self.wide else 4 if self.circular else 3
        self.azimuths = whole[:: self.step]
        rises = RUNGS[:, 1] - self._centre[2]
        self._log_distances = np.log(np.hypot(RUNGS[:, 0], rises))
        self._elevations = np.degrees(np.arctan2(rises, RUNGS[:, 0]))
        if not self.circular:
            self._elevations[:] = self._elevations[TYPICAL_RUNG]

    def points(self) -> Floats:
        """(azimuths * RUNGS, 3)"""
        rays = direction(self.azimuths[:, None], self._elevations)
        return np.asarray(self._centre + np.exp(self._log_distances)[:, None] * rays).reshape(-1, 3)

    def place(self, azimuth: float, rung_votes: Floats | None) -> Floats:
        """The point that these votes speak for."""
        if rung_votes is None:
            return typical_position(self._centre, azimuth)
        belief = rung_votes**4
        belief /= belief.sum()
        ray = direction(azimuth, belief @ self._elevations)
        return np.asarray(self._centre + np.exp(belief @ self._log_distances) * ray)

    def bearings(self, points: Floats) -> Floats:
        """The azimuths on the grid that sound like these points (n, 3)."""
        rays = points - self._centre
        if self.circular:
            return azimuth_of(rays)
        along = rays @ direction(self.azimuths[0]) / (np.linalg.norm(rays, axis=-1) + 1e-9)
        level = (along / np.cos(np.radians(self._elevations[0]))).clip(-1, 1)
        return np.asarray((self.azimuths[0] + np.degrees(np.arccos(level))) % 360)

    def around(self, bearings: Floats, degrees: float | Floats) -> Floats:
        """Bell-shaped weights (bearings, azimuths). Several widths (n, 1, 1) give n such."""
        return np.exp(-0.5 * (turn_between(bearings[:, None], self.azimuths) / degrees) ** 2)


class Ballot:
    def __init__(self, whitening: Whitening, grid: Grid) -> None:
        self._whitening = whitening
        beams = whitening.steer(grid.points(), VOTING_BINS)
        # A grid has far more points than a tick has frames, so here they are the last axis.
        self._table = np.ascontiguousarray(beams.table.transpose(1, 2, 0))
        self._chance = np.ascontiguousarray(beams.chance.T)
        self._evenly = np.full(len(beams.chance), 1 / len(beams.chance), np.float32)
        self._bins = np.arange(len(whitening.dimensions))[VOTING_BINS]

    def count(self, cells: Cells, known: Floats) -> Votes:
        """`known` (frames, bins) is the summed likelihood of the places that are listened to."""
        weights = (np.minimum(cells.salience, 1) * 0.3 + cells.onset)[:, VOTING_BINS]
        frames = weights.argmax(0)
        vectors = cells.vectors[self._bins, :, frames - TICK_HOPS]
        rows = np.concatenate([vectors.real, vectors.imag, -vectors.imag, vectors.real], axis=1)
        parts = rows.reshape(len(rows), 2, -1) @ self._table
        parts *= parts
        odds = self._whitening.odds((parts[:, 0] + parts[:, 1]).T, self._chance.T, VOTING_BINS).T
        rivals = odds @ self._evenly + NOISE_ODDS
        rivals = np.array([rivals, rivals + KNOWN_ODDS * known[frames, self._bins]])
        counts = (weights.max(0) / (rivals * odds.shape[1])) @ odds
        return Votes(*counts.reshape(2, -1, len(RUNGS)))
