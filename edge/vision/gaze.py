"""What each head is turned towards: the poster, a person, or elsewhere."""

from collections.abc import Sequence

import numpy as np

from edge.config import Poster
from edge.spatial.geometry import azimuth_of, turn_between
from edge.units import Floats
from edge.vision.heads import Head

POSTER, ELSEWHERE = -1, -2
UNSEEN = -3
# The eyes make part of every turn, so a head that misses a target by this much may still see it.
REACH_DEGREES = 35.0
# People look at the middle of a poster far more than at its edges, where presenters stand.
POSTER_CORE = 0.5
# Cameras measure pitch poorly, and heads follow the eyes less in it.
PITCH_WEIGHT = 0.3


def gaze_targets(heads: Sequence[Head | None], positions: Floats, poster: Poster) -> list[int]:
    """For each person at `positions` (people, 3): another's index, POSTER, ELSEWHERE or UNSEEN."""
    if not any(heads):
        return [UNSEEN] * len(heads)
    edge = np.array([POSTER_CORE * poster.width / 2, 0, 0])
    rays = np.vstack([positions, poster.centre - edge, poster.centre + edge]) - positions[:, None]
    aims = np.array([(head.facing, head.pitch) if head else (0, 0) for head in heads])
    across = turn_between(aims[:, :1], azimuth_of(rays))
    up = np.degrees(np.arctan2(rays[..., 2], np.hypot(rays[..., 0], rays[..., 1]))) - aims[:, 1:]

    left, right = across[:, -2], across[:, -1]
    within = (left * right < 0) & (np.abs(left - right) < 180)
    across[:, -2] = np.where(within, 0, left)
    misses = np.hypot(across, PITCH_WEIGHT * up)
    np.fill_diagonal(misses, np.inf)

    targets = []
    for head, target, miss in zip(heads, misses.argmin(1).tolist(), misses.min(1), strict=True):
        if head is None or miss > REACH_DEGREES:
            targets.append(ELSEWHERE if head else UNSEEN)
        else:
            targets.append(target if target < len(heads) else POSTER)
    return targets
