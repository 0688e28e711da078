"""Each cell of time and frequency as a direction: a unit vector, after whitening a diffuse field.

A crowd and a room's late echoes come from all around. Whitened, they point nowhere in particular,
and a small array can tell directions apart at far lower frequencies.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from edge.spatial.geometry import diffuse_coherence, steering
from edge.spatial.stft import hertz
from edge.units import BLOCK_FRAMES, TICK_HOPS, TICK_SECONDS, Complexes, Floats

# 224 bins from 188 Hz to 7.2 kHz.
BINS = slice(6, 230)
HERTZ = hertz(BINS)
# No more is asked of the microphones' matching than this share of power allows.
LOADING = 0.025
GAIN_MEMORY_TICKS = round(10 / TICK_SECONDS)
FLOOR_TICKS = round(4 / TICK_SECONDS)
# In nepers of power: where a cell starts to count as over the floor, and where it counts fully.
SALIENT_FROM, SALIENT_SPAN, ONSET_SPAN = 0.8, 1.5, 1.5
# The share of a talker's cell that is taken to come straight from them.
DIRECT_SHARE = np.float32(0.9)
QUIETEST = np.float32(1e-14)
# Digital silence stands for noise at this share of the power around it. Once it has lasted, it is
# a noise gate's and sets the floor. Less of it is a dropout, after which noise is still noise.
SILENT_SHARE, GATED_TICKS = np.float32(3e-4), 6
MOST_OVER_FLOOR = 1e6
# Speech never stays within so many nepers for so long.
STEADY_SPAN, STEADY_TICKS, STALE_UNDER = 0.15, 5, 2.0
SMOOTHING = np.array([0.3, 0.4, 0.3], np.float32)


@dataclass(frozen=True)
class Cells:
    """One tick. All but `vectors` are (frames, bins)."""

    vectors: Complexes  # (bins, mics, frames), with the last tick's end first for MUSIC's blocks
    energy: Floats
    over_floor: Floats  # the energy, as a multiple of the noise floor
    salience: Floats  # how far it stands out from the floor, from 0 to 2
    onset: Floats  # how far it has just risen, from 0 to 1: the direct sound, before its echoes


@dataclass(frozen=True)
class Beams:
    """Whitened unit steering vectors."""

    table: Floats  # (points, bins, 2 * mics): the real parts, then the imaginary ones
    chance: Floats  # (points, bins): the coherence that a diffuse field gives on average

    @classmethod
    def join(cls, parts: list["Beams"]) -> "Beams":
        tables, chances = [each.table for each in parts], [each.chance for each in parts]
        return cls(np.concatenate(tables), np.concatenate(chances))

    def __getitem__(self, points: slice) -> "Beams":
        return Beams(self.table[points], self.chance[points])

    def coherence(self, vectors: Complexes) -> Floats:
        """|t^H z|^2 (points, frames, bins) with unit `vectors` (bins, mics, frames)."""
        # A real product is quicker. Each frame's two columns give its real and imaginary parts.
        columns = np.concatenate([vectors, vectors * np.complex64(-1j)], axis=1).view(np.float32)
        sizes = np.abs((self.table.swapaxes(0, 1) @ columns).view(np.complex64))
        sizes *= sizes
        return sizes.reshape(len(sizes), -1).T.copy().reshape(*sizes.shape[1:], -1)


class Whitening:
    def __init__(self, mics: Floats) -> None:
        self.mics = mics
        values, axes = np.linalg.eigh(diffuse_coherence(mics, HERTZ))
        values = values.clip(min=0)
        self._matrix = (axes / np.sqrt(values + LOADING)[:, None]).swapaxes(1, 2).astype("f4", "C")
        kept = (values + LOADING / 4) / (values + LOADING)
        # In how many dimensions noise really varies. At long wavelengths, it is few.
        self.dimensions: Floats = kept.sum(1).astype(np.float32)
        self._noise_shares = (kept / self.dimensions[:, None]).astype(np.float32)
        self._powers = np.zeros(len(mics), np.float32)
        self._recent = np.full((FLOOR_TICKS, len(HERTZ)), np.inf, np.float32)
        self._levels: deque[float] = deque(maxlen=STEADY_TICKS)
        self._ticks = self._floors = self._silent_ticks = 0
        shape = len(mics), BLOCK_FRAMES - 1 + TICK_HOPS, 2 * len(HERTZ)
        unrelated = np.random.default_rng(0).standard_normal(shape, np.float32).view(np.complex64)
        self._dither = unrelated * np.sqrt(SILENT_SHARE / 2)

    def cells(self, spectra: Complexes) -> Cells | None:
        """From (mics, frames, bins). Nothing, if the whole tick is digital silence."""
        power = spectra.real**2 + spectra.imag**2
        total = power.sum(0)
        silent = total.max(1) < QUIETEST
        if silent[-TICK_HOPS:].all():
            self._silent_ticks += 1
            return None
        if silent.any():
            spectra = spectra + self._dither * silent[:, None] * np.sqrt(power.mean((0, 1)))
        # Over many cells all microphones get the same power, so what differs is their gain.
        self._ticks += 1
        shares = power.reshape(len(power), -1) @ (1 / (total + QUIETEST)).ravel()
        self._powers += (shares - self._powers) / min(self._ticks, GAIN_MEMORY_TICKS)
        gains = np.sqrt(self._powers.mean() / (self._powers + 1e-3))
        levelled = np.multiply(spectra.transpose(2, 0, 1), gains[:, None], order="C")

        parts = self._matrix @ levelled.view(np.float32)
        squares = np.einsum("fmt,fmt->ft", parts, parts)
        energy = squares[:, ::2] + squares[:, 1::2] + QUIETEST
        parts *= (energy**-0.5).repeat(2, axis=1)[:, None]
        energy = np.ascontiguousarray(energy.T)
        self._follow_floor(energy[-TICK_HOPS:], bool(silent[-TICK_HOPS:].any()))
        return self._weigh(parts.view(np.complex64), energy)

    def steer(self, points: Floats, bins: slice = slice(None)) -> Beams:
        plain = steering(self.mics, points, HERTZ[bins])
        white = (self._matrix[bins] @ plain.view(np.float32)).view(np.complex64)
        power = white.real**2 + white.imag**2
        sums = np.stack([np.ones_like(self._noise_shares[bins]), self._noise_shares[bins]], 1)
        length, noise = (sums @ power).transpose(1, 2, 0)
        table = np.concatenate([white.real, white.imag], 1).transpose(2, 0, 1)
        return Beams(np.multiply(table, length[..., None] ** -0.5, order="C"), noise / length)

    def odds(self, coherence: Floats, chance: Floats, bins: slice = slice(None)) -> Floats:
        """For a talker there against noise alone, under a complex angular Gaussian."""
        odds: Floats = 1 / DIRECT_SHARE - coherence
        np.divide(1 / DIRECT_SHARE - chance, odds, out=odds)
        np.log(odds, out=odds)
        odds *= self.dimensions[bins] + 1
        return np.exp(odds, out=odds)

    def _follow_floor(self, energy: Floats, has_silence: bool) -> None:
        level = np.convolve(energy.max(0) if has_silence else energy.mean(0), SMOOTHING, "same")
        gated, self._silent_ticks = self._silent_ticks >= GATED_TICKS, 0
        self._recent[self._floors % FLOOR_TICKS] = level * (SILENT_SHARE if gated else 1)
        # The edge of a dropout is no measure of the noise, so the next tick replaces it.
        self._floors += gated or not has_silence
        # A sound that holds its level far over the floor is a machine, and the new floor.
        self._levels.append(float(np.log(level).mean()))
        if (
            len(self._levels) == STEADY_TICKS
            and max(self._levels) - min(self._levels) < STEADY_SPAN
        ):
            stale = np.log(self._recent).mean(1) < self._levels[-1] - STALE_UNDER
            self._recent[stale] = level

    def _weigh(self, vectors: Complexes, energy: Floats) -> Cells:
        now = energy[-TICK_HOPS:]
        over_floor = np.minimum(now / self._recent.min(0), MOST_OVER_FLOOR)
        salience = ((np.log(over_floor) - SALIENT_FROM) / SALIENT_SPAN).clip(0, 2)
        # The frame just before overlaps this one, so it is left out of the comparison.
        past = np.maximum.reduce([energy[n : n + TICK_HOPS] for n in range(BLOCK_FRAMES - 2)])
        onset = (np.log(now / past) / ONSET_SPAN).clip(0, 1) * np.minimum(salience, 1)
        return Cells(vectors, now, over_floor, salience, onset)
