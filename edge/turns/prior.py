"""The role N-gram (Eq. 3 of the role paper), turned into chances for actual people.

The model sees the roles of the last two holders of the floor. It predicts the next holder's role,
and whether the floor returns to whoever had it before: with only two roles, that is most of what
there is to know.
"""

from functools import lru_cache

import numpy as np

from edge.inference import Model
from edge.units import Floats


class RolePrior:
    def __init__(self, model: Model, role_count: int) -> None:
        """The model takes `history` (n, 2) of roles, with `role_count` for nobody."""
        self._nobody = role_count
        size = role_count + 1
        histories = np.indices((size, size), np.int64).reshape(2, -1).T
        self._chances = np.exp(model(history=histories)).reshape(size, size, role_count, 2)
        self.transitions = lru_cache(maxsize=32)(self._transitions)

    def _transitions(self, roles: tuple[int, ...]) -> Floats:
        """Log P(next | previous, holder) as (previous, holder, next). The last index is nobody."""
        count = len(roles)
        role = np.array([*roles, self._nobody])
        previous, holder, following = np.ogrid[: count + 1, : count + 1, :count]
        returning = following == previous
        chances = self._chances[role[previous], role[holder], role[following], returning * 1]

        # The chance of a newcomer in some role is shared among everyone who could be that one.
        newcomer = ~returning & (following != holder)
        rivals = newcomer.astype(int) @ (role[:count, None] == role[:count])
        chances = np.where(newcomer, chances / np.maximum(rivals, 1), chances)
        chances = np.where(following == holder, 0, chances)

        table = np.full((count + 1,) * 3, -np.inf)
        shares = chances / np.maximum(chances.sum(-1, keepdims=True), 1e-30)
        np.log(shares, out=table[..., :count], where=shares > 0)
        return table
