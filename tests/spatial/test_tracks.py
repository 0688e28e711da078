import pytest

from edge.spatial.tracks import DirectionTracks


class Booth:
    def __init__(self, **settings):
        self.tracks, self.now = DirectionTracks(**settings), 0.0

    def listen(self, seconds, azimuth=None, seen=()):
        for _ in range(round(seconds * 8)):
            self.now += 1 / 8
            self.tracks.tidy(self.now, seen, ())
            if azimuth is not None:
                self.tracks.hear(self.now, azimuth % 360, 0.3, seen)
        return self.tracks.people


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
    assert booth.listen(2, 60, seen=[62]) == {}


def test_a_known_number_of_speakers_caps_the_names():
    booth = Booth(max_names=2)
    booth.listen(5, 30)
    booth.listen(1, 90)
    assert booth.listen(1, 140) == {"h1": 30, "h2": 140}
