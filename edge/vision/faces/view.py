"""A frame with a small grey copy, for the cheap checks that decide when the networks run."""

import cv2

from edge.vision.faces.frame import Frame, shrunk
from edge.vision.faces.pose import Box

SMALL_PIXELS = 160
DARK_LEVEL, LIT_SHARE = 30, 0.002
# A covered lens shows no edges.
BLANK_LEVELS = 6


class View:
    def __init__(self, frame: Frame) -> None:
        self.time = frame.time
        self.picture = picture = frame.colour
        height, width, _ = picture.shape
        self.factor = max(min(max(height, width) // SMALL_PIXELS, height, width), 1)
        # Sampling at twice the size, and then halving, reads a quarter of the picture.
        size = 2 * (width // self.factor), 2 * (height // self.factor)
        self.small = shrunk(cv2.cvtColor(cv2.resize(picture, size), cv2.COLOR_BGR2GRAY), 2)

    def area(self, box: Box, aside: float, above: float, below: float) -> tuple[slice, slice]:
        """The part of `small` that reaches this many faces from the box's centre."""
        x, y, size = (length / self.factor for length in box)
        edges = y - above * size, y + below * size + 1, x - aside * size, x + aside * size + 1
        top, bottom, left, right = (int(min(max(edge, 0), max(self.small.shape))) for edge in edges)
        return slice(top, bottom), slice(left, right)

    def fault(self) -> str | None:
        if (self.small > DARK_LEVEL).mean() < LIT_SHARE:
            return "the picture is dark; uncover the lens, or add light"
        if cv2.absdiff(self.small, cv2.blur(self.small, (5, 5))).max() < BLANK_LEVELS:
            return "the picture is blank; uncover the lens"
        return None
