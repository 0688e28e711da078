"""Where rendered people stand, how their heads move, and what a camera makes of that."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from edge.config import Config, Poster
from edge.lab.rendering.scripts import Script
from edge.spatial.geometry import azimuth_of, direction, turn_between
from edge.units import Bools, Floats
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
    present: Bools  # (people, poses)

    @classmethod
    def still(cls, place: Floats, poses: int, rng: np.random.Generator) -> "Staging":
        """One person who is no part of the script, and who sways and turns where they stand."""
        sway = rng.uniform(0, 0.08) * wander((3, poses), 4, rng).T * [1, 1, 0.1]
        facing = rng.uniform(0, 360) + rng.uniform(0, 60) * wander((1, poses), 1.5, rng)
        return cls((place + sway)[None], facing, np.zeros((1, poses)), np.ones((1, poses), bool))


def wander(shape: tuple[int, int], seconds: float, rng: np.random.Generator) -> Floats:
    """Noise of unit variance that changes over about `seconds` along its last axis."""
    width = seconds * POSE_RATE
    smooth = gaussian_filter1d(rng.standard_normal(shape), width, mode="wrap")
    return np.asarray(smooth * np.sqrt(2 * np.sqrt(np.pi) * width))


def stage(
    script: Script,
    config: Config,
    rng: np.random.Generator,
    restless: bool = False,
    all_round: bool = False,
) -> Staging:
    """People at the poster, or `all_round` the array."""
    count, poses, poster = len(script.people), int(script.seconds * POSE_RATE) + 1, config.poster
    sway = [rng.uniform(0.02, 0.14, (count, 1)) * wander((count, poses), 4, rng) for _ in "xy"]
    bob = 0.012 * wander((count, poses), 1, rng)
    places = _around(count + 1, config, rng) if all_round else _places(count + 1, poster, rng)
    positions = places[:count, None] + np.stack([*sway, bob], -1) * (0.3 if all_round else 1)
    present = np.ones((count, poses), bool)
    if restless:
        # One person walks to the spare place, and visitors may come late and leave early.
        walker, since = rng.integers(count), rng.uniform(0, 1.3 * poses)
        way = (places[count] - places[walker]) * [1, 1, 0] * (rng.random() if walker == 0 else 1)
        steps = np.linalg.norm(way) / rng.uniform(0.3, 0.8) * POSE_RATE
        positions[walker] += np.clip((np.arange(poses) - since) / steps, 0, 1)[:, None] * way
        for n, person in enumerate(script.people[1:], 1):
            said = [t for each in script.speech if each.person == person for t in each[:2]]
            first, last = np.array([min(said, default=0), max(said, default=0)]) * POSE_RATE
            arrives, leaves = rng.uniform([-poses, last + 10], [first - 10, last + poses])
            present[n] = (arrives <= np.arange(poses)) & (np.arange(poses) <= leaves)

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
    return Staging(positions, facing + 3 * wander((count, poses), 0.6, rng), pitch, present)


def _places(count: int, poster: Poster, rng: np.random.Generator) -> Floats:
    """The presenter beside the poster, and visitors in front with a clear view of it."""
    side = rng.choice([-1, 1])
    places = [np.array([side * (poster.width / 2 + rng.uniform(0, 0.7)), rng.uniform(0.3, 1.0)])]
    crowding = 1.0
    while len(places) < count:
        place = rng.uniform(0.8, 2.35) * direction(rng.uniform(38, 142))[:2]
        place[0] = place[0].clip(-1.55, 1.55)
        others = np.array(places)
        apart = np.abs(turn_between(azimuth_of(others), azimuth_of(place))).min()
        gap = np.linalg.norm(others - place, axis=1).min()
        if min(apart / LEAST_SEPARATION_DEGREES, gap / PERSONAL_SPACE_METRES) > crowding:
            places.append(place)
        crowding *= 0.998
    unusual = rng.random(count) < 0.25
    heights = np.where(unusual, rng.uniform(1.1, 2, count), rng.normal(1.6, 0.1, count))
    return np.column_stack([places, heights])


def _around(count: int, config: Config, rng: np.random.Generator) -> Floats:
    """People on all sides of an array on a table or a shelf, near and far."""
    gaps = 25 + (360 - 25 * count) * rng.dirichlet(np.full(count, 0.5))
    centre = config.require_array().positions().mean(0)
    places = rng.uniform(0.45, 2.6, (count, 1)) * direction(rng.uniform(0, 360) + gaps.cumsum())
    steepest = np.minimum(np.linalg.norm(places, axis=1) * 1.3, 1.8)
    places[:, 2] = -steepest * rng.random(count) ** 2
    return np.asarray(centre + places)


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
    staging: Staging,
    names: list[str],
    view_degrees: float,
    rng: np.random.Generator,
    restless: bool = False,
) -> list[Head]:
    """A camera at the board: a small error in its mount, jitter, and people lost for moments."""
    count, poses = staging.facing.shape
    bearing = azimuth_of(staging.positions)
    mount_error = rng.normal(0, 1.8)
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
    if restless:
        seen &= wander((count, poses), 4, rng) < rng.uniform(0.8, 3)
    return _heads(Staging(positions, facing, pitch, seen & staging.present), names)


def true_heads(staging: Staging, names: list[str]) -> list[Head]:
    """Everyone, seen or not, twice a second."""
    sampled = np.arange(staging.present.shape[1]) % (POSE_RATE // 2) == 0
    return _heads(replace(staging, present=staging.present & sampled), names)


def _heads(staging: Staging, names: list[str]) -> list[Head]:
    return [
        Head(t / POSE_RATE, names[n], x, y, z, staging.facing[n, t] % 360, staging.pitch[n, t])
        for t, n in np.argwhere(staging.present.T).tolist()
        for x, y, z in [staging.positions[n, t].tolist()]
    ]
