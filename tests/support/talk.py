"""One short poster talk with a known answer."""

import numpy as np

from edge.config import Array, Config
from edge.events import Segment
from edge.vision.heads import Head
from tests.support.meeting import write_rttm
from tests.support.sound import CENTRE, head_at, heard, ring, write_recording

MICS = ring(6, 0.045)
CONFIG = Config(array=Array(mics=MICS.tolist(), position=CENTRE.tolist()))
SECONDS = 16
AZIMUTHS = {"zoe": 28, "ana": 85, "ben": 125}
# Zoe presents, Ana asks, and Ben only agrees.
SPEECH = [
    ("zoe", 1.0, 5.0),
    ("ben", 5.4, 5.9),
    ("zoe", 6.3, 8.0),
    ("ana", 8.8, 11.5),
    ("zoe", 12.2, 15.0),
]
SPEAKERS = [name for name, *_ in SPEECH]


def audio(mics=MICS, speech=SPEECH, seconds=SECONDS):
    talks = [(head_at(AZIMUTHS[name]), start, end) for name, start, end in speech]
    return heard(CENTRE + mics, talks, seconds)


def heads(names=AZIMUTHS, seconds=SECONDS):
    """Everyone faces the poster, ten times a second."""
    return [
        Head(tenth / 10, name, *head_at(AZIMUTHS[name]).round(3).tolist(), AZIMUTHS[name] + 180, 0)
        for tenth in range(round(seconds * 10))
        for name in sorted(names)
    ]


def labelled(folder, speech=SPEECH, marked=None):
    """A recording in which no camera sees Zoe. Its reference is `marked`, or else the truth."""
    write_recording(folder, MICS, audio(speech=speech), heads(["ana", "ben"]))
    write_rttm(folder / "reference.rttm", [(a, b, name) for name, a, b in marked or speech], "site")
    return folder


def write_rounds(folder, rounds):
    """A recording of the talk, so many times over."""
    speech = [(n, a + SECONDS * k, b + SECONDS * k) for k in range(rounds) for n, a, b in SPEECH]
    seconds = rounds * SECONDS
    return write_recording(
        folder, MICS, audio(speech=speech, seconds=seconds), heads(seconds=seconds)
    )


def segments(events):
    found = [event for event in events if isinstance(event, Segment)]
    return sorted(found, key=lambda segment: segment.start)


def assert_matches(found, names=None, speech=SPEECH, tolerance=0.35):
    """`found` is (person, start, end) in order. `names` renames the script's people."""
    assert speech, "nothing is expected, so nothing would be compared"
    assert [person for person, *_ in found] == [(names or {}).get(n, n) for n, *_ in speech]
    np.testing.assert_allclose([row[1:] for row in found], [s[1:] for s in speech], atol=tolerance)
