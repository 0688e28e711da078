"""Tells sound from the steady noise under it."""

from collections import deque

import numpy as np

from edge.units import TICK_SECONDS, Complexes, Floats

FLOOR_TICKS = round(3 / TICK_SECONDS)
# A bin starts to count as sound at this many times its noise floor.
OVER_FLOOR = 2.5
# Speech never holds its level this closely (in nepers of power) for this long. Fans and hiss do.
STEADY_SPREAD = 0.08
STEADY_TICKS = 8
LEAST_TICKS = 3
# With less than this over all bins there is only hiss, however recently someone spoke.
LEAST_SALIENCE = 0.015


class NoiseFloor:
    def __init__(self) -> None:
        self._powers: deque[Floats] = deque(maxlen=FLOOR_TICKS)
        self._levels: deque[float] = deque(maxlen=STEADY_TICKS)

    def salience(self, spectra: Complexes, power: Floats) -> Floats | None:
        """How far each bin of a tick's `power` (blocks, bins) stands out, from 0 to 1.

        Nothing, if the tick is mostly digital silence or there is only steady noise.
        """
        dropped = ~spectra[:, :, 0].any(0)
        # A dropout would pull the floor down, and the noise after it would pass for speech.
        if not dropped.any():
            self._powers.append(power.mean(0))
            self._levels.append(float(np.log(self._powers[-1]).mean()))
        if dropped.mean() > 0.5 or len(self._levels) < LEAST_TICKS:
            return None
        if np.std(self._levels) < STEADY_SPREAD:
            return None
        floor = np.min(self._powers, axis=0)
        salience = np.asarray(1 - np.float32(OVER_FLOOR) * floor / power).clip(min=0)
        return salience if salience.mean() >= LEAST_SALIENCE else None
