"""The `voice` method: the role paper's clustering, guided by a segmentation model, with overlap.

The model says when there is speech and how many speak. The speech is split into too many clusters,
and those that the model hears as one voice and that sound alike are merged. Realignment then weighs
the model's view beside each speaker's own mixture.
"""

import numpy as np
from scipy import ndimage

from edge.inference import Model
from edge.turns.prior import Weights
from edge.units import RATE, Bools, Floats, Ints
from edge.voice import ib
from edge.voice.activity import Activity
from edge.voice.detection import detect_speech
from edge.voice.mfcc import FRAME_RATE, STEP_FRAMES, STEP_RATE, frames_of, spoken
from edge.voice.mixtures import Mixture
from edge.voice.segmentation import Windows

SHORTEST_SECONDS = 0.2
LIVELY_WITHIN_FRAMES = 20 * FRAME_RATE
# The expected number of talkers at which there is one, and at which there are two.
TALKER_THRESHOLDS = np.array([0.4, 1.35])
# To begin with, there are this many clusters for the square root of each second of speech.
CLUSTER_GROWTH, CLUSTER_LIMITS = 1.2, (6, 16)
SHORTEST_TURN_STEPS = 4
ROUNDS = 2
# In realignment, the mixtures count this much against the log of the model's chances.
MIXTURE_WEIGHT, LEAST_CHANCE = 0.15, 0.05
CHANGES = Weights(scale=0, insertion_penalty=4)

# The log-odds that two clusters are one speaker: weights for the model's agreement, their likeness
# and the smaller one's log seconds. They are rounded from a regression on rendered dev meetings.
AGREEMENT_WEIGHT, LIKENESS_WEIGHT, SIZE_WEIGHT, OFFSET = 2.5, 3.6, -0.6, -3.5
# It takes this much to merge clusters when there are no more of them than were asked for.
SURE_ODDS = 1.5
# Clusters that share no window are taken to agree this much.
USUAL_AGREEMENT = 0.7
LIKENESS_COMPONENTS = 16
# A cluster's mean in each component is drawn towards everyone's, as if by this many frames.
RELEVANCE_FRAMES = 16


def tell_apart(model: Model, samples: Floats, speakers: int | None) -> Activity:
    """`samples` have unit power. With `speakers`, it finds at most that many."""
    if len(samples) < SHORTEST_SECONDS * RATE:
        return Activity.silent()
    windows, frames = Windows(model, samples), frames_of(samples)
    # The model evens out each window's level, and can then take steady hiss for a voice.
    lively = ndimage.maximum_filter1d(detect_speech(frames.decibels), LIVELY_WITHIN_FRAMES)
    talkers = (windows.talkers[:, None] > TALKER_THRESHOLDS).sum(1) * lively[::STEP_FRAMES]
    if not talkers.any():
        return Activity.silent()
    search = _Search(windows, talkers > 0, spoken(frames, talkers > 0))
    labels = search.split(speakers or 0)
    for _ in range(ROUNDS):
        labels = search.realign(search.merge(labels, speakers))

    # Someone who is only ever heard over another has no cluster, so a lone speaker gets a spare.
    count = max(labels.max() + 1, min(speakers or 2, 2))
    chances = search.guess(labels, count)
    for _ in range(ROUNDS + 1):
        chances = windows.chances(chances, one_to_one=True)
    claims = chances + (search.guess(labels, count) > 0)
    speaking = (-claims).argsort(1).argsort(1) < talkers[:, None]
    # Where the mixtures overrule the model, so do the chances.
    return Activity(speaking, (chances.clip(max=1) + speaking) / 2)


class _Search:
    """Labels are for the steps of speech, and count from 0 without gaps."""

    def __init__(self, windows: Windows, speech: Bools, features: Floats) -> None:
        self._windows, self._speech, self._features = windows, speech, features
        # Steps with exactly one talker say most about a voice.
        talkers = windows.talkers[speech]
        self._clarity = np.minimum(talkers, 2 - talkers).clip(min=0.05) ** 2
        self._everyone = Mixture.fit(features, LIKENESS_COMPONENTS)
        self._shares = self._everyone.explain(features)[0]
        self._shares *= self._clarity.repeat(STEP_FRAMES)[:, None]

    def guess(self, labels: Ints, count: int = 0) -> Floats:
        guess = np.zeros((len(self._speech), count or labels.max() + 1), np.float32)
        guess[self._speech, labels] = self._clarity
        return guess

    def split(self, least: int) -> Ints:
        count = np.clip(CLUSTER_GROWTH * np.sqrt(len(self._clarity) / STEP_RATE), *CLUSTER_LIMITS)
        labels = ib.cluster(self._features, max(round(count), least))
        emissions = ib.emissions_of(self._features, labels)
        return _renumbered(ib.best_path(emissions, ib.NO_PRIOR, SHORTEST_TURN_STEPS))

    def merge(self, labels: Ints, speakers: int | None) -> Ints:
        while labels.max():
            guess = self.guess(labels)
            agreeing, evidence = self._windows.agreement(guess)
            seconds = guess.sum(0) / STEP_RATE
            odds = (
                AGREEMENT_WEIGHT * -np.log(1.01 - (agreeing + USUAL_AGREEMENT) / (evidence + 1))
                + LIKENESS_WEIGHT * self._likeness(labels)
                + SIZE_WEIGHT * np.log(np.minimum.outer(seconds, seconds))
                + OFFSET
            )
            np.fill_diagonal(odds, -np.inf)
            if odds.max() < (SURE_ODDS if speakers else 0) and len(odds) <= (speakers or len(odds)):
                break
            kept, gone = divmod(int(odds.argmax()), len(odds))
            labels = _renumbered(np.where(labels == gone, kept, labels))
        return labels

    def realign(self, labels: Ints) -> Ints:
        chances = self._windows.chances(self.guess(labels), one_to_one=False)[self._speech]
        emissions = MIXTURE_WEIGHT * ib.emissions_of(self._features, labels)
        emissions += np.log(chances + LEAST_CHANCE)
        return _renumbered(ib.best_path(emissions, CHANGES, SHORTEST_TURN_STEPS))

    def _likeness(self, labels: Ints) -> Floats:
        """The cosines between the ways in which the clusters' sounds differ from everyone's."""
        everyone, vectors = self._everyone, []
        for label in range(labels.max() + 1):
            own = (labels == label).repeat(STEP_FRAMES)
            shares = self._shares[own]
            counts = shares.sum(0)[:, None]
            shift = (shares.T @ self._features[own] - counts * everyone.means) / (
                counts + RELEVANCE_FRAMES
            )
            vector = (shift * np.sqrt(everyone.weights[:, None] / everyone.variances)).ravel()
            vectors.append(vector / (np.linalg.norm(vector) + 1e-9))
        return np.asarray(np.inner(vectors, vectors))


def _renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
