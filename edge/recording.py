"""A recording: a folder with audio and board.toml, and perhaps heads.csv and reference.rttm."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from edge.audio.files import AudioFile
from edge.config import Config
from edge.errors import InputError
from edge.formats.board import read_config
from edge.formats.heads import open_heads
from edge.units import Floats
from edge.vision.heads import Head

log = logging.getLogger(__name__)

AUDIO_NAMES = ("audio.wav", "audio.flac")
CONFIG_NAME = "board.toml"
HEADS_NAME = "heads.csv"
REFERENCE_NAME = "reference.rttm"
LAYOUT_SECTIONS = ("array", "poster", "zone")

Feed = Iterator[tuple[Floats, list[Head]]]


@dataclass(frozen=True)
class Recording:
    name: str
    config: Config
    audio: AudioFile
    channels: list[int]
    heads: Path | None = None
    reference: Path | None = None

    def blocks(self, seconds: float) -> Iterator[Floats]:
        """Blocks of (samples, mics) at the file's own rate."""
        in_order = self.channels == list(range(self.audio.channels))
        for block in self.audio.blocks(seconds):
            yield block if in_order else block.take(self.channels, axis=1)

    @contextmanager
    def feed(self, seconds: float, camera: bool = True) -> Iterator[Feed]:
        """Each block with the sightings up to its end. A bad heads.csv fails before any sound."""
        if camera and self.heads:
            with open_heads(self.heads) as heads:
                yield self._interleave(seconds, heads)
        else:
            yield self._interleave(seconds, iter(()))

    def _interleave(self, seconds: float, heads: Iterator[Head]) -> Feed:
        upcoming, samples, used = next(heads, None), 0, 0
        for block in self.blocks(seconds):
            samples += len(block)
            due = []
            while upcoming and upcoming.time <= samples / self.audio.rate:
                due.append(upcoming)
                upcoming = next(heads, None)
            used += len(due)
            yield block, due
        if sum(1 for _ in heads) > used:
            log.warning("%s: most rows are after the sound's end; is time in seconds?", self.heads)


def open_recording(
    path: Path, config: Config | None = None, *, own_layout_wins: bool = False
) -> Recording:
    """Open a folder or a bare audio file.

    `config` and the folder's board.toml are merged by section. Where both describe the array, the
    poster or the zone, `config` wins unless `own_layout_wins`.
    """
    files: dict[str, Path] = {}
    if path.is_dir():
        files = {file.name.lower(): file for file in sorted(path.iterdir())}
        audio_path = next((files[name] for name in AUDIO_NAMES if name in files), None)
        if audio_path is None:
            raise InputError(f"{path} is not a recording: it has no {' or '.join(AUDIO_NAMES)}")
        name = path.resolve().name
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
    return Recording(
        name, config, audio, channels, files.get(HEADS_NAME), files.get(REFERENCE_NAME)
    )
