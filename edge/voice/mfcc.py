"""The role paper's features (section 4): 19 MFCCs from a 30 ms window, every 10 ms."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from edge.spatial.stft import mel_filters
from edge.units import RATE, Bools, Floats

FRAME_RATE = 100
# Speakers are told apart a step at a time.
STEP_FRAMES = 5
STEP_RATE = FRAME_RATE // STEP_FRAMES
SHIFT, WINDOW, TRANSFORM = RATE // FRAME_RATE, 480, 512
COEFFICIENTS = 19
BANDS = 32
PRE_EMPHASIS = 0.97
SPEECH_HERTZ = (200, 4000)
GROUP_FRAMES = 2000
# Bands this far under the recording's power hold only rounding, and digital silence has no log.
FLOOR = 1e-7


class Frames(NamedTuple):
    """Frame n is centred on (n + 0.5) / FRAME_RATE."""

    mfcc: Floats  # (frames, COEFFICIENTS), without the level
    decibels: Floats  # (frames,), in the band of speech


def frames_of(samples: Floats) -> Frames:
    """The frames of each whole step. `samples` have unit power."""
    frequencies = fft.rfftfreq(TRANSFORM, 1 / RATE)
    filters, hertz = mel_filters(frequencies, frequencies[2], BANDS)
    in_speech = (SPEECH_HERTZ[0] < hertz) & (hertz < SPEECH_HERTZ[1])
    taper = np.hamming(WINDOW).astype(np.float32)

    count = len(samples) // (SHIFT * STEP_FRAMES) * STEP_FRAMES
    mfcc, decibels = np.empty((count, COEFFICIENTS), np.float32), np.empty(count, np.float32)
    for first in range(0, count, GROUP_FRAMES):
        group = slice(first, min(first + GROUP_FRAMES, count))
        margin = (WINDOW - SHIFT) // 2
        span = np.arange(first * SHIFT - margin - 1, group.stop * SHIFT + margin)
        sound = samples.take(span, mode="clip")
        windows = sliding_window_view(sound[1:] - PRE_EMPHASIS * sound[:-1], WINDOW)[::SHIFT]
        power = np.abs(fft.rfft(windows * taper, TRANSFORM)) ** 2 @ filters / WINDOW + FLOOR
        mfcc[group] = fft.dct(np.log(power), norm="ortho")[:, 1 : COEFFICIENTS + 1]
        decibels[group] = 10 * np.log10(power[:, in_speech].sum(1))
    return Frames(mfcc, decibels)


def spoken(frames: Frames, speech: Bools) -> Floats:
    """The MFCCs in the steps of `speech`, with zero mean and unit variance."""
    mfcc = frames.mfcc[speech.repeat(STEP_FRAMES)]
    return np.asarray((mfcc - mfcc.mean(0)) / (mfcc.std(0) + np.float32(1e-3)))
