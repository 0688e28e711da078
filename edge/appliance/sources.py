"""Where the running box gets its sound and heads: devices, or a recording."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from edge.config import Config
from edge.errors import needing
from edge.recording import Feed, Recording
from edge.units import TICK_SECONDS
from edge.vision.sight import LIVE_PATIENCE_SECONDS, Sight, watching
from edge.vision.sightings import Tap

if TYPE_CHECKING:
    from edge.audio.capture import Capture


class Source(Protocol):
    rate: int
    sight: Sight

    def __iter__(self) -> Feed:
        """Blocks of (samples, mics) with their sightings. No block takes long; one may be empty."""

    def unix_time(self, seconds: float) -> float:
        """When the sample this far into the stream was heard."""

    def microphones(self) -> dict[str, Any]:
        """What the source adds to their `status`."""

    def recording(self) -> dict[str, Any] | None:
        """The `status` of what is being stored, if anything is."""


class Devices:
    def __init__(self, capture: "Capture", sight: Sight) -> None:
        self._capture = capture
        self._samples = 0
        self.rate, self.sight = capture.rate, sight

    def __iter__(self) -> Feed:
        while True:
            block = self._capture.read()
            self._samples += len(block)
            yield block, self.sight.heads(self._samples / self.rate)

    def unix_time(self, seconds: float) -> float:
        return time.time() - (self._samples / self.rate - seconds)

    def microphones(self) -> dict[str, Any]:
        return {"source": self._capture.device, "overruns": self._capture.overruns}

    def recording(self) -> None:
        return None


class Replay:
    def __init__(self, recording: Recording, sight: Sight, fast: bool) -> None:
        self._recording = recording
        self._fast = fast
        self._began = time.time()
        self.rate, self.sight = recording.audio.rate, sight

    def __iter__(self) -> Feed:
        self._began, due = time.time(), time.monotonic()
        seconds = TICK_SECONDS if self._fast else TICK_SECONDS / 4
        for block, heads in self._recording.with_heads(seconds, self.sight):
            due += len(block) / self.rate
            if not self._fast:
                time.sleep(max(due - time.monotonic(), 0))
            yield block, heads

    def unix_time(self, seconds: float) -> float:
        return self._began + seconds

    def microphones(self) -> dict[str, Any]:
        return {"source": "replay", "overruns": 0}

    def recording(self) -> None:
        return None


@contextmanager
def listening(config: Config, tap: Tap | None = None) -> Iterator[Source]:
    with needing("box"):
        from edge.audio.capture import Capture

    with (
        closing(Capture(config.require_array())) as capture,
        watching(config.camera, LIVE_PATIENCE_SECONDS, tap) as sight,
    ):
        yield Devices(capture, sight)


@contextmanager
def replaying(recording: Recording, fast: bool) -> Iterator[Source]:
    with recording.sight(math.inf if fast else LIVE_PATIENCE_SECONDS) as sight:
        yield Replay(recording, sight, fast)
