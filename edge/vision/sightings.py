"""What a camera's process reports. It holds no picture, unless `record` has asked for one."""

from collections.abc import Callable
from typing import NamedTuple

from edge.units import Point

# Faster cameras are thinned to this.
FRAMES_PER_SECOND = 10
# A typical webcam, across the longer side of its picture.
DEFAULT_FOV_DEGREES = 70.0
NO_COLOURS = None, None, None


class Sighting(NamedTuple):
    """One face in the camera's own frame: x right, y along its axis, z up."""

    position: Point  # of the middle of the face, on its surface
    nose: Point  # a unit vector
    by_depth: bool = False  # otherwise its distance comes from its size
    fresh: bool = True  # otherwise `nose` and `colours` repeat an earlier frame's
    # CIELAB of hair, face and chest, or None where one is out of sight.
    colours: tuple[Point | None, ...] = NO_COLOURS


class Report(NamedTuple):
    """One frame."""

    time: float  # seconds into a file, a still's index, or `time.monotonic` for a device
    sightings: list[Sighting]
    faults: list[str]
    pictured: int = 0  # faces left out as printed or on a screen
    view: tuple[float, float] = (0.0, 0.0)  # degrees from side to side, and from top to bottom
    jpeg: str = ""  # in base64


# Takes a camera's number and its report, on the sound's timeline.
Tap = Callable[[int, Report], None]
