"""Stretches of many lessons side by side, in the order in which the network steps through them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from edge.fusion.network.scoring import OUTPUT_STEPS
from edge.lab.network.examples import Lesson
from edge.lab.network.model import HIDDEN, NOTES, Memory
from edge.units import TICK_STEPS, Bools, Ints

Stretch = tuple[Lesson, slice]


class Batch:
    """Rows are sorted by how long their place has been listened to, and the longest runs first.

    So each step of the recurrence takes a block of rows, and the first rows of the state.
    """

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        parts = [_labels(*each) for each in stretches]
        speaking, counts, belongs = map(np.concatenate, zip(*parts, strict=True))
        source = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])
        tick, run = (
            _numbered(
                source, np.concatenate([getattr(each, key)[rows] for each, rows in stretches])
            )
            for key in ("tick", "run")
        )
        lengths, by_run = np.bincount(run), np.argsort(run, kind="stable")
        age = np.empty_like(run)
        age[by_run] = np.arange(len(run)) - np.repeat(lengths.cumsum() - lengths, lengths)
        order = np.lexsort((run, -lengths[run], age))
        self.restore = np.argsort(order)
        self._blocks: list[int] = np.bincount(age).tolist()

        # Each row's forerunners. A row past the last stands for those before its run began.
        before = np.full(len(run) + 1, len(run))
        steps_back = np.repeat([0, *self._blocks[:-1]], self._blocks)
        before[:-1] = np.where(steps_back, np.arange(len(run)) - steps_back, len(run))
        earlier = [before[:-1]]
        while len(earlier) < NOTES:
            earlier.append(before[earlier[-1]])
        self._earlier = torch.from_numpy(np.column_stack(earlier).ravel())
        self._tick = torch.from_numpy(tick[order])

        inputs = np.concatenate([lesson.inputs[rows] for lesson, rows in stretches])
        self.source = torch.from_numpy(source[order])
        self.inputs, self.speaking, self.counts, self.belongs = (
            torch.from_numpy(each[order]).float() for each in (inputs, speaking, counts, belongs)
        )

    def others(self, rows: Tensor) -> Tensor:
        sums = torch.zeros_like(rows).index_add(0, self._tick, rows)
        return sums.index_select(0, self._tick) - rows

    def recur(self, layer: Memory, rows: Tensor) -> Tensor:
        states = [rows.new_zeros(self._blocks[0], HIDDEN)]
        for block in rows.split(self._blocks):
            state = states[-1]
            states.append(layer(block, state if len(state) == len(block) else state[: len(block)]))
        return torch.cat(states[1:])

    def earlier(self, notes: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(notes, (0, 0, 0, 1))
        return padded.index_select(0, self._earlier).reshape(len(notes), -1)


def _numbered(source: Ints, values: Ints) -> Ints:
    return np.unique(source * (values.max() + 1) + values, return_inverse=True)[1]


def _labels(lesson: Lesson, rows: slice) -> tuple[Bools, Bools, Bools]:
    """Speech in each output step, which steps count, and whether a place is a known speaker's."""
    tick, stands_for = lesson.tick[rows], lesson.stands_for[rows]
    steps = (tick[:, None] + 1) * TICK_STEPS + np.arange(-OUTPUT_STEPS, 0)
    speaking = np.asarray((lesson.spoken[:, steps.clip(0)] & stands_for.T[..., None]).any(0))
    has_spoken = np.maximum.accumulate(lesson.spoken, axis=1)[:, steps[:, -1]]
    belongs = (has_spoken.T & stands_for).any(1) | lesson.placed[rows]
    # Nothing is asked about the time before a place was first listened to.
    _, firsts, run = np.unique(lesson.run[rows], return_index=True, return_inverse=True)
    return speaking, steps >= (tick[firsts][run] * TICK_STEPS)[:, None], belongs[:, None]
