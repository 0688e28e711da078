"""The two models that a box keeps, and the ledger that says which is in use.

A bundle is whole on disk before the ledger names it, and the ledger is replaced in one step. So
whenever the power fails, the ledger names whole bundles.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from edge.errors import InputError
from edge.formats.moments import utc_text
from edge.formats.text import replacing, sync_folder

FORMAT_VERSION = 1
SUFFIX = ".bundle"


class Slot(BaseModel):
    version: int
    on_probation: bool = True
    # During probation: the boot in which it last started, and its starts there with no clean stop.
    boot: str = ""
    unfinished_starts: int = 0


class Outcome(BaseModel):
    """Of the last update, or rollback."""

    result: Literal["installed", "current", "delayed", "refused", "rolled_back"]
    version: int | None = None  # that it was about
    error: str | None = None
    time: str


class Ledger(BaseModel):
    format: int = FORMAT_VERSION
    slots: list[Slot] = Field([], max_length=2)  # the active one first; with none, the shipped one
    rejected: dict[int, str] = {}  # versions that are never tried again, and why
    last_update: Outcome | None = None
    failed_trial: tuple[str, str] | None = None  # the last bundle's hash, and why
    expires: str | None = None  # the repository's metadata, as last seen

    def reject(self, version: int, reason: str, for_good: bool = True) -> None:
        self.slots = [slot for slot in self.slots if slot.version != version]
        if for_good:
            self.rejected[version] = reason
        self.last_update = Outcome(
            result="rolled_back", version=version, error=reason, time=utc_now()
        )


class Slots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._ledger = folder / "ledger.json"

    def path(self, version: int) -> Path:
        return self.folder / f"{version}{SUFFIX}"

    def stamp(self) -> object:
        """It differs once the ledger has changed."""
        try:
            stat = self._ledger.stat()
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns

    def read(self) -> Ledger:
        """Raises InputError if it is of a newer format. A damaged one is as good as none."""
        try:
            text = self._ledger.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return Ledger()
        try:
            if _Header.model_validate_json(text).format > FORMAT_VERSION:
                raise InputError(f"{self._ledger} is from a newer posterboard; upgrade this one")
            return Ledger.model_validate_json(text)
        except ValidationError:
            error = f"{self._ledger} is damaged, so the shipped model runs until the next update"
            return Ledger(last_update=Outcome(result="rolled_back", error=error, time=utc_now()))

    @contextmanager
    def changing(self) -> Iterator[Ledger]:
        """The ledger, to be saved afterwards. Bundles that it then does not name are removed."""
        with self.locked("ledger.lock"):
            ledger = self.read()
            before = ledger.model_copy(deep=True)
            yield ledger
            if ledger != before:
                with replacing(self._ledger) as file:
                    file.write(ledger.model_dump_json(indent=1) + "\n")
            kept = {self.path(slot.version) for slot in ledger.slots}
            for path in {*self.folder.glob(f"*{SUFFIX}"), *self.folder.glob(".ledger.*")} - kept:
                path.unlink()

    def install(self, bundle: Path, version: int) -> None:
        """Move a bundle, which has been checked, into place and make it the active one."""
        with bundle.open("rb") as file:
            os.fsync(file)
        with self.changing() as ledger:
            bundle.replace(self.path(version))
            sync_folder(self.folder)
            # Two quick releases must not push out the only model that is known to work.
            proven_first = sorted(ledger.slots, key=lambda slot: slot.on_probation)
            ledger.slots = [Slot(version=version), *proven_first[:1]]
            ledger.last_update = Outcome(result="installed", version=version, time=utc_now())

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
            sync_folder(self.folder.parent)
        with (self.folder / name).open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield


class _Header(BaseModel):
    format: int


def utc_now() -> str:
    return utc_text(time.time())
