"""Places moments of the computer's clock on the sound's timeline.

A sound card's crystal runs up to 0.1% off, and an overrun loses samples outright. A block can only
arrive late, so the earliest arrival of the last few seconds tells where the timeline's zero is now.
"""

from collections import deque

WINDOW_SECONDS = 3.0


class AudioClock:
    def __init__(self) -> None:
        self._zeros: deque[tuple[float, float]] = deque()  # when, and the zero that it implies

    def arrived(self, now: float, seconds: float) -> None:
        """At `now`, the sound had reached `seconds`."""
        while self._zeros and self._zeros[-1][1] >= now - seconds:
            self._zeros.pop()
        self._zeros.append((now, now - seconds))
        while self._zeros[0][0] < now - WINDOW_SECONDS:
            self._zeros.popleft()

    def seconds(self, moment: float) -> float:
        return moment - self._zeros[0][1]
