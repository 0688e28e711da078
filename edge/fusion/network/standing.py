"""Where each person stands, and who faces whom. None of it depends on a name or a role."""

from collections.abc import Sequence

import numpy as np

from edge.config import Config
from edge.roster import Participant
from edge.spatial.geometry import (
    aperture,
    azimuth_of,
    ray_span,
    scan_azimuths,
    turn_between,
)
from edge.units import Floats

FACING_SPREAD_DEGREES = 18.0
FARTHEST_METRES = 4.0
NEAR_DEGREES = 25.0


class Standing:
    def __init__(self, config: Config, mics: Floats) -> None:
        self._knows_front = config.knows_front
        self._centre = mics.mean(0)
        self._zone = np.array([config.zone.x, config.zone.y]) - self._centre[:2, None]
        self._things = np.array([config.poster.centre, self._centre])
        self._array = [
            np.log(len(mics)),
            np.log(aperture(mics)),
            len(scan_azimuths(mics)) < 360,
            np.log(np.ptp(mics[:, 1]) + 0.01),
            np.log(np.ptp(mics[:, 2]) + 0.01),
            self._knows_front,
        ]

    def places(self, now: float, people: Sequence[Participant]) -> Floats:
        """(people, 20)"""
        rays = np.array([each.position for each in people]) - self._centre
        reach = np.hypot(rays[:, 0], rays[:, 1]) + 0.01
        towards = rays[:, :2] / reach[:, None]
        # How far the zone goes on in their direction.
        room = ray_span(self._zone, towards)[1].clip(0, FARTHEST_METRES)
        bearings = np.array([each.bearing for each in people])
        placed = np.array([each.placed for each in people])
        nearness = np.exp(-np.abs(turn_between(bearings[:, None], bearings)) / NEAR_DEGREES)
        np.fill_diagonal(nearness, 0)
        aside = np.abs(towards[:, 0])
        front = [aside, towards[:, 1], room, aside - aside[placed].max(initial=0)]
        columns = [
            placed,
            [each.head is not None for each in people],
            np.log1p([now - (each.last_seen or now) for each in people]),
            np.log1p([each.track.peaks if each.track else 0 for each in people]),
            np.log1p([now - each.track.last_peak if each.track else 0 for each in people]),
            np.log(reach),
            np.arctan2(rays[:, 2], reach),
            nearness.max(1),
            (nearness * placed).max(1),
            *np.multiply(front, self._knows_front),
        ]
        shared = np.array([[*self._array, np.log1p(placed.sum())]]).repeat(len(people), 0)
        return np.concatenate([np.array(columns).T.clip(-8, 8), shared], axis=1)

    def gaze(self, people: Sequence[Participant], talking: Floats) -> Floats:
        """(people, 10), and all zero while nobody is seen."""
        seen = np.array([each.head is not None for each in people])
        if not seen.any():
            return np.zeros((len(people), 10))
        positions = np.array([each.position for each in people])
        aims = np.array([each.head[-2:] if each.head else (0, 0) for each in people])
        rays = np.concatenate([positions, self._things]) - positions[:, None]
        misses = turn_between(aims[:, :1], azimuth_of(rays))
        facing = np.exp(-0.5 * (misses / FACING_SPREAD_DEGREES) ** 2) * seen[:, None]
        at = facing[:, : len(people)]
        np.fill_diagonal(at, 0)
        columns = [
            at.sum(0),
            at.sum(0) / np.maximum(seen.sum() - seen, 1),
            talking @ at,
            at.max(1),
            at @ talking,
            (at * at.T).max(1),
            facing[:, -2],
            np.full(len(people), facing[:, -2].sum() / seen.sum()),
            seen * np.cos(np.radians(misses[:, -1])),
            seen * np.sin(np.radians(aims[:, 1])),
        ]
        return np.array(columns).T
