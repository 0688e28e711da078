"""Where rendered people stand, how their heads move, and what a camera makes of that."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from edge.config import Poster
from edge.lab.scripts import Script
from edge.spatial.geometry import azimuth_of, direction, turn_between
from edge.units import Floats
from edge.vision.heads import Head

POSE_RATE = 10
PERSONAL_SPACE_METRES = 0.55
LEAST_SEPARATION_DEGREES = 14
# What a meeting looks at together becomes the poster.
SHARED_OBJECTS = ("poster", "slide-screen", "whiteboard", "table")


@dataclass(frozen=True)
class Staging:
    """True head poses at POSE_RATE, with people in the script's order."""

    positions: Floats  # (people, poses, 3)
    facing: Floats  # (people, poses), unwrapped
    pitch: Floats  # (people, poses)


def wander(shape: tuple[int, int], seconds: float, rng: np.random.Generator) -> Floats:
    """Noise of unit variance that changes over about `seconds` along its last axis."""
    width = seconds * POSE_RATE
    smooth = gaussian_filter1d(rng.standard_normal(shape), width, mode="wrap")
    return np.asarray(smooth * np.sqrt(2 * np.sqrt(np.pi) * width))


def stage(script: Script, poster: Poster, rng: np.random.Generator) -> Staging:
    count, poses = len(script.people), int(script.seconds * POSE_RATE) + 1
    sway = [rng.uniform(0.02, 0.12, (count, 1)) * wander((count, poses), 4, rng) for _ in "xy"]
    bob = 0.012 * wander((count, poses), 1, rng)
    positions = _places(count, poster, rng)[:, None] + np.stack([*sway, bob], -1)

    facing, pitch = np.empty((2, count, poses))
    for n in range(count):
        to_poster = np.array(poster.centre) - positions[n]
        gaze = _gaze(script, n, positions, poster, rng)
        # The eyes do part of every turn, so the head stays nearer to where the body points.
        body = azimuth_of(to_poster)
        if n == 0:
            to_room = azimuth_of(np.array([0, 1.6, 0]) - positions[n])
            body = body + rng.uniform(0.4, 0.8) * turn_between(body, to_room)
        share = rng.uniform(0.6, 0.95)
        turn = share * turn_between(body, azimuth_of(gaze))
        lift = share * np.degrees(np.arcsin(gaze[:, 2] / np.linalg.norm(gaze, axis=1)))
        facing[n] = np.unwrap(body, period=360) + gaussian_filter1d(turn, 0.15 * POSE_RATE)
        pitch[n] = gaussian_filter1d(lift, 0.15 * POSE_RATE)
    return Staging(positions, facing + 3 * wander((count, poses), 0.6, rng), pitch)


def _places(count: int, poster: Poster, rng: np.random.Generator) -> Floats:
    """The presenter beside the poster, and visitors in front with a clear view of it."""
    side = rng.choice([-1, 1])
    places = [np.array([side * (poster.width / 2 + rng.uniform(0, 0.7)), rng.uniform(0.3, 0.9)])]
    crowding = 1.0
    while len(places) < count:
        place = rng.uniform(0.9, 2.3) * direction(rng.uniform(48, 132))[:2]
        others = np.array(places)
        apart = np.abs(turn_between(azimuth_of(others), azimuth_of(place))).min()
        gap = np.linalg.norm(others - place, axis=1).min()
        if min(apart / LEAST_SEPARATION_DEGREES, gap / PERSONAL_SPACE_METRES) > crowding:
            places.append(place)
        crowding *= 0.998
    heights = np.where(rng.random(count) < 0.08, 1.2, rng.normal(1.6, 0.1, count))
    return np.column_stack([places, heights])


def _gaze(
    script: Script, n: int, positions: Floats, poster: Poster, rng: np.random.Generator
) -> Floats:
    """Vectors (poses, 3) from person n to what the labels say they look at."""
    own = positions[n]
    gaze: Floats = np.array(poster.centre) - own
    for start, end, person, target in script.looks:
        if person != script.people[n] or target == person:
            continue
        poses = slice(round(start * POSE_RATE), round(end * POSE_RATE))
        if target in script.people:
            gaze[poses] = positions[script.people.index(target), poses] - own[poses]
        elif target in SHARED_OBJECTS:
            spot = rng.uniform(-0.45, 0.45, 3) * [poster.width, 0, poster.height]
            gaze[poses] += spot
        else:
            gaze[poses] = direction(azimuth_of(gaze[poses]) + rng.normal(0, 45), rng.normal(-8, 12))
    return gaze


def sightings(
    staging: Staging, names: list[str], view_degrees: float, rng: np.random.Generator
) -> list[Head]:
    """A camera at the board: a small error in its mount, jitter, and people lost for moments."""
    count, poses = staging.facing.shape
    bearing = azimuth_of(staging.positions)
    mount_error = rng.normal(0, 1.5)
    reach = np.linalg.norm(staging.positions[..., :2], axis=-1) * rng.normal(1, 0.015)
    positions = reach[..., None] * direction(bearing + mount_error)
    positions[..., 2] = staging.positions[..., 2] + rng.normal(0, 0.02)
    positions += rng.normal(0, rng.uniform(0.005, 0.02), positions.shape)

    turned_away = np.abs(turn_between(bearing + 180, staging.facing))
    spread = rng.uniform(4, 8) + turned_away / 12
    facing = staging.facing + mount_error + spread * wander((count, poses), 0.15, rng)
    pitch = staging.pitch + rng.uniform(4, 9) * wander((count, poses), 0.3, rng)
    seen = (turned_away < rng.uniform(100, 130)) & (np.abs(bearing - 90) < view_degrees / 2)
    seen &= wander((count, poses), 0.5, rng) < rng.uniform(1.3, 2.5)
    return [
        Head(t / POSE_RATE, names[n], x, y, z, facing[n, t] % 360, pitch[n, t])
        for t, n in np.argwhere(seen.T).tolist()
        for x, y, z in [positions[n, t].tolist()]
    ]
