"""What one tick's sound says of each place that is listened to, band by band."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.fusion.network.aim import Aim
from edge.roster import Participant, Slot
from edge.spatial.cells import HERTZ, Beams, Cells, Whitening
from edge.spatial.geometry import aperture, azimuth_of, direction
from edge.spatial.subspace import strongest_source
from edge.units import BLOCK_FRAMES, STEP_HOPS, TICK_HOPS, TICK_STEPS, Floats, Point

BAND_EDGES_HERTZ = (440, 750, 1190, 1810, 2690, 3880, 5310)
BANDS = len(BAND_EDGES_HERTZ) + 1
_MEMBERS = np.eye(BANDS, dtype=np.float32)[np.searchsorted(BAND_EDGES_HERTZ, HERTZ)]
# Sums a step's cells (STEP_HOPS * bins) by band.
BY_BAND = np.tile(_MEMBERS, (STEP_HOPS, 1))
BAND_CELLS, BAND_MEANS = BY_BAND.sum(0), _MEMBERS / _MEMBERS.sum(0)
EVERY_CELL = np.ones((TICK_HOPS, len(HERTZ)), np.float32)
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
    shares: Floats  # (2, people): the mean of that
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
        self._beams: dict[Slot, tuple[Point, Beams]] = {}
        self._joined: Beams
        self._slack = RESTEER_METRES_A_DEGREE * (aside + 1.5)

    def hear(self, cells: Cells, people: Sequence[Participant], aim: Aim) -> Hearing:
        beams = self._steer(people, aim)
        shape = len(people), PROBES, -1, len(HERTZ)
        # MUSIC's leading eigenvectors are scanned along with the frames.
        source = strongest_source(cells.vectors[..., -BLOCK_FRAMES:])
        vectors = np.concatenate([cells.vectors[..., -TICK_HOPS:], source], 2)
        scanned = beams.coherence(vectors).reshape(shape)
        chance = beams.chance.reshape(shape)
        coherence = scanned[:, :, :TICK_HOPS]
        contrast = coherence - chance
        contrast *= 1 / (1.03 - chance)
        own, own_chance = coherence[:, 0], chance[:, 0]

        odds = self._whitening.odds(own, own_chance)
        shares = odds / ((total := odds.sum(0)) + NOISE_ODDS)
        weights = np.array([EVERY_CELL, cells.salience, cells.onset])
        norms = by_band(weights) + 1
        means = by_band(contrast[:, 0] * weights[:, None]) / norms[:, None]
        won = shares * weights[1:, None]
        music = np.log((1.02 - own_chance) / (1.02 - scanned[:, 0, TICK_HOPS:]))
        voiced = won[0, ..., :VOICED_BINS] @ COMBS
        return Hearing(
            coherence=means,
            won=(banded := by_band(won) / BAND_CELLS),
            shares=banded.sum((2, 3)) / (TICK_STEPS * BANDS),
            beam=np.log(by_band(own * (cells.over_floor / own_chance)) / BAND_CELLS + 0.01),
            probes=(by_band(contrast[:, 1:] * cells.salience) / norms[1]).swapaxes(0, 1) - means[1],
            music=music @ BAND_MEANS,
            harmonics=voiced[:, ::2] + voiced[:, 1::2],
            loudness=np.log(shares.reshape(len(people), -1) @ cells.energy.ravel() + 1e-14),
            odds=total,
        )

    def _steer(self, people: Sequence[Participant], aim: Aim) -> Beams:
        kept, moved = self._beams, {}
        for each in people:
            x, y, z = (each.position - self._centre).tolist()
            level = complex(x, y) * cmath.rect(1, math.radians(aim.turn(each)))
            ray = level.real, level.imag, z
            if each.slot not in kept or math.dist(kept[each.slot][0], ray) > self._slack:
                moved[each.slot] = ray
        if moved:
            beams = self._whitening.steer(self._probes(np.array([*moved.values()])))
            for n, (slot, ray) in enumerate(moved.items()):
                kept[slot] = ray, beams[n * PROBES : (n + 1) * PROBES]
        if moved or [*kept] != [each.slot for each in people]:
            self._beams = {each.slot: kept[each.slot] for each in people}
            self._joined = Beams.join([beams for _, beams in self._beams.values()])
        return self._joined

    def _probes(self, rays: Floats) -> Floats:
        """The points (rays * PROBES, 3) that are listened to for these rays from the array."""
        reaches = np.hypot(rays[:, :1], rays[:, 1:2]).repeat(PROBES, axis=1)
        reaches[:, -1] = FAR_METRES
        points = reaches[..., None] * direction(azimuth_of(rays)[:, None] + self._turns)
        points[..., 2] = rays[:, 2:]
        return np.asarray(self._centre + points.reshape(-1, 3))


def by_band(cells: Floats) -> Floats:
    """Sums (..., steps, bands) of (..., frames, bins)."""
    sums = cells.reshape(-1, len(BY_BAND)) @ BY_BAND
    return sums.reshape(*cells.shape[:-2], TICK_STEPS, BANDS)


def room_levels(cells: Cells) -> Floats:
    """What everyone shares (steps, 3 * bands): level over the floor, salience and onsets."""
    level, *rest = by_band(np.array([cells.over_floor, cells.salience, cells.onset])) / BAND_CELLS
    return np.concatenate([np.log(level + 0.01), *np.sqrt(rest)], axis=1)
