"""What a camera's process is asked to do."""

from pathlib import Path
from typing import Literal, NamedTuple

from edge.errors import InputError

Kind = Literal["realsense", "webcam", "realsense-file", "video", "stills"]

REALSENSE = "realsense"
REALSENSE_SUFFIXES = (".db3", ".bag")
VIDEO_SUFFIXES = (".mp4", ".mkv", ".avi", ".mov", ".webm", ".m4v", ".mpg", ".mpeg", ".mts", ".ts")
STILL_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")


class Job(NamedTuple):
    kind: Kind
    sources: list[str]  # one, but for stills
    fov: float | None = None
    after: float = -1.0  # where to take up a file again
    pictures: bool = False  # whether to send each frame back, for `record`


def kind_of(source: str) -> Kind:
    if source.lower().partition(":")[0] == REALSENSE:
        return "realsense"
    if source.startswith("/dev/") and not Path(source).is_file():
        return "webcam"
    suffix = Path(source).suffix.lower()
    if suffix in STILL_SUFFIXES:
        return "stills"
    return "realsense-file" if suffix in REALSENSE_SUFFIXES else "video"


def is_device(source: str) -> bool:
    return kind_of(source) in ("realsense", "webcam")


def has_depth(source: str) -> bool:
    return kind_of(source) in ("realsense", "realsense-file")


def check_file(path: Path) -> None:
    """Libraries say only that a file did not open, so find the usual reasons first."""
    try:
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty; copy it again")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
