"""The gaze paper's acoustic features, from spectra with known peaks."""

import numpy as np
import pytest

from edge.fusion.paper.acoustic import AcousticFeatures
from edge.roster import Participant
from edge.spatial.listener import Sound
from edge.spatial.tracks import Track


def sound(peaks, azimuths=360):
    spectrum = np.zeros((4, azimuths), np.float32)
    spectrum[:, [*peaks]] = [*peaks.values()]
    return Sound(spectrum, np.arange(azimuths, dtype=float), 0, 0, np.zeros(0))


def people(*azimuths, placed=True):
    track = None if placed else Track(0, 0)
    return [Participant(str(a), np.zeros(3), track, None, a, a, 0, None) for a in azimuths]


@pytest.mark.parametrize(("azimuths", "places"), [(360, [9]), (181, [5, 9])])
def test_the_window_has_21_degrees_and_a_line_mirrors_it(azimuths, places):
    features = AcousticFeatures(["window"]).update(sound({2: 1}, azimuths), people(3.2))
    assert features["window"].shape == (1, 4, 21)
    assert np.flatnonzero(features["window"][0, 0]).tolist() == places


def test_a_peak_is_adopted_only_within_ten_degrees_and_among_the_two_highest():
    heard = sound({355: 0.5, 90: 0.4, 200: 0.3})
    peaks = AcousticFeatures(["peak"]).update(heard, people(4, 101, 200))["peak"]
    assert peaks[:, 0, 0].tolist() == [0.5, 0, 0]


def test_a_peak_between_two_clusters_goes_to_the_one_whose_peaks_spread_that_far():
    features, pair = AcousticFeatures(["peak"]), people(80, 100, placed=False)
    for n in range(60):
        features.update(sound({80: 0.5, 100 + (-7, 7)[n % 2]: 0.5}), pair)
    narrow, wide = features.update(sound({89: 0.5}), pair)["peak"][:, 0, 0]
    assert wide > 0.4 > 0.01 > narrow
