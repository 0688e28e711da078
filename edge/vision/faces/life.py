"""Tells a person from a print where there is no depth: nobody holds their head still for long."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.units import Floats
from edge.vision.faces.frame import Picture
from edge.vision.faces.patch import Patch
from edge.vision.faces.pose import Box, Face
from edge.vision.faces.view import View

MOVED_FACES, MOVED_PIXELS = 0.03, 1.5
NEARED_SHARE = 0.12
# A smaller face must turn further, as its mesh wavers more.
TURNED_DEGREES, TURNED_FACE_PIXELS = 10.0, 65
# Above these likenesses it is the same face, and the very same picture of it.
SAME, UNCHANGED = 0.9, 0.96
ALIVE_SECONDS = 120.0
CHECK_AGAIN_SECONDS = 5.0
# A face that has never moved in this long is remembered, so that no passer-by can bring it to life.
PRINT_SECONDS = 1.5
MAX_PRINTS = 16
# It is forgotten once a face there has differed from it in this many frames, which is longer than
# anyone takes to pass. Each frame that agrees takes a share of one back.
DOUBTING_FRAMES, REASSURANCE = 15, 0.3
# The camera has shaken if the background's change correlates this well with the face's shift.
SHAKEN = 0.3


@dataclass
class Life:
    """One face as it was when it last moved."""

    patch: Patch
    face: Face
    time: float
    # Only the view's small copy, since a life outlasts its frame by minutes.
    background: Picture
    moved: float = -math.inf
    remembered: bool = False

    @classmethod
    def anew(cls, face: Face, view: View, box: Box, moved: float = -math.inf) -> "Life":
        return cls(Patch(view.picture, box), face, view.time, view.small, moved)


class Lives:
    def __init__(self) -> None:
        self._prints: dict[Patch, float] = {}  # and the doubt about each

    def watch(self, life: Life | None, face: Face, view: View, everyone: Sequence[Box]) -> Life:
        """Look at a face once more. It `is_alive` by what this returns."""
        box = face.box
        known = self._recognise(view, box)
        if known and (life is None or life.moved > -math.inf):
            return Life(known, face, view.time, view.small, remembered=True)
        if life is None:
            return Life.anew(face, view, box)
        if known or view.time - life.moved < CHECK_AGAIN_SECONDS:
            return life
        found, likeness = life.patch.find(view.picture, box, 0.3)
        shifted = likeness > SAME and _has_moved(life.patch.box, found)
        # A shadow changes the picture too, but it neither turns the head nor brings it nearer.
        # The mesh of a half-hidden face can do both.
        clear = not any(map(box.is_behind, everyone))
        moved = clear and likeness < UNCHANGED and _has_turned_or_neared(life.face, face)
        moved = moved or (shifted and not self._has_shaken(life, found, view, everyone))
        age = view.time - life.time
        stale = likeness <= SAME and (age > 1 or not life.patch.box.overlaps(box))
        if moved:
            return Life.anew(face, view, box, view.time)
        if shifted or stale:
            return Life.anew(life.face, view, box, life.moved)
        if life.moved == -math.inf and age > PRINT_SECONDS and not life.remembered:
            self._prints = dict([*self._prints.items(), (life.patch, 0.0)][-MAX_PRINTS:])
            life.remembered = True
        return life

    def _recognise(self, view: View, box: Box) -> Patch | None:
        """The remembered print that this face is, if any."""
        for patch in [each for each in self._prints if each.box.overlaps(box)]:
            found, likeness = patch.find(view.picture, patch.box, 0.2)
            if likeness > SAME and not _has_moved(patch.box, found):
                self._prints[patch] = max(self._prints[patch] - REASSURANCE, 0)
                return patch
            self._prints[patch] += 1
            if self._prints[patch] > DOUBTING_FRAMES:
                del self._prints[patch]
        return None

    def _has_shaken(self, life: Life, found: Box, view: View, everyone: Sequence[Box]) -> bool:
        """Whether another print, or else the background, has shifted as this face has."""
        shift = np.subtract(found[:2], life.patch.box[:2])
        for other in self._prints:
            if not other.box.overlaps(found):
                there, likeness = other.find(view.picture, other.box, 0.3)
                own = np.subtract(there[:2], other.box[:2])
                if likeness > SAME and math.dist(own, shift) < math.hypot(*shift) / 2:
                    return True
        return _background_moved(life.background, view, shift, [life.patch.box, *everyone])


def is_alive(life: Life, now: float) -> bool:
    return now - life.moved < ALIVE_SECONDS


def _has_moved(before: Box, after: Box) -> bool:
    return math.dist(before[:2], after[:2]) > max(MOVED_FACES * before.size, MOVED_PIXELS)


def _has_turned_or_neared(before: Face, after: Face) -> bool:
    doubt = max(TURNED_FACE_PIXELS / after.box.size, 1)
    turned = float(before.nose @ after.nose) < math.cos(math.radians(doubt * TURNED_DEGREES))
    return turned or abs(after.distance / before.distance - 1) > doubt * NEARED_SHARE


def _background_moved(before: Picture, now: View, shift: Floats, people: Sequence[Box]) -> bool:
    if before.shape != now.small.shape:
        return True
    background = np.ones(now.small.shape, bool)
    for box in people:
        background[now.area(box, 2.2, 2, math.inf)] = False
    old, new = _edges(before), _edges(now.small)
    half = np.divide(shift, 2 * now.factor)
    ahead, behind = (
        cv2.warpAffine(old + new, np.c_[np.eye(2), move], old.shape[::-1]) for move in (half, -half)
    )
    expected, change = (ahead - behind)[background], (new - old)[background]
    return bool(expected @ change > SHAKEN * np.linalg.norm(expected) * np.linalg.norm(change))


def _edges(small: Picture) -> Picture:
    """The small picture's detail, which stays the same when the exposure changes."""
    levels = np.log(small + np.float32(8))
    return np.asarray(levels - cv2.blur(levels, (5, 5)))
