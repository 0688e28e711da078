"""Google's two face models."""

from pathlib import Path
from typing import NamedTuple

from edge.errors import InputError
from edge.updates.downloads import FACE


class FaceModels(NamedTuple):
    detector: Path
    landmarker: Path


def find_face_models() -> FaceModels:
    if paths := FACE.find():
        return FaceModels(*paths)
    raise InputError(f"the face models are missing; run {FACE.command()}, or {FACE.by_hand()}")
