"""Other people's models, which are not ours to ship: where they are, and fetching them."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from edge.errors import InputError

# Where root puts them, so that the service's own user finds them too.
SYSTEM_FOLDER = Path("/usr/local/share/posterboard")
TIMEOUT_SECONDS = 30


class Pin(NamedTuple):
    name: str
    url: str
    sha256: str


@dataclass(frozen=True)
class Download:
    kind: str
    pins: tuple[Pin, ...]

    @property
    def variable(self) -> str:
        """It names a folder that holds the files."""
        return f"POSTERBOARD_{self.kind.upper()}_MODELS"

    def find(self) -> list[Path] | None:
        for folder in self._folders():
            paths = [folder / pin.name for pin in self.pins]
            if all(map(os.path.isfile, paths)):
                for path, pin in zip(paths, self.pins, strict=True):
                    if not _is_whole(path, pin.sha256):
                        raise InputError(
                            f"{path} is damaged or another version; run {self.command()}"
                        )
                return paths
        return None

    def fetch(self, mirror: str | None) -> list[Path]:
        """Download whichever is missing or wrong. A file appears only once its hash is right."""
        import pooch

        pooch.get_logger().setLevel("ERROR")
        folder, download = self._folders()[0], pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        for name, source, sha256 in self.pins:
            if _is_whole(folder / name, sha256):
                continue
            url = f"{mirror.rstrip('/')}/{name}" if mirror else source
            try:
                pooch.retrieve(url, sha256, name, folder, downloader=download)
            except (OSError, ValueError) as error:
                cause = _first_cause(error)
                raise InputError(f"cannot fetch {url} ({cause}); {self.by_hand()}") from None
            (folder / name).chmod(0o644)
        return [folder / pin.name for pin in self.pins]

    def command(self) -> str:
        sudo = "sudo " if self._folders()[0].parent == SYSTEM_FOLDER and os.getuid() else ""
        return f"{sudo}posterboard models fetch"

    def by_hand(self) -> str:
        names = " and ".join(pin.name for pin in self.pins)
        return f"put {names} in {self._folders()[0]} ({self.variable} names another folder)"

    def _folders(self) -> list[Path]:
        """Where to look. The first is where to put them."""
        if named := os.environ.get(self.variable):
            return [Path(named).expanduser()]
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")  # noqa: PTH111
        # The service's home is its state, which is emptied before a card is cloned.
        is_system = os.getuid() == 0 or Path(data).is_relative_to("/var/lib")
        own = [] if is_system else [Path(data, "posterboard")]
        return [folder / f"{self.kind}-models" for folder in (*own, SYSTEM_FOLDER)]


def _first_cause(error: BaseException) -> BaseException:
    """Each layer of a download wraps it in another hundred characters."""
    return _first_cause(error.__context__) if error.__context__ else error


def _is_whole(path: Path, sha256: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256


_GOOGLE = "https://storage.googleapis.com/mediapipe-assets/tasks/testdata/vision"
FACE = Download(
    "face",
    (
        Pin(
            "face_detection_full_range_sparse.tflite",
            f"{_GOOGLE}/face_detection_full_range_sparse.tflite?generation=1782184637874534",
            "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
        ),
        Pin(
            "face_landmarker_v2.task",
            f"{_GOOGLE}/face_landmarker_v2.task?generation=1782184681283568",
            "af23fc7c1ff21d034deaa2b7fc1d56bb670ce69a4cbdc9579b6f1afd680835f4",
        ),
    ),
)
VOICE = Download(
    "voice",
    (
        Pin(
            "pyannote-segmentation-3.0.onnx",
            "https://huggingface.co/onnx-community/pyannote-segmentation-3.0/resolve/"
            "733a93b6473d019a773298e08cefa686894b1854/onnx/model.onnx",
            "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
        ),
    ),
)
