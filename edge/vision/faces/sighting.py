"""A face as the rest of the box sees it: a place, a direction and three colours."""

import cv2
import numpy as np

from edge.units import Floats, Point
from edge.vision.faces.frame import Frame, Picture
from edge.vision.faces.pose import Box, Face
from edge.vision.sightings import Sighting

# Hair, face and chest: how far below the face's centre, and how far around, in faces.
PARTS = ((-0.75, 0.15), (0.05, 0.25), (1.5, 0.3))


def sighting(frame: Frame, face: Face, ahead: float | None = None) -> Sighting:
    """`ahead` is the face's depth, if that is known."""
    ray = frame.lens.rays(np.array([face.box[:2]]))[0]
    point = ray * (ahead or face.distance / np.linalg.norm(ray))
    return Sighting(_upright(point), _upright(face.nose), by_depth=ahead is not None)


def colours(picture: Picture, face: Face) -> tuple[Point | None, ...]:
    # The skull and the body are behind the face, so they lie to one side of a profile.
    x, y, size = face.box
    behind = x - 0.45 * size * float(face.nose[0])
    middles = zip((behind, x, behind), PARTS, strict=True)
    return tuple(
        _colour(picture, Box(at, y + down * size, far * size)) for at, (down, far) in middles
    )


def _colour(picture: Picture, box: Box) -> Point | None:
    left, right, top, bottom = box.square(box.size)
    step = max(round(box.size / 4), 1)
    pixels = picture[top:bottom:step, left:right:step].reshape(-1, 3)
    if len(pixels) < 0.5 * (2 * box.size / step) ** 2 or not len(pixels):
        return None
    middle = np.sort(pixels, axis=0)[len(pixels) // 2].astype(np.float32) / 255
    light, red, yellow = cv2.cvtColor(middle[None, None], cv2.COLOR_BGR2Lab)[0, 0].tolist()
    return round(light, 1), round(red, 1), round(yellow, 1)


def _upright(vector: Floats) -> Point:
    right, down, ahead = vector.round(4).tolist()
    return right, ahead, -down
