"""Trains the role N-grams of `edge.turns.prior` (Eq. 2 and 3 of the role paper)."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge.formats.roles import RoleList
from edge.lab.graphs import Graph
from edge.lab.splits import is_left_out
from edge.turns.roles import poster_roles
from edge.turns.speech import Speech, by_talk, lone_speakers
from edge.units import Floats, Ints
from edge.updates.stored import ModelFile

log = logging.getLogger(__name__)

# Each order is smoothed with this many imagined turns from the order below.
BACKOFF_TURNS = 3.0
# A table's impossible changes keep this chance, so that the sound can still overrule it.
LEAST_CHANCE = 1e-3

# Who held the floor in one conversation, in order, and each one's role.
Turns = tuple[Sequence[str], Mapping[str, int]]


def labelled_turns(
    meetings: Mapping[str, list[Speech]], role_list: RoleList | None, splits: Collection[str]
) -> list[tuple[list[str], dict[str, str]]]:
    """Who held the floor, and everyone's role, for the meetings that are in one of `splits`."""
    found = []
    for name, speech in meetings.items():
        split = role_list.split(name) if role_list else "train"
        if is_left_out(name):
            continue
        if split not in ("train", "dev", "test", ""):
            log.warning("leaving out %s, as its split %s is not train, dev or test", name, split)
        if split not in splits:
            continue
        if cast := role_list.cast(name, [*by_talk(speech)]) if role_list else poster_roles(speech):
            found.append((lone_speakers(speech), cast))
    return found


def changes(conversations: Iterable[Turns], role_count: int) -> Ints:
    """A row for each turn: the previous, current and next role, and whether the floor returns."""
    rows = []
    for holders, roles in conversations:
        people: list[str | None] = [None, None, *holders]
        role = [role_count, role_count, *(roles[person] for person in holders)]
        rows += [(*role[n : n + 3], people[n] == people[n + 2]) for n in range(len(holders))]
    return np.array(rows, int).reshape(-1, 4)


@dataclass(frozen=True)
class RoleNgram:
    # (previous role, holder's role, next role, returning). Only a trigram can see a return.
    log_chances: Floats

    @classmethod
    def fit(cls, rows: Ints, role_count: int, order: int = 3) -> "RoleNgram":
        counts = np.zeros((role_count + 1, role_count + 1, role_count, 2))
        np.add.at(counts, tuple(rows.T), 1)
        if order < 3:
            counts = counts.sum(-1, keepdims=True)
        chances: Floats = np.full(counts.shape[2:], 1 / counts[0, 0].size)
        for seen in (counts.sum((0, 1)), counts.sum(0), counts)[:order]:
            total = seen.sum((-2, -1), keepdims=True)
            chances = (seen + BACKOFF_TURNS * chances) / (total + BACKOFF_TURNS)
        return cls(np.log(np.broadcast_to(chances, counts.shape)))

    @classmethod
    def from_table(cls, table: Floats, order: int) -> "RoleNgram":
        """From P(next role | role). The unigram is how often that gives each role the floor."""
        bigram = np.maximum(table, LEAST_CHANCE)
        bigram /= bigram.sum(1, keepdims=True)
        # Half a step each time converges even where two roles strictly alternate.
        unigram = np.linalg.matrix_power((bigram + np.eye(len(table))) / 2, 4096).mean(0)
        chances = np.vstack([bigram, unigram]) if order > 1 else unigram
        size = len(table) + 1
        return cls(np.log(np.broadcast_to(chances[..., None], (size, size, len(table), 1))))

    @property
    def role_count(self) -> int:
        return len(self.log_chances) - 1

    def __call__(self, history: Ints) -> Floats:
        return self.log_chances[history[:, 0], history[:, 1]]

    def perplexity(self, rows: Ints) -> float:
        previous, holder, following, returning = rows.T
        returning = returning * (self.log_chances.shape[-1] - 1)
        total = self.log_chances[previous, holder, following, returning].sum()
        return float(np.exp(-total / max(len(rows), 1)))

    def export(self) -> bytes:
        graph = Graph("role_prior")
        table = graph("GatherND", self.log_chances, graph.input("history", 2, integers=True))
        return graph.finish(table, "log_chances", list(self.log_chances.shape[2:]))

    def describe(self) -> ModelFile:
        nobody = self.role_count
        history = np.array([[nobody, nobody], [nobody, 0], [0, nobody - 1], [nobody - 1, 0]])
        return ModelFile.of(self.export(), {"history": history}, self(history))
