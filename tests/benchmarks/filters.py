"""The tracker's Kalman filters beside a particle filter, which the gaze paper uses, and no filter.

Heads move as in `simulate`, with real AMI looks, and walk now and then. The errors are modelled.
"""

import sys
import time
from pathlib import Path

import numpy as np

from edge.config import Config
from edge.lab.rendering.scripts import read_scripts
from edge.lab.rendering.staging import stage, wander
from edge.lab.splits import BENCHMARK_MEETINGS
from edge.vision import filters

FACING_ERROR = 7.0
POSITION_ERRORS = {"depth": [0.008, 0.015, 0.008], "face size": [0.008, 0.06, 0.008]}
MESH_EVERY = 3


class Unfiltered:
    def place(self, _time, position, _errors):
        return position

    def angle(self, _time, degrees):
        return degrees


class Kalman:
    def __init__(self):
        self._place, self._angle = None, filters.Angle()

    def place(self, time, position, errors):
        if self._place:
            self._place.update(time, position, np.diag(errors**2))
        self._place = self._place or filters.Place(time, position, np.diag(errors**2))
        return self._place.position

    def angle(self, time, degrees):
        self._angle.update(time, degrees, FACING_ERROR)
        return self._angle.degrees


class Particles:
    """The same motion models, sampled."""

    def __init__(self, count=1000):
        self._rng, self._count = np.random.default_rng(0), count
        self._states = self._angles = None

    def place(self, _time, position, errors):
        noise = self._rng.standard_normal((self._count, 2, 3))
        if self._states is None:
            self._states = noise * [errors, filters.FIRST_SPEED] + [position, [0, 0, 0]]
        push = filters.AGILITY * 0.1**0.5 * noise[:, 0]
        self._states += np.stack([0.1 * (self._states[:, 1] + push / 2), push], 1)
        misses = (((self._states[:, 0] - position) / errors) ** 2).sum(1)
        self._states = self._resample(self._states, misses)
        return self._states[:, 0].mean(0)

    def angle(self, _time, degrees):
        dt = MESH_EVERY / 10
        turning = self._rng.random(self._count) > np.exp(-filters.TURNS_PER_SECOND * dt)
        steps = np.hypot(filters.DRIFT_DEGREES * dt**0.5, filters.TURN_DEGREES * turning)
        angles = self._rng.normal(degrees if self._angles is None else self._angles, steps)
        self._angles = self._resample(angles, ((angles - degrees) / FACING_ERROR) ** 2)
        return self._angles.mean()

    def _resample(self, particles, misses):
        weights = np.exp((misses.min() - misses) / 2).cumsum()
        marks = (np.arange(self._count) + self._rng.random()) / self._count
        return particles[weights.searchsorted(marks * weights[-1])]


def paths(data):
    meetings = read_scripts(data / "ami/rttm", data / "ami/gaze.csv", 60, [BENCHMARK_MEETINGS])
    for seed, (script, *_) in enumerate(meetings.values()):
        staging = stage(script, Config(), rng := np.random.default_rng(seed))
        for positions, facing in zip(staging.positions, staging.facing, strict=True):
            pace = wander((2, len(facing)), 0.5, rng) * 0.6 * (wander((1, len(facing)), 2, rng) > 1)
            yield positions + np.c_[pace.T.cumsum(0) / 10, np.zeros(len(facing))], facing


if __name__ == "__main__":
    truths = list(paths(Path(sys.argv[1])))
    print("| Filter | mm, depth | mm, face size | Degrees | Microseconds for a position |")
    for kind in (Unfiltered, Kalman, Particles):
        rng, cells = np.random.default_rng(1), []
        began = time.process_time()
        for errors in map(np.array, POSITION_ERRORS.values()):
            misses = [
                np.linalg.norm(each.place(n / 10, rng.normal(true, errors), errors) - true)
                for positions, _ in truths
                for each in [kind()]
                for n, true in enumerate(positions)
            ]
            cells.append(1e3 * np.mean(misses))
        spent = (time.process_time() - began) / len(misses) / 2
        turns = [
            abs(each.angle(n / 10, rng.normal(facing[n], FACING_ERROR)) - facing[n])
            for _, facing in truths
            for each in [kind()]
            for n in range(0, len(facing), MESH_EVERY)
        ]
        figures = (*cells, np.mean(turns), 1e6 * spent)
        print(f"| {kind.__name__} |", " | ".join(f"{each:.1f}" for each in figures), "|")
