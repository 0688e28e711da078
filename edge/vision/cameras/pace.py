"""Which of a camera's frames to use, and when each was taken."""

import time

from edge.vision.sightings import FRAMES_PER_SECOND

PERIOD_SECONDS = 1 / FRAMES_PER_SECOND
OLDEST_SECONDS = 5.0
# From exposure to delivery, for a device whose own clock is of no use.
TYPICAL_AGE_SECONDS = 0.05


class Pace:
    def __init__(self, after: float = -1.0) -> None:
        self._due = after + PERIOD_SECONDS

    def wants(self, moment: float) -> bool:
        """True for FRAMES_PER_SECOND of the frames, on average, and in order of time."""
        if moment < self._due - PERIOD_SECONDS / 4:
            return False
        self._due = max(self._due, moment - PERIOD_SECONDS / 2) + PERIOD_SECONDS
        return True


def taken_at(age: float) -> float:
    """The `time.monotonic` of a frame that its driver says is `age` seconds old."""
    return time.monotonic() - (age if 0 <= age <= OLDEST_SECONDS else TYPICAL_AGE_SECONDS)
