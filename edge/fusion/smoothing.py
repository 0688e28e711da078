"""Averages each person's scores over time."""

from collections.abc import Sequence

import numpy as np

from edge.units import TICK_STEPS, Floats


class Smoother:
    """A centred average of each person's scores, for the tick `lag_ticks` before the newest."""

    def __init__(self, lag_ticks: int, reach_steps: int) -> None:
        steps = np.arange(reach_steps + (lag_ticks + 1) * TICK_STEPS)
        offsets = steps[:, None] - reach_steps - np.arange(TICK_STEPS)
        self._window = np.maximum(1 - (offsets / (reach_steps + 1)) ** 2, 0)
        # For each person: their scores, and ones where they had a score.
        self._recent: dict[str, Floats] = {}

    def push(self, people: Sequence[str], scores: Floats) -> dict[str, list[float]]:
        for name in people:
            self._recent.setdefault(name, np.zeros((2, len(self._window))))
        smoothed = {}
        for name, recent in list(self._recent.items()):
            recent[:, :-TICK_STEPS] = recent[:, TICK_STEPS:]
            recent[1, -TICK_STEPS:] = present = name in people
            recent[0, -TICK_STEPS:] = scores[people.index(name)] if present else 0
            total, weight = recent @ self._window
            smoothed[name] = (total / np.maximum(weight, 1e-9)).tolist()
            if not present and not recent[1].any():
                del self._recent[name]
        return smoothed
