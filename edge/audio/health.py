"""Finds channels that would bend a direction: dead ones, and copies of another."""

from dataclasses import dataclass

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
        self._dead_until = np.zeros(mics, np.int64)
        self._duplicated_until = np.zeros(mics, np.int64)
        self._clipping_until = 0
        self._last_sound = 0

    def check(self, chunk: Floats) -> Health:
        """Judge the array after one more chunk of (mics, samples)."""
        self._now += chunk.shape[1]
        until = self._now + HOLD_SAMPLES
        # Differences ignore the constant offset that a dead converter often has.
        changes = chunk[:, 1:] - chunk[:, :-1]
        power = np.einsum("mn,mn->m", changes, changes)
        if power.any():
            self._last_sound = self._now
            typical = np.sort(power[power > 0])[np.count_nonzero(power) // 2]
            # When most are dead, so is the typical one. But one loud channel may be the broken one,
            # so only a channel that is all but still is held against the loudest.
            still = power < STILL_AMPLITUDE**2 * chunk.shape[1]
            dead = power < np.where(still, power.max(), typical) * 10 ** (-DEAD_BELOW_DECIBELS / 10)
            self._dead_until[dead] = until
            order = np.argsort(power)
            for n in np.flatnonzero(np.diff(power[order]) <= 1e-5 * power[order[1:]]):
                pair = order[n : n + 2]
                if not dead[pair].any() and np.array_equal(*chunk[pair]):
                    # There is no telling which of the two is the original.
                    self._duplicated_until[pair] = until
        if np.count_nonzero(np.abs(chunk) >= FULL_SCALE) > CLIPPED_SHARE * chunk.size:
            self._clipping_until = until

        dead, duplicated = self._dead_until > self._now, self._duplicated_until > self._now
        return Health(
            usable=tuple(np.flatnonzero(~dead & ~duplicated).tolist()),
            dead=tuple(np.flatnonzero(dead).tolist()),
            duplicated=tuple(np.flatnonzero(duplicated).tolist()),
            silent=self._now - self._last_sound >= HOLD_SAMPLES,
            clipping=self._clipping_until > self._now,
        )
