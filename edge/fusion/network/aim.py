"""Learns how far beside each seen head its voice seems to be.

A camera and an array are never mounted quite true, and a long line's beam is only a few degrees
wide. Most of the error is the same for everyone, so a newcomer starts with what the others showed.
"""

import math
from collections.abc import Sequence

import numpy as np

from edge.roster import Participant
from edge.spatial.geometry import turn_between
from edge.spatial.vote_tracks import Peak

LARGEST_DEGREES = 7.0
# In squared votes: the most that one peak counts for, how firmly no error is assumed at first, how
# firmly someone is held to the shared error, and how much is remembered of each.
MOST_WEIGHT, FIRST_WEIGHT, SHARED_WEIGHT = 50.0, 150.0, 80.0
OWN_MEMORY, SHARED_MEMORY = 300.0, 3000.0


class Aim:
    def __init__(self) -> None:
        # Each is a mean error, and the weight behind it.
        self._shared = 0.0, FIRST_WEIGHT
        self._own: dict[str, tuple[float, float]] = {}

    def turn(self, person: Participant) -> float:
        if not person.placed:
            return 0.0
        error, weight = self._own.get(person.name, (0.0, 0.0))
        return (error * weight + self._shared[0] * SHARED_WEIGHT) / (weight + SHARED_WEIGHT)

    def learn(self, people: Sequence[Participant], peak: Peak) -> None:
        """Take a tick's highest peak. The others are too often its echoes."""
        self._own = {p.name: self._own[p.name] for p in people if p.name in self._own}
        errors = turn_between([person.bearing for person in people], peak.azimuth)
        person, error = people[n := int(np.abs(errors).argmin())], float(errors[n])
        if person.head and abs(error) <= LARGEST_DEGREES:
            weight = min(peak.height**2, MOST_WEIGHT)
            own = self._own.get(person.name, (0.0, 0.0))
            self._own[person.name] = _added(own, error, weight, OWN_MEMORY)
            # Far to the side, a line mistakes an error in height for a large one in azimuth.
            weight *= math.sin(math.radians(peak.azimuth)) ** 4
            self._shared = _added(self._shared, error, weight, SHARED_MEMORY)


def _added(
    known: tuple[float, float], error: float, weight: float, memory: float
) -> tuple[float, float]:
    mean, total = known[0], known[1] + weight
    return mean + (error - mean) * weight / total, min(total, memory)
