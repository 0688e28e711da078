"""Saves what the box hears and sees as a recording. Nothing else stores sound or pictures."""

import json
import logging
import shutil
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import soundfile

from edge.appliance.sources import Source
from edge.config import Config
from edge.errors import InputError
from edge.formats.board import layout_text
from edge.formats.heads import HeadsWriter
from edge.formats.text import writing
from edge.recording import (
    AUDIO_NAMES,
    CONFIG_NAME,
    FORMAT_VERSION,
    HEADS_NAME,
    MANIFEST_NAME,
    Feed,
)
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
    """A `Source` that stores another's first `seconds`, and then sets `stop`."""

    def __init__(
        self,
        source: Source,
        config: Config,
        folder: Path,
        seconds: float,
        films: Films,
        stop: threading.Event,
    ) -> None:
        self.rate, self.sight = source.rate, source.sight
        self.unix_time, self.microphones = source.unix_time, source.microphones
        self._source, self._config, self._folder = source, config, folder
        self._films, self._stop = films, stop
        self._left = round(seconds * self.rate)
        array = config.require_array()
        self._mics, self._bits = len(array.mics), 16 if array.format == "S16_LE" else 24
        self._audio_bytes = self._left * self._mics * self._bits // 8

        needed = self._audio_bytes + seconds * len(config.camera) * VIDEO_BYTES_PER_SECOND
        free = shutil.disk_usage(
            next(p for p in (folder, *folder.absolute().parents) if p.exists())
        ).free
        if needed + SPARE_BYTES > free:
            raise InputError(
                f"{seconds:g} s needs about {needed / 1e6:.0f} MB, and {folder} has only "
                f"{free / 1e6:.0f} MB free; record less, or to another disk"
            )

    def recording(self) -> dict[str, Any] | None:
        return {"seconds_left": round(self._left / self.rate)} if self._left else None

    def __iter__(self) -> Feed:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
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
            self._left = 0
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
