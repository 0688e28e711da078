"""Dry sounds that are not speech, at about unit power while they last."""

import numpy as np
from scipy import fft

from edge.units import RATE, Floats


def random_noise(rng: np.random.Generator) -> Floats:
    """One of the things that a hall has besides talk."""
    makers = (_machine, _machine, _clatter, _clatter, _tune)
    return np.asarray(makers[rng.integers(len(makers))](rng), np.float32)


def coloured(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Steady noise along the last axis, from white to a rumble."""
    hertz = np.fft.rfftfreq(size := fft.next_fast_len(shape[-1], real=True), 1 / RATE)
    tilt = (1 + hertz / 150) ** -max(rng.uniform(-0.3, 1.1), 0)
    white = rng.standard_normal((*shape[:-1], size), np.float32)
    noise = fft.irfft(fft.rfft(white) * tilt.astype(np.float32))[..., : shape[-1]]
    return np.asarray(noise / noise.std())


def _machine(rng: np.random.Generator) -> Floats:
    """A fan or a coffee machine, which may whine."""
    times = np.arange(int(rng.uniform(2, 50) * RATE)) / RATE
    whine = np.sin(2 * np.pi * rng.uniform(100, 2500) * times) * max(rng.normal(0, 0.6), 0)
    return 0.5 * (coloured(times.shape, rng) + whine)


def _clatter(rng: np.random.Generator) -> Floats:
    """Steps, cups, claps or a door: knocks that ring and die away."""
    sound = np.zeros(int(rng.uniform(1, 7) * RATE))
    times = np.arange(RATE // 2) / RATE
    ring = np.sin(2 * np.pi * rng.uniform(200, 5000, (3, 1)) * times).sum(0) * rng.uniform(0, 1)
    knock = (coloured(times.shape, rng) + ring) * np.exp(-times / rng.uniform(0.005, 0.12))
    for start in rng.integers(len(sound) - len(times), size=rng.integers(1, 14)):
        sound[start : start + len(times)] += rng.uniform(0.7, 3) * knock
    return sound


def _tune(rng: np.random.Generator) -> Floats:
    """A telephone or a chime."""
    times = np.arange(int(rng.uniform(0.12, 0.5) * RATE)) / RATE
    overtones = np.arange(1, rng.integers(2, 7))[:, None]
    pitches = rng.uniform(250, 600) * 2 ** (rng.integers(13, size=rng.integers(3, 25)) / 12)
    fade = np.exp(-times / rng.uniform(0.1, 1))
    notes = [(np.sin(2 * np.pi * f * overtones * times) / overtones).sum(0) for f in pitches]
    return np.concatenate([note * fade for note in notes])
