"""Messages that must reach the broker, kept on disk until it has acknowledged them."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from edge.errors import InputError

FORMAT_VERSION = 1


class Letter(NamedTuple):
    number: int
    topic: str  # below the board's own prefix
    payload: str


class Outbox:
    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=1)
            self._prepare(path)
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"{path} is in use: this board is already running; stop it, "
                    "or give this one another [board] id"
                ) from None
            raise InputError(
                f"cannot open the outbox {path}: {error}; move it aside, "
                "or set [board] state_dir to a folder that this user can write"
            ) from None
        self.backlog: int = self._database.execute("SELECT count(*) FROM letters").fetchone()[0]

    def _prepare(self, path: Path) -> None:
        self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer posterboard; upgrade this one")
        self._database.executescript(f"""
            PRAGMA journal_mode = WAL;
            BEGIN EXCLUSIVE;
            CREATE TABLE IF NOT EXISTS letters (
                number INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, payload TEXT NOT NULL
            );
            PRAGMA user_version = {FORMAT_VERSION};
            COMMIT;
        """)

    def add(self, topic: str, payload: str) -> None:
        with self._database:
            self._database.execute("INSERT INTO letters VALUES (NULL, ?, ?)", (topic, payload))
        self.backlog += 1

    def oldest(self, count: int) -> list[Letter]:
        rows = self._database.execute("SELECT * FROM letters ORDER BY number LIMIT ?", (count,))
        return list(map(Letter._make, rows))

    def remove(self, numbers: Iterable[int]) -> None:
        with self._database:
            rows = [(number,) for number in numbers]
            deletion = self._database.executemany("DELETE FROM letters WHERE number = ?", rows)
        self.backlog -= deletion.rowcount

    def close(self) -> None:
        self._database.close()
