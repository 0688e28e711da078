"""The role paper's system (sections 4 and 5): cluster chunks, then realign with a prior on turns.

Silence is taken out first, so a turn runs on across its speaker's pauses.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from edge.turns.floor import FloorSearch
from edge.turns.prior import RolePrior, Weights
from edge.units import Bools, Floats, Ints
from edge.voice.activity import Activity
from edge.voice.bottleneck import partitions
from edge.voice.detection import detect_speech
from edge.voice.mfcc import STEP_FRAMES, frames_of, spoken
from edge.voice.mixtures import Mixture

CHUNK_STEPS = 5  # 250 ms
# So short a chunk holds a sound or two and not a voice, so it is described with its neighbours.
CONTEXT_CHUNKS = 5
RELEVANCE_COMPONENTS = 256
LEAST_NMI = 0.22
MOST_SPEAKERS = 12
# In a few seconds of speech, every word keeps the NMI high.
LEAST_CHUNKS_FOR_A_SPEAKER = 24
SPEAKER_COMPONENTS = 16
SHORTEST_TURN_STEPS = 10
REALIGNMENTS = 2
NO_PRIOR = Weights(scale=0, insertion_penalty=60)
EDGE_STEPS = 3
SCORE_STEPS = 11


@dataclass(frozen=True)
class Clusters:
    """All of a recording that no prior changes."""

    speech: Bools  # (steps,)
    emissions: Floats  # (steps of speech, speakers): log p(x|s)
    labels: Ints  # (steps of speech,): T* in Eq. 4, from which the emissions were learned

    @classmethod
    def find(cls, samples: Floats, speakers: int | None) -> "Clusters":
        """`samples` have unit power."""
        frames = frames_of(samples)
        speech = detect_speech(frames.decibels)[STEP_FRAMES // 2 :: STEP_FRAMES]
        if not speech.any():
            return cls(speech, np.zeros((0, 0)), np.zeros(0, int))
        features = spoken(frames, speech)
        labels = cluster(features, speakers)
        for _ in range(REALIGNMENTS):
            path = best_path(emissions_of(features, labels), NO_PRIOR, SHORTEST_TURN_STEPS)
            labels = np.unique(path, return_inverse=True)[1]
        return cls(speech, emissions_of(features, labels), labels)

    def realign(
        self,
        weights: Weights = NO_PRIOR,
        prior: RolePrior | None = None,
        roles: tuple[int, ...] = (),
    ) -> Activity:
        """With a prior, `roles` has each speaker's."""
        return self._activity(best_path(self.emissions, weights, SHORTEST_TURN_STEPS, prior, roles))

    def first_guess(self) -> Activity:
        return self._activity(self.labels)

    def _activity(self, labels: Ints) -> Activity:
        shape = len(self.speech), self.emissions.shape[1]
        speaking, chances = np.zeros(shape, bool), np.zeros(shape, np.float32)
        if self.speech.any():
            speaking[self.speech] = self._snapped(labels)[:, None] == np.arange(shape[1])
            around = ndimage.uniform_filter1d(self.emissions, SCORE_STEPS, axis=0)
            chances[self.speech] = special.softmax(around, axis=1)
        return Activity(speaking, chances)

    def _snapped(self, labels: Ints) -> Ints:
        """The first and last sounds around a pause belong to whoever speaks next to them."""
        steps, labels = np.flatnonzero(self.speech), labels.copy()
        for run in np.split(labels, np.flatnonzero(np.diff(steps) > 1) + 1):
            edge = min(EDGE_STEPS, (len(run) - 1) // 2)
            run[:edge], run[len(run) - edge :] = run[edge], run[-edge - 1]
        return labels


def cluster(features: Floats, speakers: int | None) -> Ints:
    """Each step's cluster. Merging stops at `speakers`, or else before the NMI gets too low."""
    size = CHUNK_STEPS * STEP_FRAMES
    chunks = np.split(features, range(size, len(features), size))
    mixture = Mixture.fit(features, RELEVANCE_COMPONENTS)
    counts = np.array([mixture.explain(chunk)[0].sum(0) for chunk in chunks])
    counts = ndimage.uniform_filter1d(counts, CONTEXT_CHUNKS, axis=0).clip(min=0)
    most = min(len(chunks) // LEAST_CHUNKS_FOR_A_SPEAKER + 1, MOST_SPEAKERS)
    first, *fewer = partitions(counts, speakers or most)
    enough = [] if speakers else [each for each in fewer if each.nmi >= LEAST_NMI]
    return [first, *enough][-1].labels.repeat(CHUNK_STEPS)[: len(features) // STEP_FRAMES]


def emissions_of(features: Floats, labels: Ints) -> Floats:
    """Log p(x|s) as (steps, speakers), from a mixture for each label."""
    own = (features[labels.repeat(STEP_FRAMES) == label] for label in range(labels.max() + 1))
    densities = [Mixture.fit(each, SPEAKER_COMPONENTS).log_density(features) for each in own]
    return np.asarray(np.reshape(densities, (len(densities), -1, STEP_FRAMES)).sum(2).T)


def best_path(
    emissions: Floats,
    weights: Weights,
    shortest_steps: int,
    prior: RolePrior | None = None,
    roles: tuple[int, ...] = (),
) -> Ints:
    """The speaker at each step: Eq. 5 with no prior, and Eq. 7 with one."""
    steps, count = emissions.shape
    if count < 2:
        return np.zeros(steps, int)
    search = FloorSearch(prior or RolePrior.even(), weights, min(shortest_steps, steps))
    search.seat(tuple(map(str, range(count))), roles or (0,) * count)
    # All of this is speech, so the floor is never nobody's.
    for gains in np.pad(emissions, ((0, 0), (0, 1)), constant_values=-np.inf):
        search.advance()
        search.add(gains[search.holders])
    return np.asarray(search.holders[[*search.trace()][::-1]])
