"""The role N-gram (Eq. 3 of the role paper), turned into chances for actual people.

The model sees the roles of the last two holders of the floor, and predicts the next holder's role.
A trigram also predicts whether the floor returns to whoever had it before: with only two roles,
that is most of what there is to know.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge.units import Floats


class Weights(NamedTuple):
    """What a prior counts for against the sound (Eq. 7)."""

    scale: float  # lambda
    insertion_penalty: float  # for each change of the floor


class RolePrior:
    def __init__(self, model: Callable[..., Floats], role_count: int) -> None:
        """The model takes `history` (n, 2) of roles, with `role_count` for nobody.

        It gives (n, roles, 2) for a newcomer and for a return, or (n, roles, 1) for either. With
        a `role_count` of one, it treats everyone alike.
        """
        self._nobody, self.knows_roles = role_count, role_count > 1
        size = role_count + 1
        histories = np.indices((size, size), np.int64).reshape(2, -1).T
        self.log_chances = model(history=histories).reshape(size, size, role_count, -1)
        self.transitions = lru_cache(maxsize=32)(self._transitions)

    @classmethod
    def even(cls) -> "RolePrior":
        """Anyone is as likely to speak next as anyone else."""
        return cls(lambda history: np.zeros((len(history), 1, 1)), 1)

    def _transitions(self, roles: tuple[int, ...]) -> Floats:
        """Log P(next | previous, holder) as (previous, holder, next). The last index is nobody."""
        count = len(roles)
        role = np.array([*(roles if self.knows_roles else [0] * count), self._nobody])
        previous, holder, following = np.ogrid[: count + 1, : count + 1, :count]
        returning = (following == previous) & (self.log_chances.shape[-1] == 2)
        chances = np.exp(self.log_chances)[
            role[previous], role[holder], role[following], returning * 1
        ]

        # The chance of a newcomer in some role is shared among everyone who could be that one.
        newcomer = ~returning & (following != holder)
        rivals = newcomer.astype(int) @ (role[:count, None] == role[:count])
        chances = np.where(newcomer, chances / np.maximum(rivals, 1), chances)
        chances = np.where(following == holder, 0, chances)

        table = np.full((count + 1,) * 3, -np.inf)
        shares = chances / np.maximum(chances.sum(-1, keepdims=True), 1e-30)
        np.log(shares, out=table[..., :count], where=shares > 0)
        return table
