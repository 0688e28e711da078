"""What each head points at."""

import numpy as np
import pytest

from edge.config import Camera, Config
from edge.vision.gaze import ELSEWHERE, POSTER, UNSEEN, GazeTargets
from edge.vision.heads import Head


@pytest.mark.parametrize(
    ("facing", "target"), [(270, POSTER), (258, POSTER), (312, 0), (185, 2), (90, ELSEWHERE)]
)
def test_a_head_is_turned_to_the_nearest_target(facing, target):
    positions = np.array([[1.0, 0.5, 1.6], [0, 1.5, 1.6], [-0.8, 1.5, 1.6]])
    heads = [None, Head(0, "b", *positions[1], facing, -5), None]
    assert GazeTargets(Config()).update([*"abc"], heads, positions) == [UNSEEN, target, UNSEEN]


def test_a_stray_reading_moves_a_look_only_if_a_camera_sees_the_face_well():
    positions = np.array([[1.5, 1.3, 1.6], [0, 1.5, 1.6], [1.4, 2.2, 1.6]])

    def after_a_stray_reading(cameras):
        targets = GazeTargets(Config(camera=cameras))
        for facing in [352] * 10 + [26]:
            heads = [None, Head(0, "b", *positions[1], facing, 0), None]
            found = targets.update([*"abc"], heads, positions)
        return found[1]

    assert after_a_stray_reading([Camera()]) == 0
    assert after_a_stray_reading([Camera(), Camera(source="b.mp4", position=(2, 1.6, 2))]) == 2


def test_a_look_outlasts_others_coming_and_going():
    places = {"a": [1.0, 0.5, 1.6], "b": [0, 1.5, 1.6], "c": [-0.8, 1.5, 1.6], "0": [0, 2.5, 1.6]}
    targets = GazeTargets(Config())
    for names in ("abc", "0ab", "ab", "0abc"):
        heads = [Head(0, "b", *places["b"], 315, 0) if name == "b" else None for name in names]
        found = targets.update([*names], heads, np.array([places[name] for name in names]))
        assert names[found[names.index("b")]] == "a"
