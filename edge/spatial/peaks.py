"""Peaks of spectra over azimuth."""

import numpy as np

from edge.units import Floats, Ints


def highest_peaks(spectra: Floats, count: int, circular: bool) -> Ints:
    """Indices (rows, count) of each row's highest local maxima, with -1 where it has no more.

    A half circle ends on the array's axis, where the spectrum folds back, so an end can be a peak.
    """
    before, after = (-1, 0) if circular else (1, -2)
    padded = np.concatenate([spectra[:, before, None], spectra, spectra[:, after, None]], axis=1)
    is_peak = (spectra > padded[:, :-2]) & (spectra >= padded[:, 2:])
    heights = np.where(is_peak, spectra, -np.inf)
    rows = np.arange(len(spectra))
    peaks = np.empty((len(spectra), count), int)
    for n in range(count):
        best = heights.argmax(1)
        peaks[:, n] = np.where(heights[rows, best] > -np.inf, best, -1)
        heights[rows, best] = -np.inf
    return peaks
