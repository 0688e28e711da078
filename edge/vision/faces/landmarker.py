"""MediaPipe's two networks: where faces are, and the mesh of each.

The stock landmarker's detector loses faces beyond a metre and in profile, so the full-range one is
put in its place. A detector call costs two meshes whatever it is shown, so faces are cut out and
shown to it four at a time.
"""

import io
import zipfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import mediapipe
import numpy as np

from edge.units import Floats
from edge.vision.face_models import FaceModels
from edge.vision.faces.frame import Frame, Lens, Picture, shrunk
from edge.vision.faces.pose import LANDMARKS, Box, Mesh, view_axes

CELL_PIXELS = 224
CELL_FACES = 1.8
# The left and top of each cell. The detector doubts faces that touch, so black runs between them.
CELLS = ((24, 24), (312, 24), (24, 312), (312, 312))
MOSAIC_PIXELS = 560
DETECTOR_PIXELS = 192
# A candidate is cheap to check, and the check sees it larger.
CANDIDATE_SCORE, FACE_SCORE = 0.3, 0.4
# A mesh this many faces from the middle of its cell is a neighbour's.
OFF_CENTRE_FACES = 0.65


class Tile(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class Landmarker:
    def __init__(self, models: FaceModels) -> None:
        vision, base = mediapipe.tasks.vision, mediapipe.tasks.BaseOptions
        detector = models.detector.read_bytes()
        self._detector = vision.FaceDetector.create_from_options(
            vision.FaceDetectorOptions(
                base(model_asset_buffer=detector), min_detection_confidence=CANDIDATE_SCORE
            )
        )
        self._mesher = vision.FaceLandmarker.create_from_options(
            vision.FaceLandmarkerOptions(
                base(model_asset_buffer=with_detector(models.landmarker.read_bytes(), detector)),
                num_faces=len(CELLS) + 2,
                min_face_detection_confidence=FACE_SCORE,
                # The mesh network denies every profile, although it fits them.
                min_face_presence_confidence=0,
            )
        )

    def detect(self, picture: Picture, tile: Tile) -> list[Box]:
        part = picture[tile.top : tile.bottom, tile.left : tile.right]
        # MediaPipe shrinks without smoothing, so most of the shrinking is done here.
        scale = max(min(max(part.shape) // DETECTOR_PIXELS, *part.shape[:2]), 1)
        part = shrunk(part, scale)
        return [
            Box(
                tile.left + scale * (box.origin_x + box.width / 2),
                tile.top + scale * (box.origin_y + box.height / 2),
                scale * box.width,
            )
            for found in self._detector.detect(_image(part)).detections
            for box in [found.bounding_box]
        ]

    def meshes(self, frame: Frame, views: Sequence[tuple[Box, bool]]) -> list[Mesh | None]:
        """The face, if any, in each of up to four boxes, which come with whether to mirror them."""
        mosaic = np.zeros((MOSAIC_PIXELS, MOSAIC_PIXELS, 3), np.uint8)
        cameras = [_facing(frame.lens, box, mirrored) for box, mirrored in views]
        middle = (CELL_PIXELS - 1) / 2
        for (left, top), (axes, step) in zip(CELLS, cameras, strict=False):
            to_ray = np.array([[step, 0, -middle * step], [0, step, -middle * step], [0, 0, 1]])
            mosaic[top : top + CELL_PIXELS, left : left + CELL_PIXELS] = cv2.warpPerspective(
                frame.colour,
                frame.lens.matrix @ axes @ to_ray,
                (CELL_PIXELS, CELL_PIXELS),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
        found: list[Mesh | None] = [None] * len(views)
        nearest = [OFF_CENTRE_FACES * CELL_PIXELS / CELL_FACES] * len(views)
        for landmarks in self._mesher.detect(_image(mosaic)).face_landmarks:
            shares = np.array([(p.x, p.y, p.z) for n in LANDMARKS for p in [landmarks[n]]])
            for n, ((left, top), (axes, step)) in enumerate(zip(CELLS, cameras, strict=False)):
                points = MOSAIC_PIXELS * shares - (left + CELL_PIXELS / 2, top + CELL_PIXELS / 2, 0)
                if (miss := float(np.hypot(*points.mean(0)[:2]))) < nearest[n]:
                    nearest[n], found[n] = miss, Mesh(points * step, axes)
        return found

    def close(self) -> None:
        self._detector.close()
        self._mesher.close()


def with_detector(task: bytes, detector: bytes) -> bytes:
    """A landmarker's `.task`, which is a zip, with another face detector in it."""
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(task)) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, detector if name == "face_detector.tflite" else old.read(name))
    return changed.getvalue()


def _facing(lens: Lens, box: Box, mirrored: bool) -> tuple[Floats, float]:
    """The axes and radians a pixel of a camera turned to the box, which no wide lens stretches."""
    axes = view_axes(np.linalg.solve(lens.matrix, [box.x, box.y, 1]), mirrored)
    return axes, CELL_FACES * box.size * axes[2, 2] / lens.focal / CELL_PIXELS


def _image(picture: Picture) -> Any:
    return mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
