"""Saves what the box hears and sees as a recording. Nothing else stores sound or pictures."""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import soundfile

from edge.appliance.devices import Live
from edge.appliance.vitals import free_bytes
from edge.config import Config
from edge.errors import InputError
from edge.formats.board import layout_text
from edge.formats.heads import HeadsWriter
from edge.formats.text import make_folder, writing
from edge.recording import (
    AUDIO_NAMES,
    CONFIG_NAME,
    FORMAT_VERSION,
    HEADS_NAME,
    MANIFEST_NAME,
    Feed,
)
from edge.units import RATE
from edge.vision.cameras.job import has_depth
from edge.vision.sightings import Report

if TYPE_CHECKING:
    from edge.vision.cameras.film import Film

log = logging.getLogger(__name__)

VIDEO_BYTES_PER_SECOND = 2_000_000
# The outbox and the system need room too.
SPARE_BYTES = 100_000_000
LARGEST_WAV_BYTES = 4_000_000_000


class Films:
    """Each camera's video. It is a `Tap`."""

    def __init__(self, folder: Path) -> None:
        self.by_camera: dict[int, Film] = {}
        self._folder = folder

    def __call__(self, camera: int, report: Report) -> None:
        from edge.vision.cameras.film import Film

        if camera not in self.by_camera:
            self.by_camera[camera] = Film(self._folder / _video_name(camera), report)
        self.by_camera[camera].add(report)

    def close(self) -> None:
        for film in self.by_camera.values():
            film.close()


class Recorder:
    """A `Supply` and its `Source`, which stores the devices' first `seconds` and sets `stop`.

    A pause ends it early.
    """

    is_live = True

    def __init__(self, folder: Path, seconds: float, stop: threading.Event) -> None:
        self.has_ended = False
        self._folder, self._seconds, self._stop = folder, seconds, stop
        self.rate, self._left = RATE, round(seconds * RATE)
        self._films = Films(folder)
        self._live = Live(tap=self._films)

    @property
    def is_stuck(self) -> bool:
        return self._live.is_stuck

    @property
    def is_closed(self) -> bool:
        return self._live.is_closed

    @property
    def seconds(self) -> float:
        return self._source.seconds

    @contextmanager
    def open(self, config: Config) -> Iterator[Self]:
        with self._live.open(config) as source:
            self.rate, self.sight = source.rate, source.sight
            self.moment, self.microphones = source.moment, source.microphones
            self._source, self._config = source, config
            self._left = round(self._seconds * self.rate)
            array = config.require_array()
            self._mics, self._bits = len(array.mics), 16 if array.format == "S16_LE" else 24
            self._audio_bytes = self._left * self._mics * self._bits // 8
            self._check_room()
            yield self

    def rest(self) -> None:
        raise InputError("the box is paused, so nothing is recorded; see [privacy] hours")

    def recording(self) -> dict[str, Any] | None:
        return None if self.has_ended else {"seconds_left": round(self._left / self.rate)}

    def _check_room(self) -> None:
        video_bytes = self._seconds * len(self._config.camera) * VIDEO_BYTES_PER_SECOND
        needed, free = self._audio_bytes + video_bytes, free_bytes(self._folder)
        if needed + SPARE_BYTES > free:
            raise InputError(
                f"{self._seconds:g} s needs about {needed / 1e6:.0f} MB, and {self._folder} has "
                f"only {free / 1e6:.0f} MB free; record less, or to another disk"
            )

    def __iter__(self) -> Feed:
        make_folder(self._folder, 0o700)
        manifest = {"format": FORMAT_VERSION, "time": datetime.now(UTC).isoformat(" ", "seconds")}
        (self._folder / MANIFEST_NAME).write_text(json.dumps(manifest) + "\n")
        self._describe()
        log.info(
            "recording sound%s to %s", " and pictures" * bool(self._config.camera), self._folder
        )
        try:
            yield from self._store()
        except soundfile.SoundFileError as error:
            raise InputError(f"cannot write to {self._folder} ({error}); is it full?") from None
        finally:
            self.has_ended = True
            self._stop.set()

    def _store(self) -> Feed:
        with ExitStack() as stack:
            stack.enter_context(closing(self._films))
            layout = "WAV" if self._audio_bytes < LARGEST_WAV_BYTES else "RF64"
            path, depth = self._folder / AUDIO_NAMES[0], f"PCM_{self._bits}"
            audio = stack.enter_context(
                soundfile.SoundFile(path, "x", self.rate, self._mics, depth, format=layout)
            )
            table, described = None, 0
            if self._config.camera:
                file = (self._folder / HEADS_NAME).open("x", 1, "utf-8", newline="")
                table = HeadsWriter(stack.enter_context(file))
            for block, heads in self._source:
                kept = block[: self._left]
                audio.write(kept)
                self._left -= len(kept)
                if table:
                    table.write(heads)
                if described < (described := len(self._films.by_camera)):
                    self._describe()
                yield kept, heads
                if not self._left:
                    return

    def _describe(self) -> None:
        """Write board.toml, with the folder's own files in place of the devices."""
        # A webcam's field of view is only ever the configured one, or a guess.
        fovs = {
            number: round(film.fov, 1)
            for number, film in self._films.by_camera.items()
            if has_depth(self._config.camera[number].source)
        }
        cameras = [
            camera.model_copy(update={"source": _video_name(n), "fov": fovs.get(n, camera.fov)})
            for n, camera in enumerate(self._config.camera)
        ]
        with writing(self._folder / CONFIG_NAME) as file:
            file.write(layout_text(self._config.model_copy(update={"camera": (*cameras,)})))


def _video_name(camera: int) -> str:
    return f"video{camera + 1 if camera else ''}.mkv"
