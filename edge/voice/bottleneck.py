"""Agglomerative information-bottleneck clustering (section 4 of the role paper).

Each piece of speech x is described by p(y|x), over the components y of a mixture. The next two
clusters to be merged are those that lose least of I(C;Y) - I(X;C) / BETA. Normalised mutual
information (NMI) is the share of I(X;Y) that is left.

Merging n pieces costs n squared, so long recordings are first reduced a block at a time. That keeps
the whole linear in their length.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge.units import Floats, Ints

BETA = 10.0
BLOCK_PIECES = 480
# Each block is reduced to this share of its pieces.
REDUCTION = 4


class Partition(NamedTuple):
    labels: Ints  # of each piece, from 0
    nmi: float


def partitions(counts: Floats, most: int) -> Iterator[Partition]:
    """From at most `most` clusters down to one. `counts` (pieces, y) is p(x, y), unscaled."""
    joint = (counts / counts.sum() + 1e-20).astype(np.float32)
    whole = max(_information(joint), 1e-9)
    labels: Ints = np.arange(len(joint))
    while len(joint) > BLOCK_PIECES:
        merged: list[Floats] = []
        parents = []
        for block in np.array_split(joint, -(-len(joint) // BLOCK_PIECES)):
            own, rows = next(_merges(block, len(block) // REDUCTION))
            parents.append(own + sum(map(len, merged)))
            merged.append(rows)
        joint, labels = np.concatenate(merged), np.concatenate(parents)[labels]
    for own, rows in _merges(joint, most):
        yield Partition(own[labels], _information(rows) / whole)


def _information(joint: Floats) -> float:
    independent = np.outer(joint.sum(1), joint.sum(0))
    return float((joint * np.log(joint / independent.clip(min=1e-35))).sum())


def _worth(joint: Floats) -> Floats:
    """Each cluster's term in the objective, less what no merge changes."""
    mass = joint.sum(-1)
    return np.asarray((joint * np.log(joint)).sum(-1) - (1 - 1 / BETA) * mass * np.log(mass))


def _merges(joint: Floats, most: int) -> Iterator[tuple[Ints, Floats]]:
    """Each row's cluster, and the clusters' rows, for `most` clusters and every smaller number."""
    # Single precision keeps its digits only where the numbers are near one.
    scale = np.float32(len(joint) / joint.sum())
    rows, labels, alive = joint * scale, np.arange(len(joint)), np.arange(len(joint))
    worth, losses = _worth(rows), np.full((len(rows), len(rows)), np.inf, np.float32)

    def weigh(one: int, others: Ints) -> None:
        loss = worth[one] + worth[others] - _worth(rows[one] + rows[others])
        losses[one, others] = losses[others, one] = loss

    for one in alive[1:]:
        weigh(one, alive[:one])
    while True:
        if len(alive) <= most:
            yield alive.searchsorted(labels), rows[alive] / scale
        if len(alive) == 1:
            return
        kept, gone = divmod(int(losses.argmin()), len(losses))
        rows[kept] += rows[gone]
        worth[kept], labels[labels == gone], alive = _worth(rows[kept]), kept, alive[alive != gone]
        losses[gone] = losses[:, gone] = np.inf
        weigh(kept, alive[alive != kept])
