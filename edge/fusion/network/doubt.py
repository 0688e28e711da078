"""How sure the network must be that a voice with no face is at this board, and not at the next.

A lone presenter and a lone neighbour sound much alike, and a booth is empty for most of the day.
So the bar is higher until there is someone to talk to, and far higher while a camera sees nobody.
"""

from collections.abc import Sequence

import numpy as np

from edge.roster import Slot
from edge.units import TICK_SECONDS, TICK_STEPS, Bools, Floats

# The bars, in log-odds of belonging.
IN_COMPANY, ALONE, WATCHED_AND_ALONE = 0.0, 2.0, 10.0
# Belonging is averaged over the latest speech from a direction, this much at the most.
MEMORY_TICKS = round(3 / TICK_SECONDS)
# Company is someone seen, or two directions that each have this much recent talk.
COMPANY_TICKS = 0.6 / TICK_SECONDS
TALK_FADING = 0.5 ** (TICK_SECONDS / 30)
# A direction gets a name once it clears the bar, and so many recent steps are this surely speech.
NAMING_STEPS, NAMING_LOG_ODDS = 6, 1.0


def has_spoken(log_odds: Floats) -> Bools:
    """For the network's rows of recent steps."""
    return np.asarray((log_odds > NAMING_LOG_ODDS).sum(1) >= NAMING_STEPS)


class Doubt:
    def __init__(self, has_neighbours: bool) -> None:
        self._has_neighbours = has_neighbours
        # For each place: its mean log-odds of belonging, the ticks behind that, and its talk.
        self._known: dict[Slot, tuple[float, int, float]] = {}

    def forget(self) -> None:
        self._known.clear()

    def admit(
        self, slots: Sequence[Slot], placed: Bools, log_odds: Floats, belongs: Floats, watched: bool
    ) -> Bools:
        """Take the network's outputs for a tick, and say whose speech counts."""
        trust, ticks, talk = np.array([self._known.get(slot, (0, 0, 0)) for slot in slots], float).T
        speaking = log_odds[:, -2 * TICK_STEPS :].max(1) > 0
        ticks = np.minimum(ticks + speaking, MEMORY_TICKS)
        trust += speaking * (belongs[:, 0] - trust) / np.maximum(ticks, 1)

        if not self._has_neighbours or placed.any() or (talk >= COMPANY_TICKS).sum() > 1:
            bar = IN_COMPANY
        else:
            bar = WATCHED_AND_ALONE if watched else ALONE
        admitted: Bools = placed | (trust > bar)
        talk = talk * TALK_FADING + admitted * (log_odds[:, :TICK_STEPS].min(1) > NAMING_LOG_ODDS)
        self._known = dict(zip(slots, zip(trust, ticks, talk, strict=True), strict=True))
        return admitted
