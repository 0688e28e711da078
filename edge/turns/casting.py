"""Who has which role, from the order of their turns alone: Eq. 8 of the role paper."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edge.units import Bools, Floats

# The search is exhaustive up to this many castings, such as ten people in three roles.
BEAM = 60_000


def cast(
    turns: Sequence[int], fixed: Sequence[int | None], bigram: Floats, single: Bools
) -> tuple[int, ...]:
    """The likeliest role for each person, given who took each turn, unless theirs is `fixed`.

    `bigram` (roles + 1, roles) is log P(next role | role), with a last row for the opening turn. A
    role that is `single` goes to one person, unless all are and there are more people than roles.
    """
    roles, people = len(single), len(fixed)
    seats = np.where(single, -(-people // roles) if single.all() else 1, people)
    follows = np.zeros((people, people))
    for one, other in pairwise(turns):
        follows[one, other] += 1

    # People are cast one at a time, keeping the best so far. Those that say most come first.
    order = np.lexsort((-follows.sum(0) - follows.sum(1), [role is None for role in fixed]))
    castings, totals, taken = np.zeros((1, 0), int), np.zeros(1), np.zeros((1, roles), np.int8)
    for n, person in enumerate(order):
        options = totals[:, None] + bigram[-1] * (person in turns[:1])
        for other, role in zip(order[:n], castings.T, strict=True):
            options += (
                follows[other, person] * bigram[:-1] + follows[person, other] * bigram[:-1].T
            )[role]
        allowed = taken < seats if fixed[person] is None else np.arange(roles) == fixed[person]
        options = np.where(allowed, options, -np.inf).ravel()
        best = np.flatnonzero(options > -np.inf)
        if len(best) > BEAM:
            best = best[np.argpartition(-options[best], BEAM)[:BEAM]]
        parents, role = np.divmod(best, roles)
        castings, totals = np.column_stack([castings[parents], role]), options[best]
        taken = taken[parents] + np.eye(roles, dtype=np.int8)[role]
    return tuple(castings[totals.argmax(), np.argsort(order)].tolist())
