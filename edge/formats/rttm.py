"""RTTM: who spoke when, one stretch of speech on each line."""

from pathlib import Path
from typing import NamedTuple

from edge.formats.table import Row
from edge.formats.text import reading


class Speech(NamedTuple):
    start: float
    end: float
    person: str


def read_rttm(path: Path) -> list[Speech]:
    """The SPEAKER lines, in order of time."""
    speech = []
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            fields = line.split()
            if not fields or fields[0].startswith((";", "#")) or fields[0].upper() == "SPKR-INFO":
                continue
            row = Row(path, number, {})
            if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10:
                raise row.error("expected SPEAKER file 1 start duration <NA> <NA> name <NA> <NA>")
            row.cells = {"start": fields[3], "duration": fields[4], "name": fields[7]}
            start, duration = row.number("start"), row.number("duration")
            if min(start, duration) < 0:
                raise row.error("start and duration cannot be negative")
            speech.append(Speech(start, start + duration, row.name("name")))
    return sorted(speech)


def rttm_line(recording: str, speech: Speech) -> str:
    name = "_".join(recording.split()) or "recording"
    times = f"{speech.start:.3f} {speech.end - speech.start:.3f}"
    return f"SPEAKER {name} 1 {times} <NA> <NA> {speech.person} <NA> <NA>\n"
