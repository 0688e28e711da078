"""Finds channels that would bend a direction: dead ones, and copies of another."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

import numpy as np

from edge.units import RATE, Floats

DEAD_BELOW_DECIBELS = 30
STILL_AMPLITUDE = 2 / 2**15
# A fault is believed for this long after it last showed, so that the set in use does not flicker.
HOLD_SAMPLES = 2 * RATE
FULL_SCALE = 0.999
CLIPPED_SHARE = 0.01


@dataclass(frozen=True)
class Health:
    """Microphones by their place in the array's list."""

    usable: tuple[int, ...]
    dead: tuple[int, ...] = ()
    duplicated: tuple[int, ...] = ()
    silent: bool = False
    clipping: bool = False

    def faults(self) -> list[str]:
        faults = [
            f"{kind} microphones, left out: {', '.join(map(str, mics))}"
            for kind, mics in (("dead", self.dead), ("duplicated", self.duplicated))
            if mics
        ]
        if len(self.usable) < 2:
            faults.append("fewer than two microphones work, so nobody can be located")
        if self.silent:
            faults.append("digital silence on every channel")
        if self.clipping:
            faults.append("the input is clipping; lower the capture gain")
        return faults


class HealthMonitor:
    def __init__(self, mics: int) -> None:
        self._now = 0
        self._dead_until, self._duplicated_until = [0] * mics, [0] * mics
        self._clipping_until = 0
        self._last_sound = 0

    def check(self, chunk: Floats) -> Health:
        """Judge the array after one more chunk of (mics, samples)."""
        self._now += chunk.shape[1]
        until = self._now + HOLD_SAMPLES
        # Differences ignore the constant offset that a dead converter often has.
        changes = chunk[:, 1:] - chunk[:, :-1]
        powers = np.einsum("mn,mn->m", changes, changes).tolist()
        if any(powers):
            self._last_sound = self._now
            found = _dead(powers, chunk.shape[1])
            for mic in found:
                self._dead_until[mic] = until
            order = sorted({*range(len(powers))} - found, key=powers.__getitem__)
            for one, other in pairwise(order):
                is_alike = powers[other] - powers[one] <= 1e-5 * powers[other]
                if is_alike and np.array_equal(chunk[one], chunk[other]):
                    # There is no telling which of the two is the original.
                    self._duplicated_until[one] = self._duplicated_until[other] = until
        if np.count_nonzero(np.abs(chunk) >= FULL_SCALE) > CLIPPED_SHARE * chunk.size:
            self._clipping_until = until

        dead, duplicated = (
            tuple(mic for mic, end in enumerate(ends) if end > self._now)
            for ends in (self._dead_until, self._duplicated_until)
        )
        return Health(
            usable=tuple(mic for mic in range(len(powers)) if mic not in dead + duplicated),
            dead=dead,
            duplicated=duplicated,
            silent=self._now - self._last_sound >= HOLD_SAMPLES,
            clipping=self._clipping_until > self._now,
        )


def _dead(powers: list[float], samples: int) -> set[int]:
    typical, loudest = median_high(filter(None, powers)), max(powers)
    still, share = STILL_AMPLITUDE**2 * samples, 10 ** (-DEAD_BELOW_DECIBELS / 10)
    # When most are dead, so is the typical one. But one loud channel may be the broken one, so only
    # a channel that is all but still is held against the loudest.
    return {
        mic
        for mic, power in enumerate(powers)
        if power < share * (loudest if power < still else typical)
    }
