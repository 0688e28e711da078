"""Directions for a whole recording, more exact than any frame's.

Only onsets are kept, since one source dominates each. Each is a one-source MUSIC problem that votes
over azimuth, elevation and, for a wide array, distance. Sources are fitted one at a time as a
mixture, so a bin that one source explains stops voting for its echoes and aliases.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from edge.audio.intake import Intake
from edge.spatial.front import FrontEnd
from edge.spatial.geometry import (
    FAR_METRES,
    aperture,
    direction,
    scan_azimuths,
    spans,
    steering,
    turn_between,
)
from edge.spatial.onsets import Onsets
from edge.spatial.peaks import highest_peaks
from edge.units import Complexes, Floats, Ints

CHUNK_HOPS = 64
LEAST_ONSETS, MAX_ONSETS = 100, 16_000
# No real array fits its steering vectors better than this, and a poor fit says nothing.
BLUR = 0.03
POOR_FIT = 0.53
# The prior weight of each source against chance.
SOURCE_SHARE = 0.5
# How far the best azimuth stands out, in standard errors. Noise from nowhere stays below it.
LEAST_PROMINENCE = 22.0
LEAST_SEPARATION_DEGREES = 8
AZIMUTH_STEP, ELEVATION_STEP = 2, 12
CANDIDATES = 3
BINS_AT_ONCE = 8


@dataclass(frozen=True)
class _Onsets:
    phases: Complexes  # (onsets, mics), of unit length
    bins: Ints
    weights: Floats


def survey_directions(
    front: FrontEnd, blocks: Iterable[Floats], rate: int, sources: int
) -> list[float]:
    """Up to `sources` azimuths, strongest first. `front` covers WIDE_BINS."""
    mics = front.mics
    spectra, bins, weights = _collect_onsets(front, blocks, rate)
    heard = spectra != 0
    working = heard.sum(0) > len(spectra) / 2
    whole = heard[:, working].all(1)
    if working.sum() < 2 or whole.sum() < LEAST_ONSETS:
        return []
    spectra = spectra[whole][:, working]
    phases = spectra / np.abs(spectra) / np.float32(np.sqrt(working.sum()))
    mixture = _Mixture(mics[working], front.hertz, _Onsets(phases, bins[whole], weights[whole]))
    return mixture.fit(sources)


def _collect_onsets(
    front: FrontEnd, blocks: Iterable[Floats], rate: int
) -> tuple[Complexes, Ints, Floats]:
    """An even sample of the onsets, with zeros for microphones that were not working."""
    onsets, rng = Onsets(front), np.random.default_rng(0)
    kept, draws, worst = np.zeros(0, onsets.kind), np.zeros(0), 1.0
    for chunk in Intake(len(front.mics), rate, CHUNK_HOPS).chunks(blocks):
        fresh = onsets.find(chunk)
        drawn = rng.random(len(fresh))
        kept = np.concatenate([kept, fresh[drawn < worst]])
        draws = np.concatenate([draws, drawn[drawn < worst]])
        if len(kept) > MAX_ONSETS:
            worst *= 0.8
            kept, draws = kept[draws < worst], draws[draws < worst]
    return kept["spectrum"], kept["bin"], kept["weight"]


class _Mixture:
    """A place is (azimuth, elevation, nearness), with nearness in 1 / metres."""

    def __init__(self, mics: Floats, hertz: Floats, onsets: _Onsets) -> None:
        self._mics, self._hertz, self._onsets = mics, hertz, onsets
        self._groups = [(n, np.flatnonzero(onsets.bins == n)) for n in np.unique(onsets.bins)]
        degrees = scan_azimuths(mics)
        self._azimuths, self._circular = degrees[::AZIMUTH_STEP], len(degrees) == 360

        extent, _ = spans(mics)
        is_line, is_flat = extent[1] < 0.03 * extent[0], np.ptp(mics[:, 2]) < 0.03 * extent[0]
        elevations = np.arange(0 if is_flat else -60, 61, ELEVATION_STEP)
        width = aperture(mics)
        self._nearest = 1 / max(0.4, 0.6 * width)
        levels = min(int(self._nearest * width**2 / 0.1), 5)
        nearness = np.linspace(0, self._nearest, levels + 2)[:-1]
        self._grid = np.array(
            list(product(self._azimuths, [0] if is_line else elevations, nearness))
        )
        self._steps = np.array(
            [AZIMUTH_STEP, ELEVATION_STEP * (not is_line), self._nearest / (levels + 1)]
        )
        # What each onset's vote would be for a direction picked at random.
        self._chance = np.empty(len(onsets.bins), np.float32)
        for members, votes in self._votes(self._grid):
            self._chance[members] = votes.mean(1) + _vote(np.array(POOR_FIT))

    def fit(self, sources: int) -> list[float]:
        places: list[Floats] = []
        for _ in range(sources):
            if (place := self._next_source(places)) is None:
                break
            places.append(place)
        for n in range(len(places) if len(places) > 1 else 0):
            places[n], _ = self._climb(places[n], self._explained(places[:n] + places[n + 1 :]))
        return [float(place[0] % 360) for place in places]

    def _next_source(self, places: list[Floats]) -> Floats | None:
        explained = self._explained(places)
        gains = self._gains(self._grid, explained).reshape(len(self._azimuths), -1)
        profile = gains.max(1)
        climbed: list[tuple[Floats, float]] = []
        for peak in highest_peaks(profile[None], len(places) + CANDIDATES, self._circular)[0]:
            start = self._grid[peak * gains.shape[1] + gains[peak].argmax()]
            if peak >= 0 and len(climbed) < CANDIDATES and self._is_apart(start, places):
                climbed.append(self._climb(start, explained))
        climbed = [(place, gain) for place, gain in climbed if self._is_apart(place, places)]
        if not climbed:
            return None
        place, gain = max(climbed, key=lambda pair: pair[1])
        typical = np.quantile(profile, 0.25)
        prominence = (gain - typical) * np.sqrt(len(explained) / typical)
        return place if places or prominence >= LEAST_PROMINENCE else None

    @staticmethod
    def _is_apart(place: Floats, others: list[Floats]) -> bool:
        return all(abs(turn_between(place[0], o[0])) >= LEAST_SEPARATION_DEGREES for o in others)

    def _climb(self, place: Floats, explained: Floats) -> tuple[Floats, float]:
        """The best place nearby, by a pattern search with shrinking steps."""
        pattern = np.unique(np.array(list(product((-1, 0, 1), repeat=3))) * self._steps, axis=0)
        scale, gain = 0.7, -np.inf
        for _ in range(30):
            trials = place + scale * pattern
            trials[:, 1:] = trials[:, 1:].clip([-80, 0], [80, self._nearest])
            if not self._circular:
                middle = self._azimuths[len(self._azimuths) // 2]
                trials[:, 0] = middle + turn_between(middle, trials[:, 0]).clip(-90, 90)
            gains = self._gains(trials, explained)
            if gains.max() <= gain + 1e-6:
                scale /= 2
            if scale < 0.05:
                break
            place, gain = trials[gains.argmax()], float(gains.max())
        return place, gain

    def _explained(self, places: list[Floats]) -> Floats:
        """Each onset's likelihood under chance and the sources found so far."""
        total = self._chance.copy()
        if places:
            for members, votes in self._votes(np.array(places)):
                total[members] += SOURCE_SHARE * votes.sum(1)
        return total

    def _gains(self, places: Floats, explained: Floats) -> Floats:
        """The mean rise in log-likelihood from one more source at each of `places`."""
        total = np.zeros(len(places))
        for members, votes in self._votes(places):
            votes *= SOURCE_SHARE / explained[members, None]
            votes += 1
            total += self._onsets.weights[members] @ np.log(votes, out=votes)
        return total / float(self._onsets.weights.sum())

    def _votes(self, places: Floats) -> Iterable[tuple[Ints, Floats]]:
        """For each bin, its onsets and their votes (onsets, places)."""
        reach = 1 / np.maximum(places[:, 2:], 1 / FAR_METRES)
        points = self._mics.mean(0) + reach * direction(places[:, 0], places[:, 1])
        for first in range(0, len(self._groups), BINS_AT_ONCE):
            groups = self._groups[first : first + BINS_AT_ONCE]
            vectors = steering(self._mics, points, self._hertz[[n for n, _ in groups]])
            for (_, members), steered in zip(groups, vectors, strict=True):
                fit = np.abs(self._onsets.phases[members].conj() @ steered)
                yield members, _vote(fit * fit)


def _vote(fit: Floats) -> Floats:
    """The cube of MUSIC's P, for a fit of |t^H x|^2."""
    spectrum: Floats = 1 / (1 + BLUR - fit)
    return spectrum * spectrum * spectrum
