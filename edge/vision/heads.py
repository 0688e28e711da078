"""What a camera, or heads.csv, tells the core."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edge.spatial.geometry import turn_between
from edge.units import Floats

# Degrees turned from the camera, and the error there. Up to 90 they are as measured on Pointing'04.
FACING_SPREADS = (30, 55, 85, 130), (7, 9, 15, 25)


class Head(NamedTuple):
    """One sighting of one person, in the board's frame."""

    time: float  # seconds from the first sample
    person: str
    x: float
    y: float
    z: float
    facing: float  # the azimuth that the nose points to
    pitch: float  # positive upwards


def facing_spread(facing: ArrayLike, to_camera: ArrayLike) -> Floats:
    """The standard error of `facing`, for a head that sees the camera at azimuth `to_camera`."""
    return np.interp(np.abs(turn_between(facing, to_camera)), *FACING_SPREADS)
