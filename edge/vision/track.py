"""One head as the cameras follow it, and how well a sighting fits it.

Costs are negative log-likelihoods, so they add.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edge.spatial.geometry import azimuth_of, elevation_of
from edge.units import Floats
from edge.vision.filters import Angle, Place
from edge.vision.heads import facing_spread

# Another camera takes over a track's position once its own has missed this long.
HANDOVER_SECONDS = 0.35
# One measured position's error: across the ray, and along it by depth and by face size.
ACROSS_METRES = 0.008
DEPTH_SHARE_PER_METRE, SIZE_SHARE = 0.005, 0.04
# Faces differ in size, and two cameras are never placed exactly.
SIZE_BIAS_SHARE, BETWEEN_CAMERAS_METRES = 0.06, 0.18
# How far a head strays from where it is expected: at once, for each second unseen, and at most.
STRAY_METRES = np.array([[0.1, 0.1, 0.06], [0.35, 0.35, 0.05], [0.7, 0.7, 0.07]])
# For hair, face and chest: how one person's CIELAB varies, which is three times what it does in
# Pointing'04's even light; the most that a difference costs; and what agreement is worth.
COLOUR_SPREADS = np.array([[9, 3, 3], [18, 3.5, 3.5], [14, 6, 6]])
COLOUR_CAPS, COLOUR_REWARDS = np.array([4, 3, 7.5]), np.array([1, 0.5, 1.5])
COLOUR_MEMORY = 8
UNKNOWN_COLOURS = np.full((3, 3), np.nan)


@dataclass(frozen=True)
class Seen:
    """A sighting in the board's frame."""

    position: Floats
    ray: Floats  # from the camera
    nose: Floats
    by_depth: bool
    fresh: bool
    colours: Floats  # (parts, 3), with NaN for those out of the picture

    def noise(self, across: float = ACROSS_METRES, size_share: float = SIZE_SHARE) -> Floats:
        share = DEPTH_SHARE_PER_METRE * math.hypot(*self.ray) if self.by_depth else size_share
        return np.asarray(across**2 * np.eye(3) + share**2 * self.ray * self.ray[:, None])

    def bias(self) -> Floats:
        """Its part of the covariance between two ways of seeing one head."""
        return self.noise(BETWEEN_CAMERAS_METRES / 2**0.5, SIZE_BIAS_SHARE)


@dataclass(eq=False)
class Track:
    place: Place
    lead: int  # the camera that gives its position
    anchor: Seen  # that camera's latest word
    first: Seen
    name: str | None = None
    sightings: int = 0
    seen: float = 0.0
    missed: int = 0  # frames since then
    reported: float = -math.inf
    path: deque[tuple[float, Floats]] = field(default_factory=lambda: deque(maxlen=12))
    facing: Angle = field(default_factory=Angle)
    pitch: Angle = field(default_factory=Angle)
    # Cameras disagree about colours, so each keeps its own mean, and how many it is of.
    colours: dict[int, tuple[Floats, int]] = field(default_factory=dict)

    @property
    def pace(self) -> float:
        """Over its last second or so, since a turn of the head is quick too."""
        (start, before), (end, after) = self.path[0], self.path[-1]
        return math.dist(before, after) / max(end - start, 0.1)

    def take(self, camera: int, time: float, seen: Seen) -> None:
        better = seen.by_depth > self.anchor.by_depth
        if camera != self.lead and (better or time - self.place.time > HANDOVER_SECONDS):
            self.place = Place(time, seen.position, seen.noise())
            self.lead, self.first = camera, seen
            self.path.clear()
        elif camera == self.lead and self.sightings:
            self.place.update(time, seen.position, seen.noise())
        if camera == self.lead:
            self.anchor = seen
            self.path.append((time, self.place.position))
        if seen.fresh or camera not in self.colours:
            facing = float(azimuth_of(seen.nose))
            spread = float(facing_spread(facing, azimuth_of(-seen.ray)))
            self.facing.update(time, facing, spread)
            self.pitch.update(time, float(elevation_of(seen.nose)), spread)
            mean, count = self.colours.get(camera, (seen.colours, 0))
            mean = np.where(np.isnan(mean), seen.colours, mean)
            step = np.nan_to_num(seen.colours - mean) / min(count + 1, COLOUR_MEMORY)
            self.colours[camera] = mean + step, count + 1
        self.sightings += 1
        self.seen, self.missed = max(self.seen, time), 0


def distance_costs(
    tracks: Sequence[Track], camera: int, time: float, seen: Sequence[Seen]
) -> Floats:
    """(seen, tracks)"""
    unseen = np.array([[max(time - track.place.time, 0)] for track in tracks])
    strays = np.minimum(STRAY_METRES[0] + STRAY_METRES[1] * unseen, STRAY_METRES[2])
    errors = np.array([[2 * each.noise()] for each in seen]).repeat(len(tracks), axis=1)
    for column, track in enumerate(tracks):
        for row, each in enumerate(seen):
            if (camera, each.by_depth) != (track.lead, track.anchor.by_depth):
                errors[row, column] = each.bias() + track.anchor.bias()
    spreads = errors + strays[..., None] ** 2 * np.eye(3)
    misses = np.array([[e.position] for e in seen]) - [t.place.expected(time) for t in tracks]
    squares = (misses * np.linalg.solve(spreads, misses[..., None])[..., 0]).sum(-1)
    return np.asarray(squares / 2 + np.log(strays[:, 0] / STRAY_METRES[0, 0]))


def colour_costs(tracks: Sequence[Track], camera: int, colours: Sequence[Floats]) -> Floats:
    """(colours, tracks), and below zero where they agree."""
    known = [track.colours.get(camera, (UNKNOWN_COLOURS, 0))[0] for track in tracks]
    misses = (((np.array(colours)[:, None] - known) / COLOUR_SPREADS) ** 2).sum(-1) / 2
    costs = np.minimum(2.5 * np.log1p(misses), COLOUR_CAPS) - COLOUR_REWARDS
    return np.asarray(np.nansum(costs, axis=-1))
