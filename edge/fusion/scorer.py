"""What the pipeline asks of a method."""

from typing import NamedTuple, Protocol

from edge.observer import Observation, Observer
from edge.turns.roles import Roles
from edge.units import Floats

# Every decision waits this long for the sound that follows it, in the scorer or in the decoder.
LAG_TICKS = 3
# The score of anyone while there is no sound.
SILENT_LOG_ODDS = -12.0


class Scored(NamedTuple):
    seen: Observation
    log_odds: Floats  # of speaking, (people, steps)


class Scorer(Protocol):
    # How long the decoder waits, and how far to each side the reported scores are averaged.
    lag_ticks: int
    smoothing_steps: int

    @property
    def observer(self) -> Observer: ...

    def push(self, seen: Observation, roles: Roles) -> list[Scored]:
        """Take the observer's newest tick, and give any tick that is now scored."""

    def finish(self) -> list[Scored]: ...

    def forget(self) -> None:
        """A conversation has closed."""
