"""A recording: a folder with audio and board.toml, and perhaps heads, video and a reference."""

import json
import logging
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edge.audio.files import AudioFile
from edge.config import Camera, Config
from edge.errors import InputError
from edge.formats.board import LAYOUT_SECTIONS, read_config
from edge.formats.heads import open_heads
from edge.formats.text import reading
from edge.units import Floats
from edge.vision.cameras.job import REALSENSE_SUFFIXES, VIDEO_SUFFIXES, is_device
from edge.vision.heads import Head
from edge.vision.sight import Listed, Sight, watching

log = logging.getLogger(__name__)

AUDIO_NAMES = ("audio.wav", "audio.flac")
CONFIG_NAME = "board.toml"
HEADS_NAME = "heads.csv"
REFERENCE_NAME = "reference.rttm"
MANIFEST_NAME = "recording.json"
# A folder with no manifest is of the first format.
FORMAT_VERSION = 1

Feed = Generator[tuple[Floats, list[Head]], None, None]


@dataclass(frozen=True)
class Recording:
    name: str
    config: Config
    audio: AudioFile
    channels: list[int]
    heads: Path | None = None
    reference: Path | None = None
    videos: tuple[Path, ...] = ()

    def blocks(self, seconds: float) -> Iterator[Floats]:
        """Blocks of (samples, mics) at the file's own rate."""
        in_order = self.channels == list(range(self.audio.channels))
        for block in self.audio.blocks(seconds):
            yield block if in_order else block.take(self.channels, axis=1)

    def cameras(self) -> list[Camera]:
        """Those that have a video, each with it as its source."""
        return [
            each
            for each in pair_cameras(self.config.camera, self.videos)
            if not is_device(each.source)
        ]

    @contextmanager
    def sight(self, patience: float = math.inf) -> Iterator[Sight]:
        """heads.csv, or else the videos. A bad heads.csv fails before any sound."""
        if self.heads is None:
            with watching(self.cameras(), patience) as sight:
                yield sight
            return
        with open_heads(self.heads) as heads:
            yield (listed := Listed(heads, "replay"))
            listed.heads(self.audio.seconds)
            if sum(1 for _ in heads) > listed.given:
                log.warning(
                    "%s: most rows are after the sound's end; is time in seconds?", self.heads
                )

    def with_heads(self, seconds: float, sight: Sight | None) -> Feed:
        """Each block with the sightings up to its end."""
        samples = 0
        for block in self.blocks(seconds):
            samples += len(block)
            yield block, sight.heads(samples / self.audio.rate) if sight else []


def pair_cameras(cameras: Sequence[Camera], videos: Sequence[Path]) -> list[Camera]:
    """Each camera with the video that it names as its source, or else with the next spare one."""
    cameras, spare = cameras or [Camera()], list(videos)
    named: list[Path | None] = []
    for camera in cameras:
        source = Path(camera.source)
        twins = [video for video in spare if video.name.lower() == source.name.lower()]
        twins.sort(key=lambda video: video.resolve() != source.resolve())
        named.append(spare.pop(spare.index(twins[0])) if twins else None)
    if len(spare) > named.count(None) > 0:
        raise InputError(
            f"there are more videos ({', '.join(video.name for video in videos)}) than cameras; "
            f"in {CONFIG_NAME}, give each that is meant a [[camera]] with it as the source"
        )
    return [
        camera.model_copy(update={"source": str(video.absolute())}) if video else camera
        for camera, own in zip(cameras, named, strict=True)
        for video in [own or (spare.pop(0) if spare else None)]
    ]


def open_recording(
    path: Path, config: Config | None = None, *, own_layout_wins: bool = False
) -> Recording:
    """Open a folder or a bare audio file.

    `config` and the folder's board.toml are merged by section. Where both describe the array, the
    poster, the zone or the cameras, `config` wins unless `own_layout_wins`.
    """
    files: dict[str, Path] = {}
    if path.is_dir():
        files = {file.name.lower(): file for file in sorted(path.iterdir())}
        audio_path = next((files[name] for name in AUDIO_NAMES if name in files), None)
        if audio_path is None:
            raise InputError(f"{path} is not a recording: it has no {' or '.join(AUDIO_NAMES)}")
        name = path.resolve().name
        if MANIFEST_NAME in files:
            _check_format(files[MANIFEST_NAME])
    else:
        audio_path, name = path, path.stem
    audio = AudioFile(audio_path)
    if audio.channels == 1:
        raise InputError(f"{audio_path} has one channel; give a recording of a microphone array")

    config = config or Config()
    given = set() if own_layout_wins else config.model_fields_set
    if CONFIG_NAME in files and not given >= set(LAYOUT_SECTIONS):
        own = read_config(files[CONFIG_NAME])
        sections = (own.model_fields_set & set(LAYOUT_SECTIONS)) - given
        config = config.model_copy(update={name: getattr(own, name) for name in sections})
    if config.array is None:
        raise InputError(
            f"nothing describes the array that recorded {audio_path}; "
            f"pass --config with a {CONFIG_NAME} that has an [array]"
        )

    array = config.array
    # A file with one channel for each microphone of a preset has had the others removed.
    if array.channels is None and audio.channels == len(array.mics):
        channels = list(range(audio.channels))
    else:
        channels = array.pick_channels(audio.channels, str(audio_path))
    heads, reference = files.get(HEADS_NAME), files.get(REFERENCE_NAME)
    # Copying from a Mac leaves a hidden twin of each file.
    videos = [
        file
        for lower, file in files.items()
        if lower.endswith(VIDEO_SUFFIXES + REALSENSE_SUFFIXES) and not lower.startswith(".")
    ]
    return Recording(name, config, audio, channels, heads, reference, (*videos,))


def _check_format(manifest: Path) -> None:
    try:
        with reading(manifest) as file:
            newer = json.load(file)["format"] > FORMAT_VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{manifest} names no format; copy it again, or remove it") from None
    if newer:
        raise InputError(f"{manifest.parent} was recorded by a newer posterboard; upgrade this one")
