"""Knows a voice again when it comes from a new direction, by its average timbre.

This is a weak test, so it asks for seconds of speech from each place and a close match. The
averages are only ever in memory, and go when the conversation closes.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from edge.roster import Participant
from edge.spatial.cells import HERTZ, Cells
from edge.spatial.stft import mel_filters
from edge.spatial.tracks import gap
from edge.units import TICK_HOPS, TICK_SECONDS, Floats

MEL_BANDS = 24
FILTERS, _ = mel_filters(HERTZ, HERTZ[0], MEL_BANDS)
# The cosine transform, without the level.
COSINES = np.cos(np.pi * np.outer(np.arange(MEL_BANDS) + 0.5, range(1, MEL_BANDS)) / MEL_BANDS)
# Speech needed of someone to know them by, and from a new direction: at least, and at most.
KNOWN_SECONDS, NEW_SECONDS = 8.0, (3.0, 12.0)
# The squared gap between two averages, as a share of their variances.
SAME_VOICE = 0.04
# People sway, and one who does so in silence starts a second track close by. The room then colours
# both alike, so the match is much closer, and holds even if the two have taken turns.
NEAR_DEGREES, NEAR_SECONDS, SAME_NEAR_VOICE = 30.0, 2.0, 0.025
MOST_VOICES = 32


def timbre(cells: Cells) -> Floats:
    """The mean (2, coefficients) of the cepstra, and of their squares, in a tick's clearer half."""
    clearest = np.log(cells.over_floor @ FILTERS).sum(1).argsort()[TICK_HOPS // 2 :]
    cepstra = np.log(cells.energy[clearest] @ FILTERS) @ COSINES
    return np.asarray(np.array([cepstra, cepstra**2]).sum(1) / len(cepstra))


@dataclass
class _Voice:
    first: int
    last: int = 0
    ticks: int = 0
    azimuth: float = 0.0
    was_seen: bool = False
    sums: Floats = field(default_factory=lambda: np.zeros((2, MEL_BANDS - 1)))

    def doubt(self, other: "_Voice") -> float:
        """Below one, this voice is the other."""
        own, theirs = self.ticks * TICK_SECONDS, other.ticks * TICK_SECONDS
        near = gap(self.azimuth, other.azimuth) < NEAR_DEGREES and min(own, theirs) >= NEAR_SECONDS
        follows = other.last < self.first
        if follows and theirs >= KNOWN_SECONDS and NEW_SECONDS[0] <= own <= NEW_SECONDS[1]:
            return self._distance(other) / SAME_VOICE
        if near and (follows or not other.was_seen):
            return self._distance(other) / SAME_NEAR_VOICE
        return math.inf

    def _distance(self, other: "_Voice") -> float:
        (one, one_square), (two, two_square) = self.sums / self.ticks, other.sums / other.ticks
        variances = one_square - one**2 + two_square - two**2
        return float(np.mean((one - two) ** 2 / (variances + 1e-9)))


class Voices:
    def __init__(self) -> None:
        self._voices: dict[str, _Voice] = {}
        self._ticks = 0

    def forget(self) -> None:
        self._voices.clear()

    def rename(self, old: str, new: str) -> None:
        if voice := self._voices.pop(old, None):
            kept = self._voices.setdefault(new, _Voice(voice.first))
            kept.last, kept.azimuth = max(kept.last, voice.last), voice.azimuth
            kept.ticks, kept.sums = kept.ticks + voice.ticks, kept.sums + voice.sums

    def see(self, names: Iterable[str]) -> None:
        """These are in view, so no voice that has begun elsewhere can be theirs."""
        for name in self._voices.keys() & names:
            self._voices[name].last, self._voices[name].was_seen = self._ticks, True

    def hear(self, speaker: Participant, sound: Floats) -> str | None:
        """Take the `timbre` of a tick in which one person speaks. Returns who else they are."""
        self._ticks += 1
        voice = self._voices.pop(speaker.name, None) or _Voice(self._ticks)
        voice.last, voice.ticks, voice.sums = self._ticks, voice.ticks + 1, voice.sums + sound
        voice.azimuth = speaker.azimuth
        others = [*self._voices.items()][-MOST_VOICES:]
        self._voices = dict([*others, (speaker.name, voice)])
        if speaker.placed or voice.was_seen or not others:
            return None
        doubt, likeliest = min((voice.doubt(other), name) for name, other in others)
        return likeliest if doubt < 1 else None
