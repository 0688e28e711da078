"""A head's direction, place and distance from its mesh.

The mesh alone understates large turns by a third. A small regression, which `edge.lab.pose` fits,
corrects that.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.units import Floats
from edge.vision.faces.frame import Lens

WEIGHTS = Path(__file__).with_name("pose.json")
# The side of the detector's box around a typical adult's face.
FACE_METRES = 0.16
# The outer eye corners, the mouth's corners, the brow and the chin; then the inner eye corners, the
# irises, and an even sample of the rest.
LANDMARKS = (33, 263, 61, 291, 10, 152, 133, 362, 468, 473, *range(1, 468, 6))


class Box(NamedTuple):
    """In pixels: the centre of a face, and the length of FACE_METRES there."""

    x: float
    y: float
    size: float

    def square(self, half: float) -> tuple[int, int, int, int]:
        """The left, right, top and bottom pixels within `half` of the centre, from zero up."""
        left, right, top, bottom = (
            max(round(centre + sign * half), 0) for centre in (self.x, self.y) for sign in (-1, 1)
        )
        return left, right, top, bottom

    def is_behind(self, other: "Box") -> bool:
        """Whether the other's head or body may hide a part of this face."""
        beside = abs(self.x - other.x) - self.size / 2
        nearer, high = other.size > 1.1 * self.size, other.y - other.size < self.y + self.size / 2
        return nearer and high and beside < 1.3 * other.size

    def overlaps(self, other: "Box") -> bool:
        """Whether the two cannot both be faces in view. An ear can pass for a small face."""
        least = max(0.3 * (self.size + other.size), 1.2 * abs(self.size - other.size))
        return math.hypot(self.x - other.x, self.y - other.y) < least


@dataclass(frozen=True)
class Mesh:
    points: Floats  # (LANDMARKS, 3), in radians from the axis of a camera turned to the face
    axes: Floats  # that camera's axes as columns, in the real one's frame

    @property
    def radius(self) -> float:
        return math.sqrt(self.points.var(0).sum())


@dataclass(frozen=True)
class Face:
    box: Box
    distance: float  # in metres along the ray, if the face has the typical size
    nose: Floats  # a unit vector

    @classmethod
    def mean(cls, faces: Sequence["Face"]) -> "Face":
        nose = np.sum([face.nose for face in faces], axis=0)
        return cls(
            Box(*np.mean([face.box for face in faces], axis=0).tolist()),
            sum(face.distance for face in faces) / len(faces),
            nose / np.linalg.norm(nose),
        )


def view_axes(ray: Floats, mirrored: bool = False) -> Floats:
    """The axes, as columns, of a level camera that looks along `ray`."""
    x, y, z = (ray / np.linalg.norm(ray)).tolist()
    level = math.hypot(x, z)
    side = (-1 if mirrored else 1) / level
    return np.array([[side * z, -x * y / level, x], [0, level, y], [-side * x, -z * y / level, z]])


def features(mesh: Mesh) -> tuple[Floats, Floats]:
    """Terms of the mesh's own yaw and pitch, and its shape (3, n) times 1, yaw and yaw squared."""
    shape = (mesh.points - mesh.points.mean(0)) / mesh.radius
    across, along = shape[1] - shape[0] + shape[3] - shape[2], shape[5] - shape[4]
    right, down, ahead = np.cross(along, across)
    yaw, pitch = math.atan2(right, -ahead), math.atan2(-down, math.hypot(right, ahead))
    angles = [1, yaw, yaw**2, yaw**3, yaw**5, pitch, yaw * pitch, yaw * pitch**2, yaw**2 * pitch]
    return np.array(angles), np.outer([1, yaw, yaw**2], shape)


class PoseModel:
    """Its outputs are yaw and pitch in degrees, the centre's offset in radii, and log metres."""

    def __init__(self, weights: Floats | None = None) -> None:
        self._weights = np.array(json.loads(WEIGHTS.read_text())) if weights is None else weights

    def face(self, mesh: Mesh, lens: Lens) -> Face:
        outputs = self._weights @ np.concatenate(features(mesh), axis=None)
        yaw, pitch = np.radians(outputs[:2].clip(-100, 100))
        centre = mesh.points[:, :2].mean(0) + mesh.radius * outputs[2:4]
        ray = mesh.axes @ [*centre, 1]
        axes = view_axes(ray, mirrored=mesh.axes[0, 0] < 0)
        nose = [math.sin(yaw) * math.cos(pitch), -math.sin(pitch), -math.cos(yaw) * math.cos(pitch)]
        distance = math.exp(outputs[4]) / mesh.radius
        x, y = lens.pixels(ray[None])[0].tolist()
        size = lens.focal * FACE_METRES / distance / float(axes[2, 2])
        return Face(Box(x, y, size), distance, axes @ nose)
