"""What a camera, or heads.csv, tells the core."""

from typing import NamedTuple


class Head(NamedTuple):
    """One sighting of one person, in the board's frame."""

    time: float  # seconds from the first sample
    person: str
    x: float
    y: float
    z: float
    facing: float  # the azimuth that the nose points to
    pitch: float  # positive upwards
