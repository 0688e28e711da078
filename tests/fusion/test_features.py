import numpy as np
import pytest

from edge.fusion.paper.gaze import NAMES, GazeFeatures
from edge.fusion.smoothing import Smoother
from edge.vision.gaze import POSTER, UNSEEN

PEOPLE = ("ana", "host", "ben")


def after(*stretches):
    """Each person's non-zero features after stretches of (ticks, targets)."""
    gaze = GazeFeatures()
    for ticks, targets in stretches:
        for _ in range(ticks):
            rows = gaze.update(PEOPLE, targets, "host")
    return [{name: value for name, value in zip(NAMES, row, strict=True) if value} for row in rows]


def test_all_five_kinds_of_gaze_feature():
    ana, host, ben = after((39, [POSTER, 0, POSTER]), (13, [1, 0, 0]))
    durations = {"I": 52 / 78, "i": 13 / 78, "Ii": 13 / 78, "Ip": 39 / 78}
    expected = {"I": 1, "i": 1, "Ii": 1, "Ip>Ii": 1}
    expected |= {f"duration {name}": share for name, share in durations.items()}
    assert ana == pytest.approx(expected)
    assert ben == {"o": 1, "Pp": 1}
    assert host == pytest.approx(expected | ben)


def test_durations_cover_only_the_last_ten_seconds():
    ana, _, _ = after((50, [1, 0, POSTER]), (78, [POSTER, POSTER, POSTER]))
    assert ana == {"P": 1, "p": 1, "Pp": 1, "Ii>Pp": 1}


def test_nothing_is_made_up_about_people_who_are_not_seen():
    assert after((5, [UNSEEN] * 3)) == [{}, {}, {}]
    assert after((5, [POSTER, UNSEEN, UNSEEN]))[0] == {"p": 1}


def test_smoothing_is_centred_and_ignores_time_before_a_person_came():
    smoother, ramp = Smoother(3, 9), np.arange(48.0).reshape(12, 1, 4)
    assert [smoother.push(["a"], tick) for tick in ramp][-1] == {
        "a": pytest.approx([32, 33, 34, 35])
    }
    smoother = Smoother(3, 9)
    steady = [smoother.push(["a"], np.full((1, 4), -5.0)) for _ in range(4)]
    assert steady[-1] == {"a": pytest.approx([-5] * 4)}
