"""The MUSIC spectrum: Eq. 1 of the gaze paper.

With a unit steering vector t, the energy in the noise subspace is one less the energy in the signal
subspace, so P(t) = 1 / (1 - sum_i |t^H e_i|^2) over only the N leading eigenvectors.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.spatial.geometry import FAR_METRES, aperture, direction, scan_azimuths, steering
from edge.spatial.subspace import Subspace
from edge.units import SOUND_SPEED, Floats

# Single precision cannot resolve a smaller denominator, and no real array reaches it.
DENOMINATOR_FLOOR = np.float32(1e-5)
# Bins are scanned in groups whose results stay in the processor's cache.
GROUP_VALUES = 200_000
CIRCLE_BAND_BINS = 24


@dataclass(frozen=True)
class _Band:
    """Steering for neighbouring bins, at the scan's points or at samples that interpolate them."""

    first_bin: int
    table: Floats  # (bins, 2, 2 * mics, samples)
    interpolation: Floats | None = None  # (samples, points)


class Scan:
    """Evaluates Eq. 1 at fixed points."""

    def __init__(self, bands: list[_Band], size: int) -> None:
        self._bands = bands
        self._size = size

    @classmethod
    def at(cls, mics: Floats, hertz: Floats, points: Floats) -> "Scan":
        """A scan of `points` (points, 3), steered with their true distances to the microphones."""
        return Scan([_Band(0, _table(mics, points, hertz))], len(points))

    def denominators(self, subspace: Subspace) -> Iterator[Floats]:
        """1 / P for a group of bins at a time, each (bins, blocks, points)."""
        bins, sources, blocks, mics = subspace.basis.shape
        basis = subspace.basis.view(np.float32).reshape(bins, 1, sources * blocks, 2 * mics)
        for band in self._bands:
            width = max(self._size, 2 * sources * band.table.shape[-1])
            group = max(GROUP_VALUES // (blocks * width), 1)
            for first in range(0, len(band.table), group):
                table = band.table[first : first + group]
                chosen = slice(band.first_bin + first, band.first_bin + first + len(table))
                parts = (basis[chosen] @ table).reshape(len(table), 2 * sources, -1)
                rest = np.einsum("fkn,fkn->fn", parts, parts).reshape(len(table) * blocks, -1)
                np.subtract(1 + DENOMINATOR_FLOOR, rest, out=rest)
                if band.interpolation is not None:
                    rest = rest @ band.interpolation
                yield rest.reshape(len(table), blocks, -1)

    def spectrum(self, subspace: Subspace) -> Floats:
        """The normalised spectrum (blocks, points), with every bin counting the same."""
        total = sum(sum_over_bins(rest) for rest in self.denominators(subspace))
        return np.asarray(total / len(subspace.basis))[:, 0]


def sum_over_bins(denominators: Floats, weights: Floats | None = None) -> Floats:
    """Add up each bin's P over its largest value, so that no bin outshouts the rest.

    `denominators` (bins, blocks, points) is overwritten. With `weights` (blocks, sums, bins) there
    are several weighted sums. The result is (blocks, sums, points).
    """
    bins, blocks, points = denominators.shape
    # An argmin and a gather are twice as quick as `min`, and a division as `reciprocal`.
    rows = denominators.reshape(-1, points)
    least = rows[np.arange(len(rows)), rows.argmin(1)].reshape(bins, blocks).T[:, None]
    np.divide(np.float32(1), denominators, out=denominators)
    scales = least if weights is None else least * weights
    return np.asarray(scales @ denominators.transpose(1, 0, 2))


class CircleScan(Scan):
    """Every whole degree of azimuth, on a level circle `height` above the array's centre."""

    def __init__(
        self, mics: Floats, hertz: Floats, radius: float = FAR_METRES, height: float = 0.0
    ) -> None:
        self.azimuths = scan_azimuths(mics)
        self.circular = len(self.azimuths) == 360
        centre = mics.mean(0) + np.array([0, 0, height])
        size, bands = len(self.azimuths), []
        for first in range(0, len(hertz), CIRCLE_BAND_BINS):
            band = hertz[first : first + CIRCLE_BAND_BINS]
            # The denominator has no harmonics in azimuth far above the aperture in radians of
            # phase, so at long wavelengths a few samples around the circle give all the others.
            phase = 2 * np.pi * band[-1] * aperture(mics) / SOUND_SPEED
            count = 2 * int(phase + 4.5 * np.cbrt(phase) + 2) + 1
            products_per_sample = 8 * len(mics) + 24
            sampled, interpolation = self.azimuths, None
            # With the circle close to a microphone, the wavefront's curve adds higher harmonics.
            if radius > 2 * aperture(mics) and (
                count * (products_per_sample + size) < size * products_per_sample
            ):
                sampled = np.arange(count) * 360 / count
                interpolation = _dirichlet(np.radians(self.azimuths - sampled[:, None]), count)
            table = _table(mics, centre + radius * direction(sampled), band)
            bands.append(_Band(first, table, interpolation))
        super().__init__(bands, size)


def _table(mics: Floats, points: Floats, hertz: Floats) -> Floats:
    """t^H e as a real product.

    Rows alternate between e's real and imaginary parts, as they lie in memory. The second axis
    gives the real and the imaginary part of the result.
    """
    vectors = steering(mics, points, hertz)
    table = np.empty((len(hertz), 2, len(mics), 2, len(points)), np.float32)
    table[:, 0, :, 0] = table[:, 1, :, 1] = vectors.real
    table[:, 0, :, 1], table[:, 1, :, 0] = vectors.imag, -vectors.imag
    return table.reshape(len(hertz), 2, 2 * len(mics), len(points))


def _dirichlet(gaps: Floats, count: int) -> Floats:
    """The kernel that rebuilds a band-limited periodic function from `count` (odd) samples."""
    half_turns = ((gaps + np.pi) % (2 * np.pi) - np.pi) / (2 * np.pi)
    return (np.sinc(count * half_turns) / np.sinc(half_turns)).astype(np.float32)
