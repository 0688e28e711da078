"""What both offline methods give: each voice's activity, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from edge.turns.speech import Speech, activity, bridged
from edge.units import Bools, Floats
from edge.voice.mfcc import STEP_RATE


@dataclass(frozen=True)
class Activity:
    speaking: Bools  # (steps, voices)
    chances: Floats  # (steps, voices), of speaking

    @classmethod
    def silent(cls) -> "Activity":
        return cls(np.zeros((0, 0), bool), np.zeros((0, 0)))

    @property
    def times(self) -> Floats:
        """The middle of each step."""
        return (np.arange(len(self.speaking)) + 0.5) / STEP_RATE

    def names(self, known: Sequence[Speech] = ()) -> list[str]:
        """A voice takes the name of the `known` person whose speech it shares, one to one.

        The rest are v1, v2 and so on, in the order in which they first speak.
        """
        people, named = activity(known, self.times), {}
        if people:
            shared = np.array([self.speaking[own].sum(0) for own in people.values()])
            pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
            named = {voice: [*people][row] for row, voice in pairs if shared[row, voice]}
        firsts = [np.append(column, True).argmax() for column in self.speaking.T]
        spare = (f"v{n + 1}" for n in range(len(firsts) + len(people)))
        spare = (name for name in spare if name not in people)
        named |= zip((n for n in np.argsort(firsts) if n not in named), spare, strict=False)
        return [named[voice] for voice in range(len(firsts))]

    def speech(self, names: Sequence[str]) -> list[Speech]:
        edges = np.diff(self.speaking, axis=0, prepend=False, append=False)
        return bridged(
            Speech(start, end, name)
            for name, column in zip(names, edges.T, strict=True)
            for start, end in (np.flatnonzero(column).reshape(-1, 2) / STEP_RATE).tolist()
        )
