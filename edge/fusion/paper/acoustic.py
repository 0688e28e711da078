"""Each person's acoustic features. A model names those that it wants as its inputs."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from edge.roster import Participant
from edge.spatial.geometry import turn_between
from edge.spatial.listener import WINDOW_DEGREES, Sound
from edge.spatial.peaks import highest_peaks
from edge.units import Floats

# window: Eq. 2 of the gaze paper. peak: its two baselines, in section 5.1.
NAMES = ("window", "peak")
PEAKS = 2
THETA_B = WINDOW_DEGREES[-1]
# An angle cluster starts this wide, and follows about this much of its latest peaks' height.
FIRST_SPREAD_DEGREES, LEAST_SPREAD_DEGREES = 6.0, 2.0
MEMORY = 50.0
# The weight of a flat component, which takes the peaks of echoes and noise.
CLUTTER = 0.3 * MEMORY


@dataclass
class _Cluster:
    """A component of the mixture over angle. Its mean is the person's direction track."""

    weight: float = 1.0
    variance: float = FIRST_SPREAD_DEGREES**2

    def density(self, offsets: Floats) -> Floats:
        bell = np.exp(-0.5 * offsets**2 / self.variance) / math.sqrt(2 * math.pi * self.variance)
        return np.asarray(self.weight * bell)

    def learn(self, offsets: Floats, weights: Floats) -> None:
        """One step of online expectation-maximisation."""
        total = self.weight + float(weights.sum())
        variance = (self.weight * self.variance + float((weights * offsets**2).sum())) / total
        self.weight, self.variance = min(total, MEMORY), max(variance, LEAST_SPREAD_DEGREES**2)


class AcousticFeatures:
    def __init__(self, wanted: Collection[str]) -> None:
        makers = {"window": _windows, "peak": self._peaks}
        self._makers = {name: makers[name] for name in NAMES if name in wanted}
        self._clusters: dict[str, _Cluster] = {}

    def update(self, sound: Sound, people: Sequence[Participant]) -> dict[str, Floats]:
        """One tick's features, each (people, steps, width)."""
        return {name: make(sound, people) for name, make in self._makers.items()}

    def _peaks(self, sound: Sound, people: Sequence[Participant]) -> Floats:
        """The height of the highest peak that is theirs.

        A peak is theirs within theta_B of where a camera puts them. Those who are only heard share
        the peaks as the components of a Gaussian mixture over angle.
        """
        places = highest_peaks(sound.spectrum, PEAKS, circular=len(sound.azimuths) == 360)
        heights = (np.take_along_axis(sound.spectrum, places, 1) * (places >= 0)).clip(min=0)
        azimuths = np.array([person.azimuth for person in people])
        offsets = turn_between(azimuths[:, None, None], sound.azimuths[places])
        shares = (np.abs(offsets) <= THETA_B).astype(float)

        heard = {n: person.name for n, person in enumerate(people) if not person.placed}
        self._clusters = {name: self._clusters.get(name) or _Cluster() for name in heard.values()}
        densities = {n: self._clusters[name].density(offsets[n]) for n, name in heard.items()}
        total = sum(densities.values(), CLUTTER / len(sound.azimuths))
        for n, name in heard.items():
            shares[n] = densities[n] / total
            self._clusters[name].learn(offsets[n], shares[n] * heights)
        return np.asarray((shares * heights).max(-1, keepdims=True), np.float32)


def _windows(sound: Sound, people: Sequence[Participant]) -> Floats:
    """The spectrum at every degree within theta_B of the person."""
    wanted = np.array([person.azimuth for person in people])[:, None] + WINDOW_DEGREES
    # The scan has every whole degree of a circle, or of a half on which a line mirrors the rest.
    places = np.rint(wanted - sound.azimuths[0]).astype(int) % 360
    places = np.where(places < len(sound.azimuths), places, 360 - places)
    return sound.spectrum[:, places].transpose(1, 0, 2)
