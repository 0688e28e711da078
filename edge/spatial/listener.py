"""The MUSIC spectrum where people can be: all round the board, and around each known head."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edge.spatial.front import FrontEnd
from edge.spatial.geometry import (
    TYPICAL_HEIGHT_METRES,
    TYPICAL_RANGE_METRES,
    azimuth_of,
    diffuse_mixing,
    direction,
    turn_between,
)
from edge.spatial.music import CircleScan, Scan, sum_over_bins
from edge.spatial.noise import NoiseFloor
from edge.spatial.subspace import signal_subspace
from edge.units import STEP_HOPS, Floats

# Eq. 2 of the gaze paper: every degree within theta_B of the person.
WINDOW_DEGREES = np.arange(-10, 11)
RESTEER_METRES = 0.02
# One bin of one block rarely holds two voices, and a second vector mostly spans the echoes.
SOURCES = 1
CROWD_FRAMES = 68


@dataclass(frozen=True)
class Sound:
    """One tick. A spectrum is 0 at the mean over all directions, and 1 where every bin peaks."""

    # Eq. 1 of the gaze paper all round, with every bin counting the same and the crowd left in.
    spectrum: Floats  # (steps, azimuths)
    azimuths: Floats
    # Of what stands out from the noise floor: the highest peak, and the most near each person.
    peak_azimuth: float
    peak_height: float
    heights: Floats  # (people,)


@dataclass(frozen=True)
class _Arc:
    """A person's window: the level arc through their head, which keeps its range and height."""

    position: Floats
    scan: Scan
    crowd: Floats  # (bins, WINDOW_DEGREES)


class Listener:
    def __init__(self, front: FrontEnd) -> None:
        self._centre: Floats = front.mics.mean(0)
        self._front = front
        self._noise = NoiseFloor()
        self._windows: dict[str, _Arc] = {}
        self._steer_from_scratch()

    def hear(self, chunk: Floats, heads: Mapping[str, Floats]) -> Sound | None:
        """Listen to one tick (mics, samples). Steady noise and a broken array give no sound."""
        if (spectra := self._front.push(chunk)) is None:
            return None
        if self._front.mics is not self._mics:
            self._steer_from_scratch()
        subspace = signal_subspace(spectra, SOURCES, STEP_HOPS)
        if (salience := self._noise.salience(spectra, subspace.power)) is None:
            return None
        self._windows = {name: self._window(name, position) for name, position in heads.items()}
        arcs = self._windows.values()
        scans = [self._circle, *(arc.scan for arc in arcs)]
        rest = np.concatenate([np.concatenate([*s.denominators(subspace)]) for s in scans], axis=2)
        crowd = np.concatenate([self._crowd, *(arc.crowd for arc in arcs)], axis=1)

        weights = np.stack([salience, np.ones_like(salience)], axis=1) / salience.shape[1]
        sums = sum_over_bins(rest, weights)
        sums[:, 0] -= weights[:, 0] @ crowd
        size = len(self._circle.azimuths)
        level = sums[..., :size].mean(-1, keepdims=True)
        contrast = (sums - level) / (1.001 - level)
        salient = contrast[:, 0].mean(0)
        circle, windows = salient[:size], salient[size:].reshape(-1, len(WINDOW_DEGREES))
        return Sound(
            spectrum=contrast[:, 1, :size],
            azimuths=self._circle.azimuths,
            peak_azimuth=float(self._circle.azimuths[circle.argmax()]),
            peak_height=float(circle.max()),
            heights=windows.max(1),
        )

    def _steer_from_scratch(self) -> None:
        self._mics = mics = self._front.mics
        height = TYPICAL_HEIGHT_METRES - mics[:, 2].mean()
        self._circle = CircleScan(mics, self._front.hertz, TYPICAL_RANGE_METRES, height)
        self._windows.clear()
        # A crowd all around is not flat: to a short line it looks like a talker straight ahead.
        shape = len(self._front.hertz), len(mics), 2 * CROWD_FRAMES
        unrelated = np.random.default_rng(0).standard_normal(shape).view(complex)
        field = (diffuse_mixing(mics, self._front.hertz) @ unrelated).transpose(1, 2, 0)
        noise = signal_subspace(np.ascontiguousarray(field, np.complex64), SOURCES, stride=2)
        rest = np.concatenate([*self._circle.denominators(noise)])
        crowd = (rest.min(-1, keepdims=True) / rest).mean(1)
        self._crowd = crowd - crowd.mean(1, keepdims=True)

    def _window(self, name: str, position: Floats) -> _Arc:
        kept = self._windows.get(name)
        if kept and math.dist(kept.position, position) < RESTEER_METRES:
            return kept
        offset = position - self._centre
        azimuths = azimuth_of(offset) + WINDOW_DEGREES
        points = self._centre + math.hypot(*offset[:2]) * direction(azimuths)
        points[:, 2] = position[2]
        nearest = np.abs(turn_between(azimuths[:, None], self._circle.azimuths)).argmin(1)
        return _Arc(
            position, Scan.at(self._mics, self._front.hertz, points), self._crowd[:, nearest]
        )
