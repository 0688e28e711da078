"""What each head is turned towards: the poster, a person, or elsewhere.

Each person has a belief over the targets, which every tick's head direction updates. A profile is
measured less exactly than a frontal face, so it needs longer to change that belief.
"""

import math
from collections.abc import Sequence

import numpy as np

from edge.config import Camera, Config
from edge.spatial.geometry import azimuth_of, elevation_of, turn_between
from edge.units import Floats
from edge.vision.heads import Head, facing_spread

POSTER, ELSEWHERE = -1, -2
UNSEEN = -3
# The eyes make part of every turn, so a head misses its target by about this much.
EYES_DEGREES = 11.0
# People look at the middle of a poster far more than at its edges, where presenters stand.
POSTER_CORE = 0.4
# Cameras measure pitch poorly, and heads follow the eyes less in it.
PITCH_WEIGHT = 0.4
# The chance of a new look in one tick. Every target is as likely as any other.
NEW_LOOK = 0.2
# Looks elsewhere are spread evenly over this many degrees.
ELSEWHERE_DEGREES = 300.0


class GazeTargets:
    def __init__(self, config: Config) -> None:
        edge = np.array([POSTER_CORE * config.poster.width / 2, 0, 0])
        self._poster = np.array([config.poster.centre - edge, config.poster.centre + edge])
        self._cameras = np.array([camera.position for camera in config.camera or [Camera()]])
        self._names: list[str] = []
        self._beliefs = np.zeros((0, 2))  # (people, people + 2), ending with ELSEWHERE and POSTER

    def update(
        self, names: list[str], heads: Sequence[Head | None], positions: Floats
    ) -> list[int]:
        """For each person at `positions` (people, 3): another's index, or one of the codes."""
        count = len(names)
        if not any(heads):
            self._names, self._beliefs = [], np.zeros((0, 2))
            return [UNSEEN] * count
        if names != self._names:
            self._keep(names)
        before = (1 - NEW_LOOK) * self._beliefs + NEW_LOOK / (count + 1)
        np.fill_diagonal(before, 0)
        after = before * self._likelihoods(heads, positions)
        seen = np.array([head is not None for head in heads])
        self._beliefs = after / after.sum(1, keepdims=True) * seen[:, None]
        best = after.argmax(1)
        targets: list[int] = np.where(seen, best - (count + 2) * (best >= count), UNSEEN).tolist()
        return targets

    def _keep(self, names: list[str]) -> None:
        """Carry the beliefs over to a new list of people."""
        new = [n for n, name in enumerate(names) if name in self._names]
        old, things = [self._names.index(names[n]) for n in new], [ELSEWHERE, POSTER]
        beliefs = np.zeros((len(names), len(names) + 2))
        beliefs[np.ix_(new, new + things)] = self._beliefs[np.ix_(old, old + things)]
        self._names, self._beliefs = names, beliefs

    def _likelihoods(self, heads: Sequence[Head | None], positions: Floats) -> Floats:
        count = len(heads)
        rays = np.concatenate([positions, self._poster, self._cameras]) - positions[:, None]
        aims = np.array([(head.facing, head.pitch) if head else (0, 0) for head in heads])
        bearings = azimuth_of(rays)
        camera = facing_spread(aims[:, :1], bearings[:, count + 2 :]).min(1, keepdims=True)
        across = turn_between(aims[:, :1], bearings[:, : count + 2])
        up = elevation_of(rays[:, : count + 2]) - aims[:, 1:]

        left, right = across[:, -2], across[:, -1]
        within = (left * right < 0) & (np.abs(left - right) < 180)
        across[:, -1] = np.where(within, 0, np.minimum(np.abs(left), np.abs(right)))
        spread = np.hypot(camera, EYES_DEGREES)
        likelihoods = np.exp(-0.5 * (np.hypot(across, PITCH_WEIGHT * up) / spread) ** 2) / spread
        likelihoods[:, ELSEWHERE] = math.tau**0.5 / ELSEWHERE_DEGREES
        return np.asarray(likelihoods)
