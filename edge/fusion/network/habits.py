"""What each place has sounded like of late. It is only ever in memory, and can be erased."""

from collections.abc import Sequence

import numpy as np

from edge.fusion.network.sound import BANDS, PITCHES, Hearing
from edge.roster import Slot
from edge.spatial.votes import RUNGS
from edge.units import TICK_SECONDS, TICK_STEPS, Floats

FADING = 0.5 ** (TICK_SECONDS / 20)
# What is summed for each place, and how wide each sum is.
WIDTHS = {
    "ticks": 1,
    "weight": 1,
    "talk": 1,
    "together": 1,
    "loudness": 1,
    "coherence": BANDS,
    "farther": BANDS,
    "rungs": len(RUNGS),
    "pitches": len(PITCHES),
}
_ENDS = np.cumsum([*WIDTHS.values()]).tolist()
AT = {name: slice(end - WIDTHS[name], end) for name, end in zip(WIDTHS, _ENDS, strict=True)}
TRAITS = slice(AT["coherence"].start, AT["rungs"].stop)
# The share of cells that a place wins while someone plainly talks there.
TALKING_SHARE = 0.06


class SlotTable:
    """A row of numbers for each place that is listened to. A new place starts with zeros."""

    def __init__(self, width: int) -> None:
        self.rows: Floats = np.zeros((0, width), np.float32)
        self._slots: list[Slot] = []

    def seat(self, slots: Sequence[Slot]) -> Floats:
        if slots != self._slots:
            kept = dict(zip(self._slots, self.rows, strict=True))
            self.rows = np.zeros((len(slots), self.rows.shape[1]), np.float32)
            for row, slot in zip(self.rows, slots, strict=True):
                row[:] = kept.get(slot, 0)
            self._slots = [*slots]
        return self.rows


class Habits:
    def __init__(self) -> None:
        self._sums = SlotTable(_ENDS[-1])

    def forget(self) -> None:
        self._sums.seat([])

    def update(
        self, slots: Sequence[Slot], heard: Hearing, rungs: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each place's habits, its voice at each step, and how much of the time it talks.

        The voice is its harmonics' strength, and their likeness to its own and to another's.
        """
        sums = self._sums.seat(slots)
        pitches = np.maximum(heard.harmonics, 0) ** 2
        likeness = _unit(pitches) @ _unit(sums[:, AT["pitches"]]).T
        own = np.eye(len(slots), dtype=bool)[:, None]
        voice = [
            np.log1p(heard.harmonics.max(-1)),
            (likeness * own).sum(-1),
            (likeness * ~own).max(-1),
        ]

        share = (heard.shares[1] + 0.3 * heard.shares[0])[:, None]
        talk = share**2 / (share**2 + TALKING_SHARE**2)
        weight = talk**2
        now = np.concatenate(
            [
                np.ones_like(talk),
                weight,
                talk,
                weight * (talk.T * ~own[:, 0]).max(1, keepdims=True),
                weight * heard.loudness[:, None],
                weight / TICK_STEPS * heard.coherence[1].sum(1),
                weight * (4 / TICK_STEPS) * heard.probes[-1].sum(1),
                weight * rungs / (rungs.sum(1, keepdims=True) + 1e-3),
                pitches.sum(1) * talk,
            ],
            axis=1,
        )
        sums *= FADING
        sums += now

        weights = sums[:, AT["weight"]] + 1e-12
        usual = sums[:, AT["loudness"]] / weights
        everyones = sums[:, AT["loudness"]].sum() / weights.sum()
        talking = sums[:, AT["talk"]] / (sums[:, AT["ticks"]] + 4)
        habits = [
            np.log1p(sums[:, : AT["weight"].stop]),
            talking,
            weights / weights.sum(),
            sums[:, AT["together"]] / (weights + 0.1),
            (usual - everyones).clip(-5, 5),
            (heard.loudness[:, None] - usual).clip(-8, 4),
            (heard.loudness[:, None] - everyones).clip(-8, 4),
            sums[:, TRAITS] / (weights + 0.1),
        ]
        return np.concatenate(habits, axis=1), np.array(voice).transpose(1, 2, 0), talking[:, 0]


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.sqrt((rows * rows).sum(-1, keepdims=True)) + 1e-6))
