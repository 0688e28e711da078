import pytest

from edge.spatial.peak_tracks import PeakTracks
from tests.support.sound import CENTRE


class Booth:
    def __init__(self, **settings):
        self.tracks, self.now = PeakTracks(CENTRE, **settings), 0.0

    def listen(self, seconds, azimuth=None, seen=(), names=()):
        for _ in range(round(seconds * 8)):
            self.now += 1 / 8
            self.tracks.tidy(self.now, seen, names)
            if azimuth is not None:
                self.tracks.hear(self.now, azimuth % 360, 0.3)
        return {track.name: track.azimuth for track in self.tracks.attended}


def test_names_wait_through_long_silences():
    booth = Booth()
    booth.listen(2, 30)
    assert booth.listen(2, 100) == {"h1": 30, "h2": 100}
    assert booth.listen(300) == {}
    assert list(booth.listen(2, 104)) == ["h2"]


def test_a_talker_who_drifts_across_zero_degrees_keeps_one_name():
    booth = Booth()
    for azimuth in range(-20, 21):
        people = booth.listen(1, azimuth)
    assert people == {"h1": pytest.approx(20, abs=3)}


def test_one_stray_peak_is_nobody():
    assert Booth().listen(1 / 8, 60) == {}


def test_someone_who_comes_into_view_is_not_counted_twice():
    booth = Booth()
    booth.listen(2, 60)
    assert booth.tracks.hand_over(62) == "h1"
    assert booth.listen(1) == {}


def test_a_name_outlasts_someone_standing_in_front():
    booth = Booth()
    booth.listen(2, 60)
    assert booth.listen(2, seen=[62]) == {}
    assert booth.listen(1, 60) == {"h1": 60}


@pytest.mark.parametrize("max_names", [None, 2])
def test_a_name_that_a_camera_uses_is_not_given_out(max_names):
    booth = Booth(max_names=max_names)
    assert booth.listen(2, 60, names=["h1"]) == {"h2": 60}


def test_a_known_number_of_speakers_caps_the_names():
    booth = Booth(max_names=2)
    booth.listen(5, 30)
    booth.listen(1, 90)
    assert booth.listen(1, 140) == {"h1": 30, "h2": 140}
