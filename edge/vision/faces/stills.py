"""The faces in one still picture, with no need to save time."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from edge.errors import InputError
from edge.vision.faces.frame import Frame, Lens, Picture, within_size
from edge.vision.faces.landmarker import Landmarker
from edge.vision.faces.pose import Box, Face, Mesh, PoseModel
from edge.vision.faces.search import tiles
from edge.vision.faces.sighting import sighting
from edge.vision.sightings import Report

SMALLEST_FACE_SHARE = 1 / 48
# Each face is measured closer and wider, plain and mirrored.
ZOOMS = (0.9, 1.05)
# A still may be a crop, so its rays are unknown. Through a lens this long they are all straight on.
CROP_FOV_DEGREES = 0.1


def read_still(path: Path) -> Picture:
    try:
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        picture = None
    if picture is None:
        raise InputError(f"{path} is not a picture, or is damaged; give a JPEG or PNG file")
    return within_size(picture)


def still_frame(picture: Picture, fov: float | None) -> Frame:
    return Frame(0.0, picture, Lens.of(picture, fov or CROP_FOV_DEGREES))


def still_meshes(landmarker: Landmarker, frame: Frame) -> Iterator[list[Mesh]]:
    """Several meshes of each face."""
    found: list[Box] = []
    for box in _candidates(landmarker, frame, found):
        if any(map(box.overlaps, found)):
            continue
        boxes = [box._replace(size=zoom * box.size) for zoom in ZOOMS]
        # The detector is surest of a face that it is shown alone.
        meshes = [landmarker.meshes(frame, [view])[0] for view in product(boxes, (False, True))]
        if len(confirmed := [mesh for mesh in meshes if mesh]) > len(meshes) / 2:
            found.append(box)
            yield confirmed


def _candidates(landmarker: Landmarker, frame: Frame, found: list[Box]) -> Iterator[Box]:
    height, width = frame.colour.shape[:2]
    for tile in tiles(frame, SMALLEST_FACE_SHARE * max(height, width)):
        yield from landmarker.detect(frame.colour, tile)
    if not found:
        # The detector misses a face that fills the picture.
        yield Box(width / 2, height / 2, min(height, width))


def see_still(
    landmarker: Landmarker, pose: PoseModel, picture: Picture, fov: float | None
) -> Report:
    """Its sightings come from left to right."""
    frame = still_frame(picture, fov)
    # Without a field of view, distance is as it would be through a typical lens.
    nearer = Lens.of(picture, fov).focal / frame.lens.focal
    faces: list[Face] = []
    for meshes in still_meshes(landmarker, frame):
        face = Face.mean([pose.face(mesh, frame.lens) for mesh in meshes])
        if not any(face.box.overlaps(other.box) for other in faces):
            faces.append(face)
    sightings = [
        each._replace(position=(x, y * nearer, z))
        for each in (sighting(frame, face) for face in sorted(faces, key=lambda face: face.box.x))
        for x, y, z in [each.position]
    ]
    return Report(frame.time, sightings, [])
