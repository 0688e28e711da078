"""Finished lists of who spoke when, and the turns in them (Eq. 1 of the role paper)."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from edge.units import Bools, Floats

BRIDGED_PAUSE_SECONDS = 0.3
# Shorter speech during someone else's turn is a backchannel, whatever the decoder's floor does.
SHORTEST_TURN_SECONDS = 0.8
# Longer speech is never a backchannel, even if it fails to win the floor.
LONGEST_BACKCHANNEL_SECONDS = 2.0
# After this much silence the floor is free, and even one word takes it.
FREE_FLOOR_SECONDS = 2.0


class Speech(NamedTuple):
    start: float
    end: float
    person: str


def by_talk(speech: Iterable[Speech]) -> dict[str, float]:
    """Seconds of speech for each person, the most talkative first."""
    talk: dict[str, float] = defaultdict(float)
    for start, end, person in speech:
        talk[person] += end - start
    return dict(sorted(talk.items(), key=lambda item: -item[1]))


def activity(speech: Iterable[Speech], times: Floats) -> dict[str, Bools]:
    """For each person, whether they speak at each of these rising times."""
    active: dict[str, Bools] = defaultdict(lambda: np.zeros(len(times), bool))
    for start, end, person in speech:
        active[person][slice(*times.searchsorted([start, end]))] = True
    return dict(active)


def bridged(speech: Iterable[Speech]) -> list[Speech]:
    """Segments in order of time: each person's speech, joined across their short pauses."""
    segments: list[Speech] = []
    latest: dict[str, int] = {}
    for start, end, person in sorted(speech):
        if person in latest and start - segments[latest[person]].end < BRIDGED_PAUSE_SECONDS:
            before = segments[latest[person]]
            segments[latest[person]] = before._replace(end=max(before.end, end))
        else:
            latest[person] = len(segments)
            segments.append(Speech(start, end, person))
    return segments


def floor_holders(speech: Iterable[Speech]) -> list[str]:
    """The box's turns, in order. Short remarks and speech inside another's make none."""
    holders: list[str] = []
    held_until = 0.0
    for start, end, person in bridged(speech):
        if _takes_floor(start, end, held_until):
            held_until = end
            if holders[-1:] != [person]:
                holders.append(person)
    return holders


def lone_speakers(speech: Iterable[Speech]) -> list[str]:
    """The role paper's turns (section 3): who speaks, in order, leaving out all overlap."""
    speech = [*speech]
    edges = np.unique([each[:2] for each in speech])
    active = activity(speech, (edges[:-1] + edges[1:]) / 2)
    names, table = (
        [*active],
        np.array([*active.values()], bool).reshape(len(active), len(edges[1:])),
    )
    order = np.nonzero(table[:, table.sum(0) == 1].T)[1]
    return [names[n] for n, _ in groupby(order.tolist())]


def backchannels(segments: Iterable[Speech]) -> Iterator[bool]:
    """For segments in order of time, whether each is a remark that leaves another the floor."""
    holder, held_until = None, -math.inf
    for start, end, person in segments:
        free = start - held_until >= FREE_FLOOR_SECONDS
        if free or person == holder or _takes_floor(start, end, held_until):
            holder, held_until = person, max(end, held_until)
        yield person != holder and end - start <= LONGEST_BACKCHANNEL_SECONDS


def _takes_floor(start: float, end: float, held_until: float) -> bool:
    return end - start >= SHORTEST_TURN_SECONDS and end > held_until


def said_within(speech: Iterable[Speech], first: float, seconds: float) -> list[Speech]:
    """What is said in the `seconds` from `first`, timed from there, without slivers."""
    cut = (Speech(max(a - first, 0), min(b - first, seconds), person) for a, b, person in speech)
    return [each for each in cut if each.end - each.start > 0.05]
