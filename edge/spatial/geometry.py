"""Directions and steering vectors in the board's frame: metres, and degrees from +x."""

import numpy as np
from numpy.typing import ArrayLike

from edge.units import SOUND_SPEED, Complexes, Floats

# Far enough that no array can tell the wavefront from a plane.
FAR_METRES = 1e4
# Where a head is taken to be when only its direction is known.
TYPICAL_RANGE_METRES = 1.4
TYPICAL_HEIGHT_METRES = 1.6


def rotation(yaw: float, pitch: float, roll: float) -> Floats:
    """Roll about y, then pitch about x (which lifts +y), then yaw about z."""
    angles = np.radians([yaw, pitch, roll])
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    about_x = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
    about_y = np.array([[cr, 0, sr], [0, 1, 0], [-sr, 0, cr]])
    return np.asarray(about_z @ about_x @ about_y)


def direction(azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> Floats:
    """Unit vectors (..., 3)."""
    around, up = np.radians(azimuth), np.radians(elevation)
    across = np.cos(around) * (level := np.cos(up))
    vectors = np.empty((*across.shape, 3))
    vectors[..., 0], vectors[..., 1], vectors[..., 2] = across, np.sin(around) * level, np.sin(up)
    return vectors


def azimuth_of(vectors: Floats) -> Floats:
    return np.asarray(np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0])) % 360)


def elevation_of(vectors: Floats) -> Floats:
    level = np.hypot(vectors[..., 0], vectors[..., 1])
    return np.asarray(np.degrees(np.arctan2(vectors[..., 2], level)))


def turn_between(start: ArrayLike, end: ArrayLike) -> Floats:
    """The signed turn from one azimuth to another, within 180 degrees."""
    return np.asarray((np.subtract(end, start) + 180.0) % 360 - 180)


def typical_position(centre: Floats, azimuth: float) -> Floats:
    position = centre + TYPICAL_RANGE_METRES * direction(azimuth)
    position[2] = TYPICAL_HEIGHT_METRES
    return position


def ray_span(box: Floats, towards: Floats) -> tuple[Floats, Floats]:
    """How far from the origin level rays (..., 2) enter and leave a box (x and y, low and high)."""
    edges = box / np.where(towards == 0, 1e-9, towards)[..., None]
    return edges.min(-1).max(-1), edges.max(-1).min(-1)


def spacings(mics: Floats) -> Floats:
    """The distance (mics, mics) between each pair."""
    return np.asarray(np.linalg.norm(mics[:, None] - mics, axis=-1))


def aperture(mics: Floats) -> float:
    return float(spacings(mics).max())


def can_locate(mics: Floats) -> bool:
    """Whether there are microphones far enough apart, seen from above, to tell left from right."""
    return len(mics) > 1 and aperture(mics[:, :2]) >= 0.005


def spans(mics: Floats) -> tuple[Floats, Floats]:
    """How far the microphones spread along their principal axes, widest first, and those axes."""
    centred = mics - mics.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(mics))
    return np.sqrt(variances.clip(0))[::-1], axes.T[::-1]


def scan_azimuths(mics: Floats) -> Floats:
    """The whole degrees that these microphones can tell apart, in order.

    An array that is a line when seen from above hears mirror images alike, so only the half
    circle on the room's side of it is scanned.
    """
    (long, short), axes = spans(mics[:, :2])
    if short > 0.03 * long:
        return np.arange(360.0)
    along = (round(float(azimuth_of(axes[0]))) + 90) % 180 - 90
    return (along + np.arange(181.0)) % 360


def arrival_delays(mics: Floats, points: Floats) -> Floats:
    """How long after their mean the microphones hear each of `points`, as (mics, points)."""
    paths = np.linalg.norm(points - mics[:, None], axis=-1)
    return np.asarray((paths - paths.mean(0)) / SOUND_SPEED)


def steering(mics: Floats, points: Floats, hertz: Floats) -> Complexes:
    """Unit steering vectors (bins, mics, points) for sources at `points` (points, 3)."""
    delays = arrival_delays(mics, points).astype(np.float32)
    phases = (-2 * np.pi * hertz).astype(np.float32)[:, None, None] * delays
    vectors = np.empty(phases.shape, np.complex64)
    vectors.real, vectors.imag = np.cos(phases), np.sin(phases)
    vectors *= np.float32(len(mics) ** -0.5)
    return vectors


def diffuse_coherence(mics: Floats, hertz: Floats) -> Floats:
    """Between the microphones (bins, mics, mics), for sound that comes from all around."""
    return np.sinc(2 * hertz[:, None, None] * spacings(mics) / SOUND_SPEED)


def diffuse_mixing(mics: Floats, hertz: Floats) -> Floats:
    """Matrices (bins, mics, mics) that give unrelated signals the coherence of a diffuse field."""
    return np.linalg.cholesky(diffuse_coherence(mics, hertz) + 1e-6 * np.eye(len(mics)))
