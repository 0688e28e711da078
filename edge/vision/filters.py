"""Kalman filters for one head. docs/measurements.md compares them with a particle filter."""

import math

import numpy as np

from edge.spatial.geometry import turn_between
from edge.units import Floats

# Metres a second after a second, on the floor and in height.
AGILITY = np.array([0.6, 0.6, 0.15])
FIRST_SPEED = np.array([1.0, 1.0, 0.2])
# An unseen walker is not expected to carry on for longer than this.
COASTING_SECONDS = 1.0
# Heads rest, and then turn at once. These are degrees after a second of rest, and of one turn.
DRIFT_DEGREES, TURN_DEGREES = 9.0, 35.0
TURNS_PER_SECOND = 0.6


class Place:
    """Position and velocity. `noise` is the covariance (3, 3) of a measured position."""

    def __init__(self, time: float, position: Floats, noise: Floats) -> None:
        self.time = time
        self._state = np.concatenate([position, np.zeros(3)])
        self._covariance = np.diag(np.concatenate([np.zeros(3), FIRST_SPEED**2]))
        self._covariance[:3, :3] = noise

    @property
    def position(self) -> Floats:
        return self._state[:3]

    @property
    def velocity(self) -> Floats:
        return self._state[3:]

    def expected(self, time: float) -> Floats:
        return self.position + self.velocity * min(max(time - self.time, 0), COASTING_SECONDS)

    def update(self, time: float, position: Floats, noise: Floats) -> None:
        dt, self.time = max(time - self.time, 0), max(time, self.time)
        move = np.eye(6) + dt * np.eye(6, k=3)
        wander = np.multiply.outer([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], np.diag(AGILITY**2))
        state = move @ self._state
        covariance = move @ self._covariance @ move.T + wander.swapaxes(1, 2).reshape(6, 6)
        gain = np.linalg.solve(covariance[:3, :3] + noise, covariance[:3]).T
        self._state = state + gain @ (position - state[:3])
        self._covariance = covariance - gain @ covariance[:3]


class Angle:
    """An angle in degrees. Each measurement is weighed as a rest against a turn."""

    def __init__(self) -> None:
        self.degrees = 0.0
        self._variance = math.inf
        self._time = 0.0

    def update(self, time: float, degrees: float, spread: float) -> None:
        dt, self._time = max(time - self._time, 0.02), max(time, self._time)
        if self._variance == math.inf:
            self.degrees, self._variance = degrees, spread**2
            return
        surprise = float(turn_between(self.degrees, degrees))
        resting = self._variance + DRIFT_DEGREES**2 * dt
        before = np.array([resting, resting + TURN_DEGREES**2])
        total, rested = before + spread**2, math.exp(-TURNS_PER_SECOND * dt)
        chances = [rested, 1 - rested] * np.exp(-0.5 * surprise**2 / total) / np.sqrt(total)
        gain = float(chances @ (before / total) / chances.sum())
        self.degrees, self._variance = self.degrees + gain * surprise, gain * spread**2
