"""Trains the role trigram of `edge.turns.prior` from who spoke when."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge.formats.rttm import Speech
from edge.lab.graphs import Graph
from edge.turns.segments import BRIDGED_PAUSE_SECONDS, SHORTEST_TURN_SECONDS
from edge.units import Floats, Ints

# Each order is smoothed with this many imagined turns from the order below.
BACKOFF_TURNS = 3.0


def floor_holders(speech: Iterable[Speech]) -> list[str]:
    """Who took the floor, in order. Short remarks and speech inside another's do not take it."""
    segments: list[Speech] = []
    latest: dict[str, int] = {}
    for start, end, person in sorted(speech):
        if person in latest and start - segments[latest[person]].end < BRIDGED_PAUSE_SECONDS:
            before = segments[latest[person]]
            segments[latest[person]] = before._replace(end=max(before.end, end))
        else:
            latest[person] = len(segments)
            segments.append(Speech(start, end, person))
    holders: list[str] = []
    held_until = 0.0
    for start, end, person in segments:
        if end - start >= SHORTEST_TURN_SECONDS and end > held_until:
            held_until = end
            if holders[-1:] != [person]:
                holders.append(person)
    return holders


def changes(holders: Sequence[str], roles: Mapping[str, int], role_count: int) -> Ints:
    """A row for each turn: the previous, current and next role, and whether the floor returns."""
    people: list[str | None] = [None, None, *holders]
    role = [role_count, role_count, *(roles[person] for person in holders)]
    rows = [(*role[n : n + 3], people[n] == people[n + 2]) for n in range(len(holders))]
    return np.array(rows, int).reshape(-1, 4)


@dataclass(frozen=True)
class RoleTrigram:
    log_chances: Floats  # (previous role, holder's role, next role, returning)

    @classmethod
    def fit(cls, rows: Ints, role_count: int) -> "RoleTrigram":
        counts = np.zeros((role_count + 1, role_count + 1, role_count, 2))
        np.add.at(counts, tuple(rows.T), 1)
        chances: Floats = np.full((role_count, 2), 0.5 / role_count)
        for seen in (counts.sum((0, 1)), counts.sum(0), counts):
            total = seen.sum((-2, -1), keepdims=True)
            chances = (seen + BACKOFF_TURNS * chances) / (total + BACKOFF_TURNS)
        return cls(np.log(chances))

    def __call__(self, history: Ints) -> Floats:
        return self.log_chances[history[:, 0], history[:, 1]]

    def perplexity(self, rows: Ints) -> float:
        return float(np.exp(-self.log_chances[tuple(rows.T)].sum() / max(len(rows), 1)))

    def export(self) -> bytes:
        graph = Graph("role_prior")
        table = graph("GatherND", self.log_chances, graph.input("history", 2, integers=True))
        return graph.finish(table, "log_chances", list(self.log_chances.shape[2:]))
