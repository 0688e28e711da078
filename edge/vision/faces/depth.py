"""What depth says about one face: how far away it is, and whether it is a head or a picture."""

from typing import NamedTuple

import numpy as np

from edge.units import Floats
from edge.vision.faces.frame import Depth, Lens
from edge.vision.faces.pose import FACE_METRES, Box

# Sample points, in faces from the centre: on the face, at the edge of the head, and clear of it.
GRID = 0.16 * (np.indices((7, 7)).reshape(2, -1).T / 3 - 1)
CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(float).reshape(-1, 2)
POINTS = np.vstack([GRID, 0.75 * CIRCLE, 1.2 * CIRCLE])
LEAST_SAMPLES = 5
# From a small child's face to the largest adult's, with room for a lens that is known badly.
SIZES = (0.55, 1.6)
RELIEF_METRES = 0.04
# A head stands out more than this from each circle, even if it leans on a wall.
STANDS_OUT_METRES = np.array([[0.035], [0.07]])


class Reading(NamedTuple):
    ahead: float  # metres along the colour camera's axis
    solid: bool | None  # None for a small flat patch, which a distant head can be too


def read_depth(depth: Depth, lens: Lens, box: Box) -> Reading | None:
    """None where the face is a hole in the depth picture."""
    rays = lens.rays(POINTS * box.size + box[:2])
    by_size = ahead = lens.focal * FACE_METRES / box.size
    # The two sensors stand apart, so where to look depends on the distance that is being sought.
    for _ in range(2):
        samples = _sample(depth, rays * ahead)
        face = np.sort(samples[: len(GRID)])
        face = face[~np.isnan(face)]
        # Whatever shows behind a profile, or passes before it, is at another distance.
        likely = face[(face > SIZES[0] * by_size) & (face < SIZES[1] * by_size)]
        life_size = len(likely) >= LEAST_SAMPLES
        if len(face := likely if life_size else face) < LEAST_SAMPLES:
            return None
        close = np.abs(face[:, None] - face) < RELIEF_METRES
        crowds = close.sum(1)
        ahead = float(np.median(face[close[np.argmax(crowds >= 0.5 * crowds.max())]]))

    # On any plane, the inverse depths of opposite points average to that of the centre.
    middles = 2 / (1 / samples[len(GRID) :].reshape(2, 2, -1)).sum(1)
    flush, known = (np.abs(middles - ahead) < STANDS_OUT_METRES).sum(1), np.isfinite(middles).sum(1)
    near, far = (known >= 3) & (flush > 0.6 * known)
    if far or (near and flush[1]) or not life_size:
        return Reading(ahead, False)
    return Reading(ahead, None if near else True)


def _sample(depth: Depth, points: Floats) -> Floats:
    """How far ahead of the colour camera the surface in line with each point is, or NaN."""
    seen = points @ depth.rotation.T + depth.translation
    columns, rows = np.rint(depth.lens.pixels(seen)).astype(int).T
    height, width = depth.picture.shape
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    metres = depth.picture[rows * inside, columns * inside] * inside * depth.unit_metres
    surface = (seen * (metres / seen[:, 2])[:, None] - depth.translation) @ depth.rotation
    return np.where(metres > 0, surface[:, 2], np.nan)
