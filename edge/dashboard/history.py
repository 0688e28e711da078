"""What the boards have said, each thing once, in SQLite. docs/dashboard.md gives the format."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from edge.appliance.identity import state_dir
from edge.config import Config
from edge.dashboard.forgetting import forget_again, is_forgotten
from edge.dashboard.visits import VISITS, note_visit, recount
from edge.errors import InputError
from edge.formats.text import make_folder
from edge.mqtt.messages import Conversation, Gaze, Presence, Segment, Stored, Timed

FORMAT_VERSION = 1
BUSY_SECONDS = 30
# Nearer than this to ours, a box's own clock is believed.
CLOCK_SLACK_SECONDS = 5.0
PURGED_AT_ONCE = 200

SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE IF NOT EXISTS conversations (
        number INTEGER PRIMARY KEY, board TEXT NOT NULL, id TEXT NOT NULL,
        began REAL NOT NULL, ended REAL NOT NULL, unsure_boot TEXT, uptime REAL,
        received REAL NOT NULL, closing TEXT, UNIQUE (board, id)
    );
    CREATE INDEX IF NOT EXISTS by_time ON conversations (board, ended);
    CREATE TABLE IF NOT EXISTS events (
        conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        id TEXT NOT NULL, topic TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL,
        person TEXT NOT NULL, role TEXT NOT NULL, label TEXT NOT NULL,
        azimuth REAL, confidence REAL, model INTEGER, PRIMARY KEY (conversation, id)
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS forgotten (
        board TEXT NOT NULL, since REAL NOT NULL, until REAL NOT NULL
    );
    {VISITS};
    CREATE TABLE IF NOT EXISTS identity AS
        SELECT 'posterboard-dashboard-' || lower(hex(randomblob(6))) AS client;
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class Row(NamedTuple):
    """Of `events`, on the conversation's clock."""

    topic: str
    start: float
    end: float
    person: str
    role: str
    label: str
    azimuth: float | None = None
    confidence: float | None = None
    model: int | None = None


def history_path(config: Config) -> Path:
    return config.dashboard.history or state_dir(config.board) / "history.sqlite"


def identity(database: sqlite3.Connection) -> str:
    """The name under which the broker keeps messages for this history, wherever it is moved."""
    return str(database.execute("SELECT client FROM identity").fetchone()[0])


@contextmanager
def connected(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """For one thread. Any number can read while one writes."""
    if create:
        make_folder(path.parent)
    elif not path.exists():
        raise InputError(f"there is no history at {path}; give the --config that the dashboard has")
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer posterboard; upgrade this one")
            # What is forgotten is overwritten, and what is acknowledged is on the disk.
            database.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL;"
                + SCHEMA * (version == 0)
            )
            yield database
    except sqlite3.Error as error:
        raise InputError(
            f"cannot use the history {path} ({error}); check its disk, or move it aside"
        ) from None


class History:
    """The writer. The caller commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._boots: dict[str, tuple[str, float]] = {}  # each board's latest, and its Unix time

    def learn_boot(self, board: str, boot: str, unix_time: float) -> None:
        """Put right the times of this boot that its box was unsure of."""
        known = self._boots.get(board)
        if known and known[0] == boot and abs(known[1] - unix_time) < CLOCK_SLACK_SECONDS:
            return
        self._boots[board] = boot, unix_time
        moved = self._database.execute(
            "UPDATE conversations "
            "SET began = :zero + uptime, ended = ended - began + :zero + uptime "
            "WHERE board = :board AND unsure_boot = :boot AND abs(:zero + uptime - began) > :slack",
            {"zero": unix_time, "board": board, "boot": boot, "slack": CLOCK_SLACK_SECONDS},
        )
        if moved.rowcount:
            forget_again(self._database, board)

    def unix_time(self, board: str, message: Timed) -> float:
        boot, zero = self._boots.get(board, (None, 0.0))
        stated = message.time.timestamp()
        if message.time_unsure and message.uptime is not None and boot and boot == message.boot:
            return (
                stated
                if abs(zero + message.uptime - stated) <= CLOCK_SLACK_SECONDS
                else zero + message.uptime
            )
        return stated

    def add(self, board: str, message: Stored) -> None:
        row, database = _row(message), self._database
        began = self.unix_time(board, message) - row.start
        if is_forgotten(database, board, began + row.start, began + row.end):
            return
        number, is_closed = self._conversation(board, message, row, began)
        if isinstance(message, Conversation):
            if not is_closed:
                closing = message.model_dump_json(by_alias=True)
                database.execute(
                    "UPDATE conversations SET closing = ? WHERE number = ?", (closing, number)
                )
                recount(database, number)
        elif database.execute(
            "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (number, message.id, *row),
        ).rowcount:
            if is_closed:
                recount(database, number)
            elif row.topic != "gaze":
                note_visit(database, number, row.person, row.role, row.start, row.end, row.label)

    def purge(self, days: float) -> bool:
        """Delete some that are older, and say whether there may be more."""
        deletion = self._database.execute(
            "DELETE FROM conversations WHERE number IN (SELECT number FROM conversations "
            "WHERE iif(unsure_boot IS NULL, ended, received) < ? LIMIT ?)",
            (time.time() - days * 86_400, PURGED_AT_ONCE),
        )
        return deletion.rowcount == PURGED_AT_ONCE

    def _conversation(
        self, board: str, message: Stored, row: Row, began: float
    ) -> tuple[int, bool]:
        """Its number, and whether it has closed. A sure time replaces an unsure one."""
        is_unsure = message.time_unsure and message.uptime is not None
        values = {
            "board": board,
            "id": message.conversation,
            "began": began,
            "end": row.end,
            "boot": message.boot if is_unsure else None,
            "uptime": (message.uptime or 0) - row.start if is_unsure else None,
            "now": time.time(),
        }
        start = "iif(unsure_boot IS NOT NULL AND :boot IS NULL, :began, began)"
        ((number, is_closed),) = self._database.execute(
            "INSERT INTO conversations VALUES "
            "(NULL, :board, :id, :began, :began + :end, :boot, :uptime, :now, NULL) "
            f"ON CONFLICT DO UPDATE SET began = {start}, "
            f"ended = {start} + max(ended - began, :end), "
            "unsure_boot = iif(:boot IS NULL, NULL, unsure_boot) "
            "RETURNING number, closing NOT NULL",
            values,
        ).fetchall()
        return number, is_closed


def _row(message: Stored) -> Row:
    match message:
        case Segment():
            span = message.start, max(message.start, message.end), message.person, message.role
            return Row(
                "segment", *span, message.kind, message.azimuth, message.confidence, message.model
            )
        case Gaze():
            span = message.start, max(message.start, message.end), message.person, message.role
            return Row("gaze", *span, message.target)
        case Presence():
            span = message.at, message.at, message.person, message.role
            return Row("presence", *span, message.event, message.azimuth)
    assert isinstance(message, Conversation)
    return Row("conversation", 0, message.duration, "", "", "")
