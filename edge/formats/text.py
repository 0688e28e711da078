"""Opening users' text files, with errors that name the file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from edge.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """A file that replaces `path` only once it is whole. Pipes and devices are written directly."""
    direct = (path.exists() and not path.is_file()) or path.is_symlink()
    draft = path if direct else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        file = draft.open("w", encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        if not direct:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    finally:
        if not direct:
            draft.unlink(missing_ok=True)


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken and not path.is_char_device():
            raise InputError(
                f"{path} is already an input, a reference or an output; name another file"
            )
        taken.add(path.resolve())


def require_empty_folder(path: Path) -> None:
    """It need not exist yet."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} is not an empty folder; name a new one, so that nothing is mixed")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None


def as_text_cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet will run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
