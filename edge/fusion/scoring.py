"""Runs the fusion model on each person's features, and smooths what it says."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.inference import Model
from edge.units import TICK_STEPS, Floats

# The score of anyone while there is no sound.
SILENT_LOG_ODDS = -12.0
SMOOTHING_STEPS = 9


def model_inputs(
    acoustic: Mapping[str, Floats], gaze: Floats, roles: Sequence[int], mics: int
) -> dict[str, NDArray[Any]]:
    """The fusion model's inputs for one tick: a row for each person at each step."""
    return {
        **{name: rows.reshape(-1, rows.shape[-1]) for name, rows in acoustic.items()},
        "gaze": gaze.repeat(TICK_STEPS, axis=0),
        "role": np.array(roles, np.int64).repeat(TICK_STEPS)[:, None],
        "mics": np.full((len(roles) * TICK_STEPS, 1), mics, np.int64),
    }


def score(
    model: Model, acoustic: Mapping[str, Floats], gaze: Floats, roles: Sequence[int], mics: int
) -> Floats:
    """Log-odds of speaking (people, steps)."""
    if not acoustic:
        return np.full((len(roles), TICK_STEPS), SILENT_LOG_ODDS)
    log_odds = model(**model_inputs(acoustic, gaze, roles, mics))
    return np.where(np.isfinite(log_odds), log_odds, SILENT_LOG_ODDS).reshape(-1, TICK_STEPS)


class Smoother:
    """A centred average of each person's scores, for the tick `lag_ticks` before the newest."""

    def __init__(self, lag_ticks: int) -> None:
        steps = np.arange(SMOOTHING_STEPS + (lag_ticks + 1) * TICK_STEPS)
        offsets = steps[:, None] - SMOOTHING_STEPS - np.arange(TICK_STEPS)
        self._window = np.maximum(1 - (offsets / (SMOOTHING_STEPS + 1)) ** 2, 0)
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
