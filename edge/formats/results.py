"""What `diarize` finds, as RTTM, JSON Lines and CSV."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

import numpy as np

from edge.events import Scores
from edge.formats.rttm import rttm_line
from edge.formats.table import read_table
from edge.formats.text import as_text_cell
from edge.turns.speech import Speech
from edge.units import LONGEST_SECONDS, Floats


class Utterance(NamedTuple):
    """A segment, timed from the first sample, with its speaker's final name and role."""

    start: float
    end: float
    person: str
    role: str | None
    kind: Literal["speech", "backchannel"]
    azimuth: float | None
    confidence: float

    @property
    def speech(self) -> Speech:
        return Speech(self.start, self.end, self.person)


class Glance(NamedTuple):
    start: float
    end: float
    person: str
    role: str | None
    target: str


Result = Scores | Utterance | Glance
OWN_RTTM_LINE = re.compile(rb"SPEAKER \S+ 1( \d+\.\d{3}){2} <NA> <NA> [hpv]\d+ <NA> <NA>")
SCORE_COLUMNS = ("time", "person", "score")
DECIMALS = {"start": 3, "end": 3, "azimuth": 1, "confidence": 3}


def write_rttm(file: TextIO, recording: str, rows: Iterable[Utterance | Glance]) -> None:
    file.writelines(rttm_line(recording, row.speech) for row in rows if isinstance(row, Utterance))


def write_jsonl(file: TextIO, rows: Iterable[Utterance | Glance]) -> None:
    for row in rows:
        kind = "segment" if isinstance(row, Utterance) else "gaze"
        file.write(json.dumps({"type": kind, **_rounded(row)}, ensure_ascii=False) + "\n")


def write_csv(file: TextIO, rows: Iterable[Utterance | Glance]) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(Utterance._fields)
    for row in rows:
        if isinstance(row, Utterance):
            cells = _rounded(row).values()
            table.writerow(as_text_cell(cell) if isinstance(cell, str) else cell for cell in cells)


class ScoresWriter:
    def __init__(self, file: TextIO) -> None:
        self._table = csv.writer(file, lineterminator="\n")
        self._table.writerow(SCORE_COLUMNS)

    def write(self, moment: Scores) -> None:
        self._table.writerows(
            (f"{moment.time:.3f}", as_text_cell(name), f"{score:.4f}")
            for name, score in moment.scores.items()
        )


def read_scores(path: Path) -> dict[str, Floats]:
    """For each person, rows of time and score in order of time."""
    rows: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in read_table(path, SCORE_COLUMNS):
        if abs(time := row.number("time")) > LONGEST_SECONDS:
            raise row.error("time looks like a clock time; give seconds from the first sample")
        rows[row.name("person").removeprefix("'")].append((time, row.number("score")))
    return {person: np.array(sorted(own)) for person, own in rows.items()}


def _rounded(row: Utterance | Glance) -> dict[str, str | float | None]:
    return {
        name: round(value, DECIMALS[name]) if isinstance(value, float) else value
        for name, value in row._asdict().items()
    }


def is_earlier_result(path: Path) -> bool:
    """Whether this is RTTM just as we write it, with nobody named by a person."""
    return path.is_file() and all(map(OWN_RTTM_LINE.fullmatch, path.read_bytes().splitlines()))
