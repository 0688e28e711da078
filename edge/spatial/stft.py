"""A streaming short-time Fourier transform that remembers enough frames for MUSIC's blocks."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from edge.units import BLOCK_FRAMES, FRAME_SAMPLES, HOP_SAMPLES, RATE, Complexes, Floats

# 118 bins from 312 Hz to 3,969 Hz.
SPEECH_BINS = slice(10, 128)
# A block's centre lies this many hops before the start of its newest hop.
BLOCK_DELAY_HOPS = BLOCK_FRAMES // 2
# Frames are transformed in groups that stay in the processor's cache.
GROUP_FRAMES = 128


def hertz(bins: slice) -> Floats:
    return np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE)[bins]


def mel_filters(frequencies: Floats, lowest: float, bands: int) -> tuple[Floats, Floats]:
    """Triangles (frequencies, bands), evenly spaced in mels, and their centres in hertz."""
    mels = np.log1p(frequencies / 700)
    corners, width = np.linspace(np.log1p(lowest / 700), mels[-1], bands + 2, retstep=True)
    filters = (1 - np.abs(mels[:, None] - corners[1:-1]) / width).clip(min=0)
    return filters.astype(np.float32), 700 * np.expm1(corners[1:-1])


class Stft:
    """Frame n is centred on the start of hop n; silence precedes the first sample."""

    def __init__(self, mics: int, bins: slice = SPEECH_BINS) -> None:
        self._bins = bins
        self._window = np.hanning(FRAME_SAMPLES + 1)[:-1].astype(np.float32)
        self._samples = np.zeros((mics, FRAME_SAMPLES - HOP_SAMPLES), np.float32)
        self._frames: Complexes = np.zeros((mics, BLOCK_FRAMES - 1, len(hertz(bins))), np.complex64)

    def push(self, samples: Floats) -> Complexes:
        """Whole hops (mics, samples) in; (mics, BLOCK_FRAMES - 1 + hops, bins) out."""
        joined = np.concatenate([self._samples, samples], axis=1)
        self._samples = joined[:, HOP_SAMPLES - FRAME_SAMPLES :]
        shape, (row, step) = (len(joined), samples.shape[1] // HOP_SAMPLES), joined.strides
        frames = as_strided(joined, (*shape, FRAME_SAMPLES), (row, HOP_SAMPLES * step, step))
        kept = BLOCK_FRAMES - 1
        spectra = np.empty(
            (len(frames), kept + frames.shape[1], self._frames.shape[2]), np.complex64
        )
        spectra[:, :kept] = self._frames[:, -kept:]
        group = max(GROUP_FRAMES // frames.shape[1], 1)
        for first in range(0, len(frames), group):
            mics = slice(first, first + group)
            # The scaled transform is the one that NumPy keeps in single precision throughout.
            whole = np.fft.rfft(frames[mics] * self._window, norm="ortho")
            spectra[mics, kept:] = whole[..., self._bins]
        self._frames = spectra
        return spectra
