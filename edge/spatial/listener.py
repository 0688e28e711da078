"""The MUSIC spectrum where people can be: all round the board, and around each known head."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edge.spatial.front import FrontEnd
from edge.spatial.geometry import azimuth_of, direction
from edge.spatial.music import CircleScan, Scan, sum_over_bins
from edge.spatial.subspace import NO_ENERGY, signal_subspace
from edge.units import STEP_HOPS, TICK_SECONDS, TICK_STEPS, Floats

# Where a head is taken to be when only its direction is known.
TYPICAL_RANGE_METRES = 1.4
TYPICAL_HEIGHT_METRES = 1.6
# Eq. 2 of the gaze paper: every degree within theta_B of the person.
WINDOW_DEGREES = np.arange(-10, 11)
RESTEER_METRES = 0.02
# One bin of one block rarely holds two voices, and a second vector mostly spans the echoes.
SOURCES = 1
FLOOR_TICKS = round(3 / TICK_SECONDS)
# A bin starts to count as sound at this many times its noise floor.
OVER_FLOOR = 2.5


@dataclass(frozen=True)
class Sound:
    """One tick. A spectrum is 0 at the mean over all directions, and 1 where every bin peaks."""

    windows: Floats  # (people, steps, WINDOW_DEGREES)
    # Of what stands out from the noise floor: the highest peak, and the most near each person.
    peak_azimuth: float
    peak_height: float
    heights: Floats  # (people,)


class Listener:
    def __init__(self, front: FrontEnd) -> None:
        self.centre: Floats = front.mics.mean(0)
        self._front = front
        self._recent_power: deque[Floats] = deque(maxlen=FLOOR_TICKS)
        self._windows: dict[str, tuple[Floats, Scan]] = {}
        self._steer_from_scratch()

    def typical_position(self, azimuth: float) -> Floats:
        position = self.centre + TYPICAL_RANGE_METRES * direction(azimuth)
        position[2] = TYPICAL_HEIGHT_METRES
        return position

    def hear(self, chunk: Floats, heads: Mapping[str, Floats]) -> Sound | None:
        """Listen to one tick (mics, samples). There is no sound when the microphones give none."""
        if (spectra := self._front.push(chunk)) is None:
            return None
        if self._front.mics is not self._mics:
            self._steer_from_scratch()
        subspace = signal_subspace(spectra, SOURCES, STEP_HOPS)
        if subspace.power.max() <= NO_ENERGY:
            return None
        self._windows = {name: self._window(name, position) for name, position in heads.items()}
        scans = [self._circle, *(scan for _, scan in self._windows.values())]
        rest = np.concatenate([np.concatenate([*s.denominators(subspace)]) for s in scans], axis=2)

        # Bins in the noise count half for a known person, since visitors are often that quiet.
        # They do not count for finding people, or a fan would become one.
        salience = self._salience(subspace.power)
        weights = np.stack([(1 + salience) / 2, salience], axis=1) / salience.shape[1]
        sums = sum_over_bins(rest, weights)
        size = len(self._circle.azimuths)
        level = sums[..., :size].mean(-1, keepdims=True)
        contrast = (sums - level) / (1.001 - level)
        shape = TICK_STEPS, 2, len(heads), len(WINDOW_DEGREES)
        windows = contrast[..., size:].reshape(shape).transpose(1, 2, 0, 3)
        circle = contrast[:, 1, :size].mean(0)
        azimuth = float(self._circle.azimuths[circle.argmax()])
        return Sound(windows[0], azimuth, float(circle.max()), windows[1].mean(1).max(1))

    def _steer_from_scratch(self) -> None:
        self._mics = mics = self._front.mics
        height = TYPICAL_HEIGHT_METRES - mics[:, 2].mean()
        self._circle = CircleScan(mics, self._front.hertz, TYPICAL_RANGE_METRES, height)
        self._windows.clear()

    def _window(self, name: str, position: Floats) -> tuple[Floats, Scan]:
        """Points on the level arc through a head, so that each keeps its range and height."""
        kept = self._windows.get(name)
        if kept and math.dist(kept[0], position) < RESTEER_METRES:
            return kept
        offset = position - self.centre
        arc = self.centre + math.hypot(*offset[:2]) * direction(azimuth_of(offset) + WINDOW_DEGREES)
        arc[:, 2] = position[2]
        return position, Scan.at(self._mics, self._front.hertz, arc)

    def _salience(self, power: Floats) -> Floats:
        """How far each bin (blocks, bins) stands out from its recent minimum, from 0 to 1."""
        self._recent_power.append(power.mean(0))
        floor = np.min(self._recent_power, axis=0)
        return np.asarray(1 - np.float32(OVER_FLOOR) * floor / power).clip(min=0)
