"""Where and when to look for new faces. One look costs as much as two meshes."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from edge.vision.faces.frame import Frame
from edge.vision.faces.landmarker import Tile
from edge.vision.faces.pose import FACE_METRES, Box
from edge.vision.faces.view import View

FARTHEST_METRES = 3.5
# The detector finds faces down to this share of what it is shown, and to this many pixels.
SMALLEST_SHARE, SMALLEST_PIXELS = 1 / 14, 22
# Faces too large for the overlap are found in the whole picture.
OVERLAP = 0.15
CHANGED_LEVELS = 12
CHANGED_CELLS = 6
GAP_SECONDS = 0.29
# How soon a tile is due again: after a change that nobody known explains, any change, and none.
NEWS_SECONDS, CHANGE_SECONDS, IDLE_SECONDS = 0.3, 12.0, 30.0


def tiles(frame: Frame, smallest_face: float | None = None) -> list[Tile]:
    """The whole picture, then squares in which the farthest face is large enough."""
    height, width = frame.colour.shape[:2]
    face = smallest_face or frame.lens.focal * FACE_METRES / FARTHEST_METRES
    side = round(max(face, SMALLEST_PIXELS) / SMALLEST_SHARE)

    def spans(length: int) -> list[tuple[int, int]]:
        if length < 1.25 * side:
            return [(0, length)]
        count = math.ceil((length - side) / (side * (1 - OVERLAP))) + 1
        return [(round(n), round(n) + side) for n in np.linspace(0, length - side, count)]

    parts = [Tile(x[0], y[0], x[1], y[1]) for y, x in product(spans(height), spans(width))]
    return list(dict.fromkeys([Tile(0, 0, width, height), *parts]))


class Search:
    def __init__(self, frame: Frame) -> None:
        self._tiles = tiles(frame)
        self._looks: dict[Tile, tuple[float, np.ndarray]] = {}
        self._last = -math.inf

    def is_resting(self, time: float) -> bool:
        return time - self._last < GAP_SECONDS

    def due(self, view: View, known: Sequence[Box]) -> list[Tile]:
        """Every tile at first. After that, at most the one that most needs a look."""
        if self.is_resting(view.time):
            return []
        chosen = self._tiles
        if self._looks:
            unexplained = np.full(view.small.shape, 255, np.uint8)
            for box in known:
                unexplained[view.area(box, 1.4, 1.3, 1)] = 0
                unexplained[view.area(box, 2, -0.6, math.inf)] = 0
            urgency = {tile: self._urgency(tile, view, unexplained) for tile in self._tiles}
            best = max(urgency, key=urgency.__getitem__)
            chosen = [best] * (urgency[best] >= 1)
        self._looks.update(dict.fromkeys(chosen, (view.time, view.small)))
        self._last = view.time
        return chosen

    def _urgency(self, tile: Tile, view: View, unexplained: np.ndarray) -> float:
        left, top, right, bottom = (edge // view.factor for edge in tile)
        part, (then, before) = np.s_[top:bottom, left:right], self._looks[tile]
        changed = cv2.absdiff(view.small[part], before[part]) > CHANGED_LEVELS
        wait = CHANGE_SECONDS if np.count_nonzero(changed) >= CHANGED_CELLS else IDLE_SECONDS
        if np.count_nonzero(unexplained[part][changed]) >= CHANGED_CELLS:
            wait = NEWS_SECONDS
        return (view.time - then) / wait
