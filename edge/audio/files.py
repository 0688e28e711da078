"""Audio files, read a block at a time."""

import io
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import soundfile

from edge.config import MAX_RATE, MIN_RATE
from edge.errors import InputError
from edge.units import Floats


class AudioFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as sound:
            self.rate: int = sound.samplerate
            self.channels: int = sound.channels
            self.seconds: float = sound.frames / sound.samplerate
        if not self.seconds:
            raise InputError(f"{path} holds no samples; record it again")
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise InputError(
                f"{path} is sampled at {self.rate} Hz; resample it to {MIN_RATE}-{MAX_RATE} Hz"
            )

    def blocks(self, seconds: float) -> Iterator[Floats]:
        """Blocks of (samples, channels), with full scale at one."""
        with self._open() as sound:
            size = round(seconds * self.rate)
            while len(block := sound.read(size, "float32", always_2d=True)):
                yield block

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        with ExitStack() as stack:
            try:
                file = stack.enter_context(self.path.open("rb"))
                if not file.read(1):
                    raise InputError(f"{self.path} is empty; record it again")
                sound = stack.enter_context(soundfile.SoundFile(self.path))
            except OSError as error:
                raise InputError(f"cannot read {self.path}: {error.strerror}") from None
            except (soundfile.SoundFileError, TypeError):  # TypeError: a name that ends in .raw
                raise InputError(f"{self.path} is not audio; give a WAV or FLAC file") from None
            if (start := _unfinished_wav_data(file)) is not None:
                tail = stack.enter_context(_Tail(self.path, start))
                layout = sound.samplerate, sound.channels, sound.subtype, "LITTLE", "RAW"
                sound = stack.enter_context(soundfile.SoundFile(tail, "r", *layout))
            try:
                yield sound
            except soundfile.SoundFileError as error:
                raise InputError(f"{self.path} is damaged ({error}); copy it again") from None


def _unfinished_wav_data(file: BinaryIO) -> int | None:
    """Where a WAV's samples start, if they run on past the end that its header gives them."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if file.read(4) != b"RIFF":
        return None
    start, position = None, 12
    while position + 8 <= size:
        file.seek(position)
        name, length = struct.unpack("<4sI", file.read(8))
        if start is not None:
            is_tag = name.startswith((b"ID3", b"TAG"))
            is_chunk = all(32 <= letter < 127 for letter in name) and position + 8 + length <= size
            return None if is_tag or is_chunk else start
        if name == b"data":
            start = position + 8
        position += 8 + length + length % 2
    return None


class _Tail(io.FileIO):
    """A file as if it began at `start`."""

    def __init__(self, path: Path, start: int) -> None:
        super().__init__(path)
        self._start = start
        self.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return super().seek(offset + self._start * (whence == io.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start
