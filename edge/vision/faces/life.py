"""Tells a person from a print where there is no depth: nobody holds their head still for long."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.vision.faces.frame import Picture
from edge.vision.faces.patch import Patch
from edge.vision.faces.pose import Box, Face
from edge.vision.faces.view import View

MOVED_FACES, MOVED_PIXELS = 0.04, 1.5
TURNED_DEGREES = 15.0
# Above this likeness it is the same face in the same pose.
SAME = 0.88
ALIVE_SECONDS = 30.0
CHECK_AGAIN_SECONDS = 5.0
# A face that has never moved in this long is remembered, so that no passer-by can bring it to life.
PRINT_SECONDS = 1.5
MAX_PRINTS = 16
# The camera has shaken if the background's change correlates this well with the face's shift.
SHAKEN = 0.3


@dataclass
class Life:
    """One face as it was when it last moved."""

    patch: Patch
    face: Face
    view: View
    moved: float = -math.inf
    remembered: bool = False


class Lives:
    def __init__(self) -> None:
        self._prints: deque[Patch] = deque(maxlen=MAX_PRINTS)

    def watch(self, life: Life | None, face: Face, view: View, everyone: Sequence[Box]) -> Life:
        """Look at a face once more. It `is_alive` by what this returns."""
        box = face.box
        known = next((each for each in self._prints if _is_still(each, view, box)), None)
        if life is None or (known and life.moved > -math.inf):
            return Life(known or Patch(view.grey, box), face, view, remembered=bool(known))
        if known or view.time - life.moved < CHECK_AGAIN_SECONDS:
            return life
        found, likeness = life.patch.find(view.grey, box, 0.3)
        if likeness > SAME and not _has_moved(life.patch.box, found):
            unmoved = life.moved == -math.inf and view.time - life.view.time > PRINT_SECONDS
            if unmoved and not life.remembered:
                self._prints.append(life.patch)
                life.remembered = True
            return life
        if likeness > SAME:
            shift = found.x - life.patch.box.x, found.y - life.patch.box.y
            moved = not _has_shaken(life.view, view, shift, [life.patch.box, *everyone])
            if moved and life.patch in self._prints:
                self._prints.remove(life.patch)
        else:
            # A shadow changes the picture too, but it does not turn the head.
            moved = float(life.face.nose @ face.nose) < math.cos(math.radians(TURNED_DEGREES))
            if not moved and view.time - life.view.time < 1 and life.patch.box.overlaps(box):
                return life
        return Life(Patch(view.grey, box), face, view, view.time if moved else life.moved)


def is_alive(life: Life, now: float) -> bool:
    return now - life.moved < ALIVE_SECONDS


def _has_moved(before: Box, after: Box) -> bool:
    return math.dist(before[:2], after[:2]) > max(MOVED_FACES * before.size, MOVED_PIXELS)


def _is_still(patch: Patch, view: View, box: Box) -> bool:
    if not patch.box.overlaps(box):
        return False
    found, likeness = patch.find(view.grey, patch.box, 0.2)
    return likeness > SAME and not _has_moved(patch.box, found)


def _has_shaken(before: View, now: View, shift: tuple[float, float], people: Sequence[Box]) -> bool:
    """Whether the background has moved by `shift` pixels too."""
    if before.small.shape != now.small.shape:
        return True
    background = np.ones(now.small.shape, bool)
    for box in people:
        background[now.area(box, 2.2, 2, math.inf)] = False
    old, new = _edges(before), _edges(now)
    half = np.divide(shift, 2 * now.factor)
    ahead, behind = (
        cv2.warpAffine(old + new, np.c_[np.eye(2), move], old.shape[::-1]) for move in (half, -half)
    )
    expected, change = (ahead - behind)[background], (new - old)[background]
    return bool(expected @ change > SHAKEN * np.linalg.norm(expected) * np.linalg.norm(change))


def _edges(view: View) -> Picture:
    """The small picture's detail, which stays the same when the exposure changes."""
    levels = np.log(view.small + np.float32(8))
    return np.asarray(levels - cv2.blur(levels, (5, 5)))
