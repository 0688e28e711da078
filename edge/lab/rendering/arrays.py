"""Random microphone arrays, and the ways in which a real one differs from its drawing."""

import numpy as np
from scipy import signal

from edge.audio.presets import PRESETS
from edge.config import Array
from edge.spatial.geometry import direction, rotation, spacings
from edge.units import RATE, Floats

TRAINED_SHAPES = ("ring", "line", "preset", "ring", "line", "grid", "preset", "scatter")
# No model trains on these, so they show how it does on an array that is new to it.
UNSEEN_SHAPES = ("cross", "spiral", "box", "arc", "rings")
RESPONSE_TAPS = 64


def random_array(shape: str, rng: np.random.Generator) -> Array:
    """Mostly on top of the board, and sometimes under the poster."""
    mics, upright = _layout(shape, rng)
    yaw = 0.0 if upright or shape in ("line", "arc") or np.ptp(mics[:, 1]) == 0 else None
    turn = rotation(rng.uniform(0, 360) if yaw is None else yaw, 90 * upright, 0)
    height = rng.uniform(1.8, 2.15) if rng.random() < 0.9 else rng.uniform(0.9, 1.8)
    x, y = np.round(rng.uniform([-0.15, 0.03], [0.15, 0.12]), 3).tolist()
    placed = (mics - mics.mean(0)) @ turn.T
    return Array(mics=placed.round(5).tolist(), position=(x, y, round(height, 3)))


def _layout(shape: str, rng: np.random.Generator) -> tuple[Floats, bool]:
    """The microphones, and whether to stand them upright."""
    upright = rng.random() < 0.3
    match shape:
        case "ring":
            count = int(rng.integers(3, 9))
            ring = _ring(count, rng.uniform(0.022, 0.03 + 0.01 * count))
            return np.vstack([ring, np.zeros((int(rng.random() < 0.3), 3))]), False
        case "line":
            count = int(rng.choice([2, 3, 4, 6, 8, 12, 16, 19, 19]))
            gaps = rng.uniform(0.03, 0.06 + 0.4 / count**2) * np.ones(count)
            gaps *= rng.lognormal(0, 0.4 * (rng.random() < 0.3), count)
            return np.outer(gaps.cumsum(), [1, 0, 0]), False
        case "preset":
            name = str(rng.choice(list(PRESETS)))
            return np.array(PRESETS[name].mics), name == "minidsp-uma16"
        case "grid":
            places = (
                np.indices((int(rng.integers(2, 5)), int(rng.integers(2, 5)), 1)).reshape(3, -1).T
            )
            return places * rng.uniform(0.03, 0.08), rng.random() < 0.7
        case "scatter":
            size = np.exp(rng.uniform(np.log(0.04), np.log(0.45))) * rng.uniform(0.4, 1, 3)
            mics = rng.uniform(-1, 1, (rng.integers(4, 13), 3)) * size * [1, 1, 0]
            return mics[~np.tril(spacings(mics) < 0.012, -1).any(1)], upright
        case "cross":
            arm = np.arange(1, rng.integers(3, 5)) * rng.uniform(0.025, 0.07)
            return np.vstack([_ring(4, radius) for radius in arm]), upright
        case "spiral":
            turns = np.arange(1, rng.integers(7, 15))
            return rng.uniform(0.02, 0.05) * turns[:, None] ** 0.5 * direction(turns * 137.5), False
        case "box":
            corners = np.indices((2, 2, 2)).reshape(3, -1).T
            tetrahedron = corners[corners.sum(1) % 2 == 0]
            return (corners if upright else tetrahedron) * rng.uniform(0.04, 0.1), False
        case "arc":
            angles = np.linspace(35, 145, rng.integers(5, 12))
            return rng.uniform(0.12, 0.4) * direction(angles), False
        case _:
            radius = rng.uniform(0.02, 0.04)
            return np.vstack([_ring(3, radius), _ring(5, 2.5 * radius)]), False


def _ring(count: int, radius: float) -> Floats:
    return radius * direction(np.arange(count) * 360 / count)


def as_mounted(array: Array, rng: np.random.Generator) -> Floats:
    """Where the microphones really are. Sound going round a housing makes it seem larger."""
    mics = array.positions()
    offsets = (mics - mics.mean(0)) @ rotation(*rng.normal(0, [1.2, 1.5, 1])).T
    housed = np.abs(offsets).max() < 0.08 and rng.random() < 0.3
    offsets *= rng.uniform(1, 1.12) if housed else rng.normal(1, 0.005)
    return np.asarray(
        mics.mean(0) + offsets + rng.normal(0, rng.uniform(0.0002, 0.0012), mics.shape)
    )


def through_microphones(sound: Floats, rng: np.random.Generator) -> Floats:
    """Give (mics, samples) a colour that all share, and each one's own errors in gain and phase."""
    hertz = np.fft.rfftfreq(RESPONSE_TAPS, 1 / RATE)
    ripples = np.cos(np.pi * np.outer(np.arange(4), (hertz / hertz[-1]) ** 0.5))
    spread = rng.uniform(0, 1) ** 2
    shape = len(sound), len(ripples)
    decibels = rng.normal(0, 2.5, len(ripples)) + rng.normal(0, 0.6 * spread, shape)
    decibels[:, 0] += rng.normal(0, rng.uniform(0.2, 1.2), len(sound))
    phases = rng.normal(0, 0.05 * spread, shape) @ ripples
    gains = 10 ** (decibels @ ripples / 20) * np.exp(1j * phases)
    if rng.random() < 0.06:
        gains = gains / (1 + (hertz / rng.uniform(3500, 6500)) ** 40)
    taps = np.fft.fftshift(np.fft.irfft(gains), -1) * signal.windows.hann(RESPONSE_TAPS, sym=False)
    return np.asarray(signal.oaconvolve(sound, taps.astype(np.float32), "same", axes=1))
