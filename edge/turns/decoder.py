"""One Viterbi search over two layers: who is speaking, and who holds the floor.

The upper layer's state is the last two holders of the floor, so that a role trigram can score each
change (Eq. 7 of the role paper). Below it every person is speaking or not, and speech is likelier
from the holder. Given the floor's path the people are independent, so each upper state carries one
number for each of them: how far their best speaking path leads their best silent one.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.turns.prior import RolePrior
from edge.units import Floats, Ints


@dataclass(frozen=True)
class DecoderSettings:
    """Costs are in the units of the evidence: log-odds, summed over steps."""

    biases: tuple[float, ...] = (-0.2, 1.0)  # added to the evidence, for each role
    limit: float = 4.0  # no one step counts for more than this
    switch_cost: float = 14.0  # to start or to stop speaking
    holder_bonus: float = 0.4  # for each step that the holder speaks
    prior_scale: float = 2.0  # lambda in Eq. 7
    insertion_penalty: float = 4.0  # for each change of the floor


class Decision(NamedTuple):
    holder: str | None
    speaking: frozenset[str]


class _Step(NamedTuple):
    people: tuple[str, ...]
    sources: Ints  # (states,): the state one step earlier on each state's best path
    leads: Floats  # (states, people)


class Decoder:
    """Decides each step `lag_steps` after hearing it. With None, all wait for `finish`."""

    def __init__(self, prior: RolePrior, settings: DecoderSettings, lag_steps: int | None) -> None:
        self._prior = prior
        self._settings = settings
        self._lag_steps = lag_steps
        self._people: tuple[str, ...] = ()
        # State previous * (people + 1) + holder, where the index after the last person is nobody.
        self._totals: Floats = np.zeros(1)
        self._leads: Floats = np.zeros((1, 0))
        self._undecided: deque[_Step] = deque()

    def push(
        self, people: tuple[str, ...], roles: tuple[int, ...], scores: Floats
    ) -> list[Decision]:
        """Take log-odds (people, steps), and return the steps that have now waited long enough."""
        settings, size = self._settings, len(people) + 1
        origins = self._regroup(people) if people != self._people else None
        chances = self._prior.transitions(roles)
        changes = np.full_like(chances, -np.inf)
        np.multiply(settings.prior_scale, chances, out=changes, where=chances > -np.inf)
        changes -= settings.insertion_penalty
        states = np.arange(size * size)
        bonus = settings.holder_bonus * (states[:, None] % size == np.arange(size - 1))
        holders = states // size

        totals, leads = self._totals, self._leads
        biased = scores.T + [settings.biases[role] for role in roles]
        for evidence in biased.clip(-settings.limit, settings.limit):
            routes = totals.reshape(size, size, 1) + changes
            arriving = routes.max(0).ravel()
            sources = np.where(arriving > totals, routes.argmax(0).ravel() * size + holders, states)
            before = leads[sources].clip(-settings.switch_cost, settings.switch_cost)
            leads = before + (bonus + evidence)
            gains = np.maximum(leads, 0) - np.maximum(before, 0)
            totals = np.maximum(arriving, totals) + gains.sum(1)
            if origins is not None:
                sources, origins = origins[sources], None
            self._undecided.append(_Step(people, sources, leads))
        self._totals, self._leads = totals - totals.max(), leads
        return [] if self._lag_steps is None else self._decide(self._lag_steps)

    def finish(self) -> list[Decision]:
        return self._decide(0)

    def _regroup(self, people: tuple[str, ...]) -> Ints:
        """Carry the search over to a new group. Returns the old state behind each new one."""
        old, size = self._people, len(people) + 1
        moved = np.array([*(people.index(p) if p in people else size - 1 for p in old), size - 1])
        targets = (moved[:, None] * size + moved).ravel()
        # States that differ only in who has left become one, and the best of them survives.
        best_first = np.argsort(-self._totals, kind="stable")
        reached, first = np.unique(targets[best_first], return_index=True)
        origins = np.zeros(size * size, int)
        origins[reached] = best_first[first]

        totals = np.full(size * size, -np.inf)
        totals[reached] = self._totals[origins[reached]]
        leads = np.full((size * size, size), -self._settings.switch_cost, float)
        leads[:, moved[:-1]] = self._leads[origins]
        self._people, self._totals, self._leads = people, totals, leads[:, :-1]
        return origins

    def _decide(self, keep: int) -> list[Decision]:
        """Trace the best path back, and give up all but its last `keep` steps."""
        count = len(self._undecided) - keep
        if count <= 0:
            return []
        state, cost = int(self._totals.argmax()), self._settings.switch_cost
        later: dict[str, bool] = {}
        path = []
        for people, sources, leads in reversed(self._undecided):
            # A lead smaller than the cost of switching cannot overturn what comes after it.
            later = {
                person: later[person] if person in later and abs(lead) <= cost else lead > 0
                for person, lead in zip(people, leads[state].tolist(), strict=True)
            }
            path.append(((*people, None)[state % (len(people) + 1)], later))
            state = int(sources[state])
        for _ in range(count):
            self._undecided.popleft()
        return [
            Decision(holder, frozenset(person for person, on in speaking.items() if on))
            for holder, speaking in reversed(path[keep:])
        ]
