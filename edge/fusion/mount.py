"""Notices when voices keep coming from beside the heads: the array or a camera has been turned.

One voice with no head proves nothing, since the presenter is often out of view. Several voices,
each the same angle away from a head, while none is on one, do.
"""

from collections.abc import Sequence

import numpy as np

from edge.spatial.geometry import turn_between
from edge.units import TICK_SECONDS

SECTORS = 36
OFFSETS = np.arange(-180.0, 180.0, 2.0)
CLEAR_HEIGHT = 0.1
ON_A_HEAD_DEGREES = 5.0
LEAST_OFFSET_DEGREES = 9.0
# In seconds of clear sound.
HALF_LIFE_SECONDS = 90.0
VOICE_SECONDS = 1.0
JUDGE_EVERY_TICKS = 16
# How many judgements in a row change the verdict. Two voices may be a presenter and a neighbour who
# happen to stand as two silent visitors do, so they must keep it up for longer than a visit lasts.
STEADY_JUDGEMENTS, TWO_VOICE_JUDGEMENTS = 4, 45


class MountWatch:
    def __init__(self) -> None:
        # How far counter-clockwise of the heads their voices are, once that is beyond doubt.
        self.offset: float | None = None
        self._seconds = np.zeros(SECTORS)
        self._hits = np.zeros((SECTORS, len(OFFSETS)))
        self._ticks = 0
        self._suspected = 0.0
        self._dissent = 0

    def hear(self, azimuth: float, height: float, heads: Sequence[float]) -> None:
        """Take a tick's highest peak, and the azimuths of the heads in view."""
        if height < CLEAR_HEIGHT or not heads:
            return
        sector = int(azimuth * SECTORS / 360) % SECTORS
        misses = turn_between(np.subtract(azimuth, heads)[:, None], OFFSETS)
        self._seconds[sector] += TICK_SECONDS
        self._hits[sector] += TICK_SECONDS * (np.abs(misses).min(0) <= ON_A_HEAD_DEGREES)
        self._ticks += 1
        if self._ticks % JUDGE_EVERY_TICKS == 0:
            self._judge()

    def _judge(self) -> None:
        fading = 0.5 ** (JUDGE_EVERY_TICKS * TICK_SECONDS / HALF_LIFE_SECONDS)
        self._seconds *= fading
        self._hits *= fading
        # A voice spills into the sectors beside it.
        seconds, hits = (
            sum(np.roll(a, n, 0) for n in (-1, 0, 1)) for a in (self._seconds, self._hits)
        )
        own = self._seconds
        voices = (own >= np.roll(own, 1)) & (own > np.roll(own, -1)) & (seconds >= VOICE_SECONDS)
        shares = np.asarray(hits)[voices] / np.asarray(seconds)[voices, None]
        votes, near = (shares > 0.5).sum(0), np.abs(OFFSETS) < LEAST_OFFSET_DEGREES
        # Neighbouring offsets fit alike, so the middle one of them is sought.
        fits = sum(np.roll(shares.sum(0), n) for n in range(-2, 3)) / (5 * len(shares) + 1)
        best = int(np.argmax(votes + fits))
        moved = not near[best] and votes[best] >= votes[near].max() + 2
        mended = near[best] and votes[best] >= 2
        steady = abs(turn_between(self._suspected, OFFSETS[best])) < LEAST_OFFSET_DEGREES
        self._suspected = float(OFFSETS[best])
        self._dissent = (self._dissent * bool(steady) + 1) * bool(
            moved if self.offset is None else mended
        )
        needed = TWO_VOICE_JUDGEMENTS if moved and votes[best] == 2 else STEADY_JUDGEMENTS
        if self._dissent >= needed:
            self.offset, self._dissent = self._suspected if moved else None, 0

    def faults(self) -> list[str]:
        if self.offset is None:
            return []
        return [
            f"the mount has moved: voices come from {abs(self.offset):.0f} degrees beside the "
            "heads; run posterboard calibrate"
        ]
