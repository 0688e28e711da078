"""Opening users' text files, with errors that name the file."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from edge.errors import InputError

if TYPE_CHECKING:
    import zipfile


@contextmanager
def reading(path: "Path | zipfile.Path") -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """Like `replacing`, but pipes, devices and links are written directly."""
    if (path.exists() and not path.is_file()) or path.is_symlink():
        with _created(path, "w", path) as file:
            yield file
    else:
        with replacing(path) as file:
            yield file


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[TextIO]:
    """A file that takes the place of `path` once it is whole, even if the power then fails.

    It has the permissions of the one before, unless `mode` gives them.
    """
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with _created(draft, "x", path) as file:
            if mode is not None or path.exists():
                os.fchmod(file.fileno(), mode or path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file)
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, data: bytes, mode: int | None = None) -> None:
    with replacing(path, mode) as file:
        file.buffer.write(data)


def sync_folder(path: Path) -> None:
    """Make its names last. Some network and FUSE file systems cannot, and need not."""
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, folder := os.open(path, os.O_RDONLY))
        os.fsync(folder)


def _created(path: Path, mode: Literal["w", "x"], shown: Path) -> TextIO:
    try:
        return path.open(mode, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"cannot write {shown}: {error.strerror}") from None


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken and not path.is_char_device():
            raise InputError(
                f"{path} is already an input, a reference or an output; name another file"
            )
        taken.add(path.resolve())


def visible_under(folder: Path) -> list[Path]:
    """At any depth, in order. Hidden folders hold the wastebasket and editors' copies."""
    inside = (path.relative_to(folder) for path in folder.rglob("*"))
    return sorted(folder / path for path in inside if not any(p[0] == "." for p in path.parts))


def require_empty_folder(path: Path) -> None:
    """It need not exist yet."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder; name a new one, so that nothing is mixed")


def make_folder(path: Path, mode: int = 0o777) -> None:
    try:
        path.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None


def as_text_cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet will run as a formula."""
    # In many countries a spreadsheet splits at semicolons, whatever the file does.
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", re.sub(r"[\x00-\x1f\x7f]", " ", text))
