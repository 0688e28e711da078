"""A camera's tilt and height: one person's face is level, wherever they stand."""

from itertools import combinations

import numpy as np

from edge.config import Camera, Zone
from edge.spatial.geometry import rotation
from edge.units import Floats

FACE_BELOW_CROWN_METRES = 0.13
RANGE_METRES = (0.6, 3.5)
FLOOR_STEP_METRES = 0.05


def level(places: Floats, camera: Camera, face_height: float) -> Camera:
    """The camera that puts `places` (spots, 3), which are in its own frame, at `face_height`."""
    # The median slope is not tipped by one spot where the talker stooped.
    steps = np.array([far - near for near, far in combinations(places[places[:, 1].argsort()], 2)])
    slopes = -np.degrees(np.arctan2(steps[:, 2], steps[:, 1]))
    pitch = round(
        float(np.quantile(slopes, 0.5, weights=steps[:, 1] ** 2, method="inverted_cdf")), 1
    )
    height = face_height - float(np.median((places @ rotation(0, pitch, 0).T)[:, 2]))
    x, y, _ = camera.position
    return camera.model_copy(update={"pitch": pitch, "position": (x, y, round(height, 3))})


def in_board_frame(places: Floats, camera: Camera) -> Floats:
    return np.asarray(places @ rotation(camera.yaw, camera.pitch, 0).T + camera.position)


def floor_in_view(
    camera: Camera, view: tuple[float, float], zone: Zone, face_height: float
) -> tuple[Floats, float]:
    """The places (n, 2) in the zone where a face at this height is seen, and their share of it."""
    axes = [np.arange(a + FLOOR_STEP_METRES / 2, b, FLOOR_STEP_METRES) for a, b in (zone.x, zone.y)]
    faces = np.stack(np.meshgrid(*axes, [face_height]), -1).reshape(-1, 3)
    rays = (faces - camera.position) @ rotation(camera.yaw, camera.pitch, 0)
    inside = (np.abs(rays[:, ::2]) < np.tan(np.radians(view) / 2) * rays[:, 1:2]).all(1)
    distances = np.linalg.norm(rays, axis=1)
    inside &= (distances >= RANGE_METRES[0]) & (distances <= RANGE_METRES[1])
    return faces[inside, :2], float(inside.mean())
