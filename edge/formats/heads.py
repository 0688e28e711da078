"""heads.csv: one row for each sighting of a person."""

import csv
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

from edge.config import MAX_METRES
from edge.formats.table import Row, read_table
from edge.units import LONGEST_SECONDS
from edge.vision.heads import Head


@contextmanager
def open_heads(path: Path) -> Iterator[Iterator[Head]]:
    """Check the whole file, then give its rows in order of time.

    They are sorted in a temporary database, so that memory does not grow with the file.
    """
    with closing(sqlite3.connect("")) as database:
        database.execute(f"CREATE TABLE heads ({', '.join(Head._fields)})")
        database.executemany(
            "INSERT INTO heads VALUES (?, ?, ?, ?, ?, ?, ?)",
            map(_head, read_table(path, Head._fields)),
        )
        yield map(Head._make, database.execute("SELECT * FROM heads ORDER BY time, person"))


def _head(row: Row) -> Head:
    head = Head(row.number("time"), row.name("person"), *map(row.number, Head._fields[2:]))
    if max(abs(head.x), abs(head.y), abs(head.z)) > MAX_METRES:
        raise row.error("x, y and z look like millimetres or centimetres; give metres")
    if abs(head.time) > LONGEST_SECONDS:
        raise row.error("time looks like a clock time; give seconds from the first sample")
    return head


class HeadsWriter:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(Head._fields)

    def write(self, heads: Iterable[Head]) -> None:
        for time, person, x, y, z, facing, pitch in heads:
            lengths = (f"{metres:.3f}" for metres in (x, y, z))
            self._writer.writerow(
                [f"{time:.3f}", person, *lengths, f"{facing:.1f}", f"{pitch:.1f}"]
            )
