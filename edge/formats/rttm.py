"""RTTM: who spoke when, one stretch of speech on each line."""

import csv
import re
from pathlib import Path

from edge.errors import InputError
from edge.formats.table import SEPARATORS, Row, Spellings
from edge.formats.text import reading
from edge.turns.speech import Speech
from edge.units import LONGEST_SECONDS

# The format's other kinds of line, which say nothing of who spoke.
OTHER_TYPES = re.compile(
    r"SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|(NON-)?LEX(EME)?|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)
# A spreadsheet puts its own separator between the fields.
FIRST_SEPARATOR = re.compile(rf'\s*"?[\w/-]+"? *([{SEPARATORS}])')
MAX_FILE_CHARACTERS = 255
# A whole number after a name may be its second word, so it is not taken for a confidence.
NOT_A_NAME = re.compile(r"<?NA>?|(\d*[.,]\d+)?", re.IGNORECASE)


def read_rttms(path: Path) -> dict[str, list[Speech]]:
    """For each recording that the file names, its SPEAKER lines in order of time."""
    recordings: dict[str, list[Speech]] = {}
    spellings: Spellings = {}
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            row = Row(path, number, {}, spellings)
            if line.lstrip('" \t').startswith((";;", "#")):
                continue
            fields = _fields(line)
            if not any(fields) or OTHER_TYPES.fullmatch(fields[0].upper()):
                continue
            # The last two fields follow the name, which is the only one that may hold spaces.
            name, rest = (fields[7:-2], fields[-2:]) if fields[10:] else (fields[7:8], fields[8:])
            if (
                fields[0].upper() != "SPEAKER"
                or not name
                or "<NA>" in map(str.upper, name[:-1])
                or not all(map(NOT_A_NAME.fullmatch, rest))
            ):
                raise row.error("expected SPEAKER file 1 start duration <NA> <NA> name <NA> <NA>")
            row.cells = {
                "file": fields[1],
                "start": fields[3],
                "duration": fields[4],
                "name": " ".join(name),
            }
            start, duration = row.number("start"), row.number("duration")
            if min(start, duration) < 0:
                raise row.error("start and duration cannot be negative")
            if start + duration > LONGEST_SECONDS:
                raise row.error("the times are too large; give seconds from the first sample")
            if row.cells["name"].upper() == "<NA>":
                raise row.error("the eighth field must name the speaker")
            speech = Speech(start, start + duration, row.name("name"))
            recordings.setdefault(row.name("file", MAX_FILE_CHARACTERS), []).append(speech)
    return {name: sorted(speech) for name, speech in recordings.items()}


def read_rttm(path: Path) -> list[Speech]:
    """The speech of a file that describes one recording."""
    recordings = read_rttms(path)
    if len(recordings) > 1:
        first, second, *_ = recordings
        raise InputError(
            f"{path} describes several recordings, such as {first} and {second}; "
            "keep only the lines of one"
        )
    return next(iter(recordings.values()), [])


def _fields(line: str) -> list[str]:
    found = FIRST_SEPARATOR.match(line)
    if found and line.count(found[1]) >= 7:
        cells = next(csv.reader([line.strip()[: csv.field_size_limit()]], delimiter=found[1]))
        return [cell.strip() for cell in cells[:10]] + [cell for cell in cells[10:] if cell.strip()]
    return line.strip(f'{SEPARATORS}" \n').split()


def rttm_line(recording: str, speech: Speech) -> str:
    name = "_".join(recording.split()) or "recording"
    times = f"{speech.start:.3f} {speech.end - speech.start:.3f}"
    return f"SPEAKER {name} 1 {times} <NA> <NA> {speech.person} <NA> <NA>\n"
