"""What one tick's sound says of each place that is listened to, band by band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.fusion.network.aim import Aim
from edge.roster import Participant, Slot
from edge.spatial.cells import HERTZ, Beams, Cells, Whitening
from edge.spatial.geometry import aperture, azimuth_of, direction
from edge.spatial.subspace import signal_subspace
from edge.units import STEP_HOPS, TICK_HOPS, TICK_STEPS, Floats

BAND_EDGES_HERTZ = (440, 750, 1190, 1810, 2690, 3880, 5310)
BANDS = len(BAND_EDGES_HERTZ) + 1
_MEMBERS = np.eye(BANDS, dtype=np.float32)[np.searchsorted(BAND_EDGES_HERTZ, HERTZ)]
# Sums a step's cells (STEP_HOPS * bins) by band.
BY_BAND = np.tile(_MEMBERS, (STEP_HOPS, 1))
BAND_CELLS = BY_BAND.sum(0)
# Each place is also listened to a little to either side, and from where a neighbour would stand.
PROBES = 4
FAR_METRES = 3.4
# A beam is aimed again once its place has moved this far for each degree of its width.
RESTEER_METRES_A_DEGREE = 0.005
NOISE_ODDS = 6.0
# Harmonics are sought up to 2.2 kHz, for these pitches.
VOICED_BINS = 64
PITCHES = np.geomspace(85, 320, 48)
COMBS = np.cos(2 * np.pi * HERTZ[:VOICED_BINS, None] / PITCHES).astype(np.float32)
COMBS -= COMBS.mean(0)


@dataclass(frozen=True)
class Hearing:
    """Each is (people, steps, bands), unless it says otherwise."""

    # Steered coherence, from 0 by chance to 1: of all cells, of salient ones, and of onsets.
    coherence: Floats  # (3, people, steps, bands)
    # The share of salient cells, and of onsets, that they win from the others and from noise.
    won: Floats  # (2, people, steps, bands)
    beam: Floats  # the log of the power from their place, over the noise floor
    probes: Floats  # (PROBES - 1, people, steps, bands): salient coherence, less their own
    music: Floats  # (people, 1, bands), for the block that ends the tick
    harmonics: Floats  # (people, steps, PITCHES)
    loudness: Floats  # (people,): the log of the energy that they win
    odds: Floats  # (frames, bins): everyone's likelihoods together


class Ears:
    def __init__(self, whitening: Whitening) -> None:
        self._whitening = whitening
        self._centre = whitening.mics.mean(0)
        aside = float(np.clip(1.5 / aperture(whitening.mics), 2.5, 12))
        self._turns = np.array([0, -aside, aside, 0])
        self._beams: dict[Slot, tuple[list[float], Beams]] = {}
        self._slack = RESTEER_METRES_A_DEGREE * (aside + 1.5)

    def hear(self, cells: Cells, people: Sequence[Participant], aim: Aim) -> Hearing:
        beams = self._steer(people, aim)
        shape = len(people), PROBES, -1, len(HERTZ)
        # MUSIC's leading eigenvectors are scanned along with the frames.
        basis = signal_subspace(cells.vectors.transpose(1, 2, 0).copy(), 1, TICK_HOPS).basis
        vectors = np.concatenate([cells.vectors[..., -TICK_HOPS:], basis[:, 0].swapaxes(1, 2)], 2)
        scanned = beams.coherence(vectors).reshape(shape)
        chance = beams.chance.reshape(shape)
        coherence = scanned[:, :, :TICK_HOPS]
        contrast = (coherence - chance) * (1 / (1.03 - chance))
        own, own_chance = coherence[:, 0], chance[:, 0]

        odds = np.exp(self._whitening.log_likelihood(own, own_chance))
        shares = odds / ((total := odds.sum(0)) + NOISE_ODDS)
        weights = np.stack([np.ones_like(cells.onset), cells.salience, cells.onset])
        norms = by_band(weights) + 1
        means = by_band(contrast[:, 0] * weights[:, None]) / norms[:, None]
        won = shares * weights[1:, None]
        music = np.log((1.02 - own_chance) / (1.02 - scanned[:, 0, TICK_HOPS:]))
        voiced = won[0, ..., :VOICED_BINS] @ COMBS
        return Hearing(
            coherence=means,
            won=by_band(won) / BAND_CELLS,
            beam=np.log(by_band(own * (cells.over_floor / own_chance)) / BAND_CELLS + 0.01),
            probes=(by_band(contrast[:, 1:] * cells.salience) / norms[1]).swapaxes(0, 1) - means[1],
            music=music @ (_MEMBERS / _MEMBERS.sum(0)),
            harmonics=voiced[:, ::2] + voiced[:, 1::2],
            loudness=np.log(shares.reshape(len(people), -1) @ cells.energy.ravel() + 1e-14),
            odds=total,
        )

    def _steer(self, people: Sequence[Participant], aim: Aim) -> Beams:
        rays = np.array([each.position for each in people]) - self._centre
        azimuths = azimuth_of(rays) + [aim.turn(each) for each in people]
        reaches = np.hypot(rays[:, :1], rays[:, 1:2]).repeat(PROBES, axis=1)
        reaches[:, -1] = FAR_METRES
        points = self._centre + reaches[..., None] * direction(azimuths[:, None] + self._turns)
        points[..., 2] += rays[:, 2:]
        kept, places = self._beams, points[:, 0].tolist()
        moved = [
            n
            for n, each in enumerate(people)
            if each.slot not in kept or math.dist(kept[each.slot][0], places[n]) > self._slack
        ]
        if moved:
            beams = self._whitening.steer(points[moved].reshape(-1, 3))
            for k, n in enumerate(moved):
                kept[people[n].slot] = places[n], beams[k * PROBES : (k + 1) * PROBES]
        self._beams = {each.slot: kept[each.slot] for each in people}
        return Beams.join([beams for _, beams in self._beams.values()])


def by_band(cells: Floats) -> Floats:
    """Sums (..., steps, bands) of (..., frames, bins)."""
    sums = cells.reshape(-1, len(BY_BAND)) @ BY_BAND
    return sums.reshape(*cells.shape[:-2], TICK_STEPS, BANDS)


def room_levels(cells: Cells) -> Floats:
    """What everyone shares (steps, 3 * bands): level over the floor, salience and onsets."""
    level, *rest = by_band(np.stack([cells.over_floor, cells.salience, cells.onset])) / BAND_CELLS
    return np.concatenate([np.log(level + 0.01), *np.sqrt(rest)], axis=1)
