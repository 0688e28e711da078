"""A picture, and the lens that took it. Points are (right, down, ahead), as in OpenCV."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.units import Floats
from edge.vision.sightings import DEFAULT_FOV_DEGREES

Picture = NDArray[Any]

LARGEST_PIXELS = 2_000


@dataclass(frozen=True)
class Lens:
    matrix: Floats  # (3, 3), from a point to its pixel
    distortion: tuple[float, ...] = ()  # Brown-Conrady

    @classmethod
    def of(cls, picture: Picture, fov: float | None) -> "Lens":
        """A pinhole that sees `fov` degrees from side to side, or else a typical one."""
        height, width = picture.shape[:2]
        side = width if fov else max(width, height)
        focal = side / 2 / math.tan(math.radians(fov or DEFAULT_FOV_DEGREES) / 2)
        return cls(np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]))

    @property
    def focal(self) -> float:
        return float(self.matrix[0, 0])

    def rays(self, pixels: Floats) -> Floats:
        """The points (n, 3) one metre ahead that are seen at `pixels` (n, 2)."""
        flat = cv2.undistortPoints(pixels[:, None], self.matrix, np.array(self.distortion))
        return np.column_stack([flat[:, 0], np.ones(len(pixels))])

    def pixels(self, points: Floats) -> Floats:
        """Where `points` (n, 3) are seen, but for the distortion."""
        return np.asarray(points @ self.matrix[:2].T / points[:, 2:])


@dataclass(frozen=True)
class Depth:
    """A depth picture as its own sensor took it. Aligning all of it would cost more than faces."""

    picture: Picture  # zero where unknown
    unit_metres: float
    lens: Lens
    rotation: Floats  # with `translation`, from the colour camera's frame to this one's
    translation: Floats


@dataclass(frozen=True)
class Frame:
    time: float
    colour: Picture  # (rows, columns, 3) of blue, green and red
    lens: Lens
    depth: Depth | None = None
    faults: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shot:
    """A frame that costs little unless it is decoded, which must be before the next is taken."""

    time: float
    decode: Callable[[], Frame | None]  # None if it is damaged

    @classmethod
    def of(cls, frame: Frame) -> "Shot":
        return cls(frame.time, lambda: frame)


def shrunk(picture: Picture, factor: int) -> Picture:
    """The mean of each whole square of `factor` pixels, which is the quick way to shrink."""
    rows, columns = picture.shape[0] // factor, picture.shape[1] // factor
    whole = picture[: rows * factor, : columns * factor]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def within_size(picture: Picture) -> Picture:
    """Shrunk if it is larger than faces need."""
    factor = min(math.ceil(max(picture.shape) / LARGEST_PIXELS), *picture.shape[:2])
    return shrunk(picture, factor) if factor > 1 else picture
