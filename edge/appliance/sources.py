"""Where the running box gets its sound and heads: microphones, or a recording."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, Protocol

from edge.config import Config
from edge.errors import needing
from edge.recording import Feed, Recording
from edge.units import TICK_SECONDS, Floats
from edge.vision.heads import Head


class Source(Protocol):
    rate: int

    def __iter__(self) -> Iterator[tuple[Floats, list[Head]]]:
        """Blocks of (samples, mics) with their sightings. No block takes long; one may be empty."""

    def unix_time(self, seconds: float) -> float:
        """When the sample this far into the stream was heard."""

    def sensors(self) -> dict[str, dict[str, Any]]:
        """What the source adds to `status`, under "microphones" and "camera"."""


class Microphones:
    def __init__(self, config: Config) -> None:
        with needing("box"):
            from edge.audio.capture import Capture

        self._capture = Capture(config.require_array())
        self._camera = "unsupported" if config.camera else "none"
        self._samples = 0
        self.rate = self._capture.rate

    def __iter__(self) -> Iterator[tuple[Floats, list[Head]]]:
        with closing(self._capture):
            while True:
                block = self._capture.read()
                self._samples += len(block)
                yield block, []

    def unix_time(self, seconds: float) -> float:
        return time.time() - (self._samples / self.rate - seconds)

    def sensors(self) -> dict[str, dict[str, Any]]:
        capture = self._capture
        return {
            "microphones": {"source": capture.device, "overruns": capture.overruns},
            "camera": {"state": self._camera},
        }


class Replay:
    def __init__(self, recording: Recording, feed: Feed, fast: bool) -> None:
        self._recording = recording
        self._feed = feed
        self._fast = fast
        self._began = time.time()
        self.rate = recording.audio.rate

    def __iter__(self) -> Iterator[tuple[Floats, list[Head]]]:
        self._began, due = time.time(), time.monotonic()
        for block, heads in self._feed:
            due += len(block) / self.rate
            if not self._fast:
                time.sleep(max(due - time.monotonic(), 0))
            yield block, heads

    def unix_time(self, seconds: float) -> float:
        return self._began + seconds

    def sensors(self) -> dict[str, dict[str, Any]]:
        return {
            "microphones": {"source": "replay", "overruns": 0},
            "camera": {"state": "replay" if self._recording.heads else "none"},
        }


@contextmanager
def replaying(recording: Recording, fast: bool) -> Iterator[Replay]:
    with recording.feed(TICK_SECONDS if fast else TICK_SECONDS / 4) as feed:
        yield Replay(recording, feed, fast)
