"""Precision against recall (section 5.2 of the gaze paper)."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve

from edge.units import Bools, Floats


class Curve(NamedTuple):
    """A point for each threshold, by rising recall."""

    recall: Floats
    precision: Floats

    @classmethod
    def of(cls, truth: Bools, scores: Floats) -> "Curve":
        precision, recall, _ = precision_recall_curve(truth, scores)
        # The last point, of no recall and full precision, belongs to no threshold.
        return cls(recall[-2::-1], precision[-2::-1])

    def interpolated(self, recalls: Floats) -> Floats:
        """The best precision at each of these recalls, or at any higher."""
        best = np.maximum.accumulate(self.precision[::-1])[::-1]
        return np.asarray(best[np.searchsorted(self.recall, recalls - 1e-12)])

    def eleven_point(self) -> float:
        return float(self.interpolated(np.linspace(0, 1, 11)).mean())

    def area(self) -> float:
        return float(self.precision @ np.diff(self.recall, prepend=0))
