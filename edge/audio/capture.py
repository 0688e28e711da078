"""Live sound from ALSA."""

import ctypes
import errno
import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import alsaaudio
import numpy as np

from edge.audio import usb
from edge.audio.presets import SampleFormat
from edge.config import MAX_CHANNELS, MAX_RATE, MIN_RATE, Array
from edge.errors import InputError
from edge.units import HOP_SAMPLES, HOP_SECONDS, RATE, Floats

# A busy Raspberry Pi overruns a buffer of 160 ms daily, so ask for two seconds.
PERIODS = 128
# Waking up costs more than reading, so several periods are fetched at a time.
BLOCK_PERIODS = 4
BLOCK_SECONDS = BLOCK_PERIODS * HOP_SECONDS
STALL_SECONDS = 3.0
OVERRUN = -32
BROKEN_LINK = (errno.EIO, errno.EPIPE, errno.EPROTO, errno.ETIMEDOUT)
CARDS = Path("/proc/asound")

# ALSA prints its own C source lines beside every error that we report. This handler drops them.
_QUIET = ctypes.CFUNCTYPE(None)(lambda: None)
ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_QUIET)


class MissingError(InputError):
    """The array is not there, or not free. That may change with nothing but patience."""


class WedgedError(MissingError):
    """It is there, but has stopped working."""


def sound_cards(cards: Path = CARDS) -> dict[str, str | None]:
    """The id of each card that can record, with its USB id."""
    found = {}
    for card in sorted(cards.glob("card[0-9]*")):
        with suppress(OSError):  # unplugged this very moment
            if any(card.glob("pcm*c")):
                usb_id = (card / "usbid").read_text().strip() if (card / "usbid").exists() else None
                found[(card / "id").read_text().strip()] = usb_id
    return found


def find_device(array: Array, cards: Path = CARDS) -> str:
    """The ALSA name of the array. Card numbers change between boots, so none is ever used."""
    if array.device:
        return array.device
    preset = array.hardware
    assert preset
    for name, usb_id in sound_cards(cards).items():
        if preset.is_card(name, usb_id):
            return f"hw:CARD={name}"
    if usb.is_connected(preset.wrong_usb_id):
        raise InputError(f"the {array.preset} has the wrong firmware; {preset.advice}")
    if usb.is_connected(preset.usb_id):
        raise WedgedError(
            f"the {array.preset} is on USB, but has no sound card; replug it, and see what dmesg "
            "says of snd-usb-audio"
        )
    raise MissingError(
        f"no {array.preset} ({preset.usb_id or preset.card}) is connected; "
        "plug it in, or name its ALSA device in [array] device"
    )


def decode(data: bytes, sample_format: str, channels: int) -> Floats:
    """Interleaved bytes as (samples, channels), with full scale at one."""
    samples: Any
    if sample_format == "FLOAT_LE":
        samples = np.frombuffer(data, "<f4")
    elif sample_format == "S16_LE":
        samples = np.frombuffer(data, "<i2") * np.float32(2**-15)
    else:
        if sample_format == "S24_3LE":
            data = np.pad(np.frombuffer(data, "u1").reshape(-1, 3), ((0, 0), (0, 1))).tobytes()
        # 24-bit samples lie in the low three bytes, and the fourth need not extend the sign.
        words = np.frombuffer(data, "<i4") << (0 if sample_format == "S32_LE" else 8)
        samples = words.astype(np.float32) * np.float32(2**-31)
    return np.asarray(samples).reshape(-1, channels)


class Capture:
    def __init__(self, array: Array) -> None:
        self.device = find_device(array)
        self.overruns = 0
        self._pcm = self._open(array)
        # ALSA substitutes what the device cannot do, so only what it reports back counts.
        granted = self._pcm.info()
        self.rate: int = granted["rate"]
        self._format: str = granted["format_name"]
        self._channels: int = granted["channels"]
        self._picked = array.pick_channels(self._channels, self.device)
        if self._format not in get_args(SampleFormat) or not MIN_RATE <= self.rate <= MAX_RATE:
            raise InputError(
                f"{self.device} only offers {self._format} at {self.rate} Hz; "
                "write plughw: instead of hw: in [array] device, so that ALSA converts it"
            )
        self._gathered = bytearray()
        self._count = 0  # of its samples
        self._last_sound = time.monotonic()
        self._recent: deque[int] = deque(maxlen=PERIODS)

    def read(self) -> Floats:
        """About BLOCK_SECONDS as (samples, mics). Until then, it sleeps and gives none."""
        wanted = round(BLOCK_SECONDS * self.rate * 0.9)
        while self._count < wanted and self._read_period():
            pass
        if self._count < wanted:
            time.sleep(BLOCK_SECONDS - self._count / self.rate)
            return np.zeros((0, len(self._picked)), np.float32)
        data, self._gathered, self._count = bytes(self._gathered), bytearray(), 0
        return decode(data, self._format, self._channels).take(self._picked, axis=1)

    def close(self) -> None:
        self._pcm.close()

    def _read_period(self) -> bool:
        try:
            count, data = self._pcm.read()
        except alsaaudio.ALSAAudioError as error:
            raise WedgedError(f"the microphones stopped ({error}); check their cable") from None
        if count:
            self._last_sound = time.monotonic()
        elif time.monotonic() - self._last_sound > STALL_SECONDS:
            raise WedgedError(f"{self.device} has sent nothing for {STALL_SECONDS:g} s; replug it")
        if count == OVERRUN:
            self.overruns, self._gathered, self._count = self.overruns + 1, bytearray(), 0
        elif count:
            # A stuck driver replays its buffer. Real sound never repeats bit for bit.
            self._gathered += bytes(len(data)) if hash(data) in self._recent else data
            self._count += count
            self._recent.append(hash(data))
        return bool(count > 0)

    def _open(self, array: Array) -> Any:
        """Ask for the channels that the map needs, then for more: devices offer fixed counts."""
        wanted = array.stream_channels
        for channels in range(wanted, MAX_CHANNELS + 1 if array.channels else wanted + 1):
            pcm = self._request(array, channels)
            if pcm.info()["channels"] >= wanted:
                return pcm
            pcm.close()
        return self._request(array, wanted)

    def _request(self, array: Array, channels: int) -> Any:
        try:
            return alsaaudio.PCM(
                alsaaudio.PCM_CAPTURE,
                alsaaudio.PCM_NONBLOCK,
                device=self.device,
                channels=channels,
                rate=array.rate,
                format=getattr(alsaaudio, f"PCM_FORMAT_{array.format}"),
                periodsize=HOP_SAMPLES * max(round(array.rate / RATE), 1),
                periods=PERIODS,
            )
        except alsaaudio.ALSAAudioError as error:
            if any(os.strerror(number) in str(error) for number in BROKEN_LINK):
                raise WedgedError(f"cannot open the microphones: {error}; replug them") from None
            raise MissingError(
                f"cannot open the microphones: {error}; arecord -L lists the devices, and only "
                "one program, run by a member of the audio group, can use each"
            ) from None
