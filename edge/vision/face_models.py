"""Google's two face models, which are not ours to ship: where they are, and fetching them."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from edge.errors import InputError, needing

FOLDER_VARIABLE = "POSTERBOARD_FACE_MODELS"
ADDRESS = "https://storage.googleapis.com/mediapipe-assets/tasks/testdata/vision/"
# Where root puts them, so that the service's own user finds them too.
SYSTEM_FOLDER = Path("/usr/local/share/posterboard/face-models")
TIMEOUT_SECONDS = 30


class Pin(NamedTuple):
    name: str
    generation: int
    sha256: str


PINS = (
    Pin(
        "face_detection_full_range_sparse.tflite",
        1782184637874534,
        "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    ),
    Pin(
        "face_landmarker_v2.task",
        1782184681283568,
        "af23fc7c1ff21d034deaa2b7fc1d56bb670ce69a4cbdc9579b6f1afd680835f4",
    ),
)


class FaceModels(NamedTuple):
    detector: Path
    landmarker: Path


def find_face_models() -> FaceModels:
    folders = _folders()
    for folder in folders:
        paths = [folder / pin.name for pin in PINS]
        if all(map(os.path.isfile, paths)):
            for path, pin in zip(paths, PINS, strict=True):
                if not _is_whole(path, pin.sha256):
                    raise InputError(
                        f"{path} is damaged or another version; run posterboard models fetch"
                    )
            return FaceModels(*paths)
    raise InputError(f"the face models are missing; run posterboard models fetch, or {_by_hand()}")


def fetch_face_models(address: str = ADDRESS) -> FaceModels:
    """Download whichever is missing or wrong. A file appears only once its hash is right."""
    with needing("camera"):
        import pooch

    pooch.get_logger().setLevel("ERROR")
    folder, download = _folders()[0], pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    for name, generation, sha256 in PINS:
        if _is_whole(folder / name, sha256):
            continue
        url = f"{address.rstrip('/')}/{name}?generation={generation}"
        try:
            pooch.retrieve(url, sha256, name, folder, downloader=download)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot fetch {url} ({error}); {_by_hand()}") from None
        (folder / name).chmod(0o644)
    return FaceModels(*(folder / pin.name for pin in PINS))


def _is_whole(path: Path, sha256: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256


def _folders() -> list[Path]:
    """Where to look. The first is where to put them."""
    if named := os.environ.get(FOLDER_VARIABLE):
        return [Path(named).expanduser()]
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111
    own = Path(data, "posterboard/face-models")
    return [SYSTEM_FOLDER] if os.getuid() == 0 else [own, SYSTEM_FOLDER]


def _by_hand() -> str:
    names = " and ".join(pin.name for pin in PINS)
    return f"put {names} in {_folders()[0]} ({FOLDER_VARIABLE} names another folder)"
