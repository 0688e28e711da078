import numpy as np
import pytest
import soundfile

from edge.spatial.front import FrontEnd
from edge.spatial.onsets import WIDE_BINS
from edge.spatial.survey import survey_directions
from tests.support.arrays import real_recordings, rendered_case, worst_error
from tests.support.sound import heard, line, ring, towards


def survey(mics, audio, sources):
    return survey_directions(FrontEnd(mics, WIDE_BINS), [audio], 16_000, sources)


def test_real_recordings_are_located_within_three_degrees(shared_data):
    errors = {
        path.name: worst_error(truth, survey(mics, soundfile.read(path)[0], len(truth)))
        for path, mics, truth in real_recordings(shared_data)
    }
    assert len(errors) == 10
    assert max(errors.values()) <= 3, errors


@pytest.mark.parametrize(
    "mics", [ring(4, 0.032), ring(4, 0.35), line(8, 0.56), line(4, 1.0)], ids=lambda m: f"{m[0, 0]}"
)
def test_two_talkers_in_a_room_are_found_by_small_and_widely_spaced_arrays(mics):
    audio, truth = rendered_case(mics, 2, np.random.default_rng(3))
    assert worst_error(truth, survey(mics, audio, 2)) <= 3


def test_a_dead_microphone_does_not_bend_the_answer():
    mics = ring(4, 0.032)
    audio = heard(mics, [(towards(70, 2), 0, 3)], 3)
    audio[:, 1] = 0
    assert survey(mics, audio, 1) == [pytest.approx(70, abs=1)]


@pytest.mark.parametrize("noise", [0, 0.01])
def test_nothing_is_found_in_silence_or_hiss(noise):
    mics = ring(4, 0.032)
    assert survey(mics, heard(mics, [], 5, noise), 2) == []
