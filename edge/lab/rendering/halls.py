"""A room model that is quick enough to render many hours: mirror images, clutter, then a tail.

`acoustics.Room` follows every image with pyroomacoustics, far more slowly. It is kept for
the rooms that no model trains on.
"""

import numpy as np
from scipy import fft

from edge.lab.rendering.acoustics import from_all_around
from edge.spatial.geometry import direction
from edge.units import RATE, SOUND_SPEED, Floats

REFLECTION_ORDER = 4
_CELLS = np.indices((2 * REFLECTION_ORDER + 1,) * 3).reshape(3, -1).T - REFLECTION_ORDER
CELLS = _CELLS[np.abs(_CELLS).sum(1) <= REFLECTION_ORDER]
EARLY_SAMPLES = 2048
# A pulse between two samples, for each of so many fractions of a sample.
FRACTIONS, TAPS = 256, np.arange(-9, 11)
_OFFSETS = TAPS - np.arange(FRACTIONS)[:, None] / FRACTIONS
PULSES = np.sinc(_OFFSETS) * np.cos(np.pi * _OFFSETS / 21) ** 2
HERTZ = np.fft.rfftfreq(EARLY_SAMPLES, 1 / RATE)


class Hall:
    def __init__(self, rng: np.random.Generator, small: bool = False) -> None:
        """The board's origin is well inside it. A `small` one is an office or a living room."""
        reach = ([2.8, 2.8], [4.2, 4.2]) if small else ([4.2, 4], [9, 10])
        back = rng.uniform(*reach) if small else rng.uniform([4.2, 0.25], [9, 4])
        self._low = -np.append(back, 0)
        ceiling = rng.uniform(2.5, 3.2) if small else 2.7 + rng.exponential(1.2)
        self._size = np.append(rng.uniform(*reach), ceiling) - self._low
        self._t60 = rng.uniform(0.15, 0.7) if small else rng.uniform(0.3, 1.1)
        # How strong all echoes are, down to none at all.
        self._liveness = 1.0 if rng.random() < 0.92 else rng.uniform(-0.5, 0.5)
        self._liveness = max(self._liveness, 0.0)
        walls = rng.uniform(0.55, 0.95) + rng.normal(0, 0.1, (2, 3))
        ahead, behind = (np.abs(CELLS) + (CELLS > 0)) // 2, (np.abs(CELLS) + (CELLS < 0)) // 2
        self._damping = (walls[0].clip(0, 0.97) ** ahead * walls[1].clip(0, 0.97) ** behind).prod(1)
        self._damping[CELLS.any(1)] *= self._liveness
        # No wall is flat, and tables, boards and bodies throw sound back too.
        self._jitter = rng.normal(0, 0.03, CELLS.shape) * np.abs(CELLS).sum(1, keepdims=True)
        self._clutter = rng.uniform([-2.5, -0.5, 0.6], [2.5, 3, 2.4], (rng.integers(12), 3))
        self._scatter = self._liveness * rng.uniform(-0.25, 0.25, len(self._clutter))
        self._rng = np.random.default_rng(rng.integers(2**32))
        self._talkers: dict[int, tuple[Floats, Floats, Floats]] = {}

    def response(
        self, mics: Floats, mouth: Floats, facing: float, pitch: float, seed: int
    ) -> Floats:
        """Impulse responses (mics, samples) from talker number `seed`, who faces this way."""
        if seed not in self._talkers:
            self._talkers[seed] = self._talker(mics)
        narrowness, treble, tail = self._talkers[seed]
        aim, flipped = direction(facing, pitch), CELLS % 2 == 1
        inside = np.clip(mouth - self._low, 0.1, self._size - 0.1)
        images = self._low + CELLS * self._size + np.where(flipped, self._size - inside, inside)
        rays = mics[:, None] - np.vstack([images + self._jitter, self._clutter])
        paths = np.linalg.norm(rays, axis=-1)
        ahead = np.zeros(paths.shape)
        ahead[:, : len(CELLS)] = (rays[:, : len(CELLS)] * np.where(flipped, -aim, aim)).sum(-1)
        ahead /= paths
        paths[:, len(CELLS) :] += np.linalg.norm(self._clutter - mouth, axis=1)
        gains = np.append(self._damping, self._scatter) / paths

        whole, part = np.divmod((paths * RATE / SOUND_SPEED * FRACTIONS).astype(int), FRACTIONS)
        mic, ray = np.nonzero(whole < EARLY_SAMPLES - len(TAPS))
        places = (mic * EARLY_SAMPLES + whole[mic, ray])[:, None] + TAPS - TAPS[0]
        pulses = gains[mic, ray, None] * PULSES[part[mic, ray]]
        round_about, backwards = (
            fft.rfft(
                np.bincount(places.ravel(), weights.ravel(), len(mics) * EARLY_SAMPLES)
                .reshape(len(mics), -1)
                .astype(np.float32)
            )
            for weights in (pulses, pulses * (1 - ahead[mic, ray, None]))
        )
        response = tail.copy()
        loss = narrowness[0] + treble * narrowness[1]
        response[:, :EARLY_SAMPLES] += fft.irfft(round_about - loss * backwards)
        return response

    def _talker(self, mics: Floats) -> tuple[Floats, Floats, Floats]:
        """How much less they radiate backwards, where that starts, and their late echoes."""
        rng = self._rng
        narrowness = rng.uniform([0.03, 0.1], [0.2, 0.27])
        treble = 1 / (1 + (rng.uniform(800, 2500) / (HERTZ + 1)) ** 2)
        times = np.arange(max(round(0.7 * self._t60 * RATE), EARLY_SAMPLES)) / RATE
        noise = from_all_around(rng.standard_normal((len(mics), len(times)), np.float32), mics)
        decay = 10 ** (-3 * times / self._t60)
        # Sabine's reverberant energy, of which the images already carry the start.
        area = 0.161 * self._size.prod() / self._t60
        energy = 16 * np.pi / area * rng.uniform(0.25, 0.8) * self._liveness**2
        tail = noise * decay * np.sqrt(energy / (decay**2).sum())
        tail *= np.clip((times - 0.012) / rng.uniform(0.01, 0.05), 0, 1)
        dullness = 1 + (np.fft.rfftfreq(len(times), 1 / RATE) / rng.uniform(3000, 12_000)) ** 2
        tail = fft.irfft(fft.rfft(tail) / np.sqrt(dullness), len(times))
        return narrowness, treble, tail.astype(np.float32)
