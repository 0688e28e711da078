"""Fits `edge.vision.faces.pose` to the Pointing'04 head images.

Run `python -m edge.lab.pose FOLDER`, on a folder with labels.csv and the images that it names.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.formats.table import read_table
from edge.units import Floats
from edge.vision.cameras.sandbox import deny_network
from edge.vision.face_models import find_face_models
from edge.vision.faces.frame import shrunk
from edge.vision.faces.pose import WEIGHTS, Mesh, features

COLUMNS = ("file", "person", "pan_deg", "tilt_deg", "face_cx", "face_cy")
# Each image is also learned from as it would look from farther away.
SHRINKS = (1, 2, 4)
OUTER_EYE_CORNERS_METRES = 0.09
SHAPE_COMPONENTS = 30
ANGLE_PENALTY, SHAPE_PENALTY = 0.05, 1000.0
# Visitors mostly face the camera, and the labels are surest there.
FRONTAL_DEGREES, FRONTAL_WEIGHT = 30, 10.0
# For each output, the error beyond which the loss is linear.
TYPICAL_ERRORS = (1.5, 1.5, 0.03, 0.03, 0.01)


@dataclass(frozen=True)
class Example:
    person: str
    mesh: Mesh
    yaw: float  # towards the mesh's own right
    pitch: float
    centre: Floats  # in radians, as the mesh's points are


def collect(folder: Path) -> list[Example]:
    from edge.vision.faces.landmarker import Landmarker
    from edge.vision.faces.stills import read_still, still_frame, still_meshes

    examples = []
    with closing(Landmarker(find_face_models())) as landmarker:
        for row in read_table(folder / "labels.csv", COLUMNS):
            picture = read_still(folder / row.cells["file"])
            pan, tilt, *centre = map(row.number, COLUMNS[2:])
            ray = still_frame(picture, None).lens.rays(np.array([centre]))[0]
            for factor in SHRINKS:
                frame = still_frame(shrunk(picture, factor), None)
                for mesh in next(still_meshes(landmarker, frame), []):
                    yaw, seen = -pan * np.sign(mesh.axes[0, 0]), ray @ mesh.axes
                    place = seen[:2] / seen[2]
                    examples.append(Example(row.name("person"), mesh, yaw, tilt, place))
    return examples


def fit(examples: Sequence[Example]) -> Floats:
    """The weights of a `PoseModel`."""
    angles, shapes = map(np.array, zip(*(features(each.mesh) for each in examples), strict=True))
    # Whitened principal components keep ten people's faces from being learned by heart.
    mean = shapes[:, 0].mean(0)
    _, sizes, axes = np.linalg.svd(shapes[:, 0] - mean, full_matrices=False)
    basis = (axes.T * np.sqrt(len(examples)) / sizes)[:, :SHAPE_COMPONENTS]
    components = (shapes - angles[:, :3, None] * mean) @ basis
    design = np.column_stack([angles, components.reshape(len(examples), -1)])
    penalty = np.repeat([ANGLE_PENALTY, SHAPE_PENALTY], [angles.shape[1], components[0].size])
    frontal = np.array([abs(each.yaw) <= FRONTAL_DEGREES for each in examples])

    rows = []
    for n, (target, typical) in enumerate(zip(_targets(examples).T, TYPICAL_ERRORS, strict=True)):
        weights = importance = np.where(frontal & (n == 0), FRONTAL_WEIGHT, 1.0)
        for _ in range(10):
            weighted = design.T * weights
            solved = np.linalg.solve(weighted @ design + np.diag(penalty), weighted @ target)
            weights = importance * 3 * typical / np.abs(design @ solved - target).clip(typical)
        of_angles, of_components = np.split(solved, [angles.shape[1]])
        of_shape = of_components.reshape(3, -1) @ basis.T
        of_angles[:3] -= of_shape @ mean
        rows.append(np.concatenate([of_angles, of_shape], axis=None))
    return np.array(rows)


def _targets(examples: Sequence[Example]) -> Floats:
    # Everyone sat at one distance, so a face's true size is what it measures from the front.
    fronts = [each for each in examples if max(abs(each.yaw), abs(each.pitch)) <= 15]
    eyes = [np.linalg.norm(each.mesh.points[0] - each.mesh.points[1]) for each in fronts]
    metres = OUTER_EYE_CORNERS_METRES * np.median(
        [each.mesh.radius for each in fronts] / np.array(eyes)
    )
    front_radius = {
        person: np.median([each.mesh.radius for each in fronts if each.person == person])
        for person in {each.person for each in fronts}
    }
    return np.array(
        [
            [
                each.yaw,
                each.pitch,
                *(each.centre - each.mesh.points[:, :2].mean(0)) / each.mesh.radius,
                np.log(metres * each.mesh.radius / front_radius[each.person]),
            ]
            for each in examples
        ]
    )


if __name__ == "__main__":
    deny_network()
    WEIGHTS.write_text(json.dumps(fit(collect(Path(sys.argv[1]))).round(5).tolist()) + "\n")
