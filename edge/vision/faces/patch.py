"""Follows a face between the networks' runs, by correlating a small grey copy of it."""

from typing import NamedTuple

import cv2

from edge.vision.faces.frame import Picture, shrunk
from edge.vision.faces.pose import Box

PATCH_PIXELS = 20


class Match(NamedTuple):
    box: Box
    likeness: float  # the correlation, which is one for the very same picture


class Patch:
    def __init__(self, picture: Picture, box: Box) -> None:
        self.box = box
        self._factor = max(round(box.size / PATCH_PIXELS), 1)
        self._pixels, left, top = self._cut(picture, box, 0)
        self._offset = box.x - left, box.y - top

    def find(self, picture: Picture, near: Box, reach_faces: float) -> Match:
        area, left, top = self._cut(picture, near, reach_faces)
        if self._pixels is None or area is None:
            return Match(near, 0.0)
        if area.shape[0] < self._pixels.shape[0] or area.shape[1] < self._pixels.shape[1]:
            return Match(near, 0.0)
        scores = cv2.matchTemplate(area, self._pixels, cv2.TM_CCOEFF_NORMED)
        _, likeness, _, (column, row) = cv2.minMaxLoc(scores)
        x = left + self._offset[0] + self._factor * _summit(scores[row], column)
        y = top + self._offset[1] + self._factor * _summit(scores[:, column], row)
        return Match(Box(x, y, self.box.size), likeness)

    def _cut(self, picture: Picture, box: Box, margin: float) -> tuple[Picture | None, int, int]:
        """The face and a margin, unless too little is in the picture; and its left and top."""
        half = self.box.size * 0.47 + self._factor * round(margin * PATCH_PIXELS)
        left, right, top, bottom = box.square(half)
        part = picture[top:bottom, left:right]
        if min(part.shape[:2]) <= 4 * self._factor:
            return None, left, top
        grey = shrunk(cv2.cvtColor(part, cv2.COLOR_BGR2GRAY), self._factor)
        # Without a little blur, a shift of half a pixel would look like a change.
        return cv2.GaussianBlur(grey, (3, 3), 0.6), left, top


def _summit(scores: Picture, best: int) -> float:
    """The top of the parabola through the best score and its neighbours."""
    if not 0 < best < len(scores) - 1:
        return best
    before, peak, after = scores[best - 1 : best + 2].tolist()
    return float(best + (after - before) / max(4 * peak - 2 * before - 2 * after, 1e-9))
