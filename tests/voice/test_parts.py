from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from edge.turns.speech import activity
from edge.voice.bottleneck import BETA, BLOCK_PIECES, partitions
from edge.voice.detection import detect_speech
from edge.voice.mfcc import frames_of
from edge.voice.mixtures import Mixture
from tests.support import meeting


def information(joint):
    joint = joint / joint.sum()
    return sum(stats.entropy(joint.sum(axis)) for axis in (0, 1)) - stats.entropy(joint.ravel())


@given(st.integers(0, 1000))
def test_each_merge_loses_least_of_the_bottlenecks_objective(seed):
    counts = np.random.default_rng(seed).gamma(0.7, size=(7, 5))

    def joint(labels):
        return np.array([counts[labels == label].sum(0) for label in set(labels)])

    def objective(labels):
        return information(joint(labels)) - stats.entropy(joint(labels).sum(1)) / BETA

    steps = [*partitions(counts, 7)]
    assert [len(set(step.labels)) for step in steps] == [7, 6, 5, 4, 3, 2, 1]
    for before, after in pairwise(steps):
        pairs = combinations(set(before.labels), 2)
        best = max(objective(np.where(before.labels == a, b, before.labels)) for a, b in pairs)
        assert objective(after.labels) == pytest.approx(best, abs=1e-5)
        share = information(joint(after.labels)) / information(counts)
        assert after.nmi == pytest.approx(share, abs=1e-4)


def test_a_voice_keeps_its_cluster_across_the_blocks_of_a_long_recording():
    rng = np.random.default_rng(0)
    voices, truth = rng.dirichlet(np.full(16, 0.2), 3), rng.integers(3, size=5 * BLOCK_PIECES)
    found = next(partitions(rng.multinomial(200, voices[truth]).astype(float), 3))
    assert adjusted_rand_score(truth, found.labels) == 1


def test_a_mixture_learns_its_components_and_gives_their_density():
    rng = np.random.default_rng(0)
    frames = np.vstack([rng.normal(-3, 0.5, (3000, 2)), rng.normal(2, 1, (1000, 2))])
    mixture = Mixture.fit(frames.astype(np.float32), 2)
    assert sorted(mixture.weights) == pytest.approx([0.25, 0.75], abs=0.03)
    parts = zip(mixture.weights, mixture.means, mixture.variances, strict=True)
    density = sum(w * stats.multivariate_normal(m, v).pdf(frames) for w, m, v in parts)
    np.testing.assert_allclose(mixture.log_density(frames), np.log(2 * np.pi * density), atol=1e-3)


def test_there_are_19_mfccs_every_10_ms_and_they_ignore_the_level():
    noise = np.random.default_rng(0).standard_normal(25 * 16_000).astype(np.float32)
    loud, quiet = frames_of(noise), frames_of(noise / 2)
    assert loud.mfcc.shape == (2500, 19)
    np.testing.assert_allclose(loud.mfcc, quiet.mfcc, atol=0.02)
    np.testing.assert_allclose(loud.decibels - quiet.decibels, 6.02, atol=0.01)
    np.testing.assert_allclose(frames_of(noise[160_000:]).mfcc[5:], loud.mfcc[1005:], atol=1e-3)


@pytest.mark.parametrize("muted", [[], [0], range(0, 61, 5)], ids=["never", "once", "gated"])
def test_speech_is_told_from_hiss_and_from_digital_silence(muted):
    sound = meeting.sound()
    for second in muted:
        sound[second * 16_000 :][: 16_000 if len(muted) > 1 else 11_000] = 0
    sound[-16_000:] *= len(muted) < 2
    found = detect_speech(frames_of((sound / sound.std()).astype(np.float32)).decibels)
    truth = np.any([*activity(meeting.SPEECH, np.arange(len(found)) / 100).values()], axis=0)
    assert (found == truth).mean() > 0.97
