"""Names and places from sightings, with no pictures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import Camera
from edge.spatial.geometry import direction, rotation
from edge.vision.filters import Angle
from edge.vision.sightings import Sighting
from edge.vision.tracker import Tracker

FRONT = Camera(pitch=-12)
SIDE = Camera(source="side.mp4", position=(-1.2, 0.05, 1.9), yaw=-35, pitch=-15)
DARK, RED = ((20, 2, 2), (55, 10, 8), (15, 0, 0)), ((30, 6, 8), (60, 12, 10), (40, 50, 30))


def sight(camera, place, colours=DARK, facing=270, scale=1.0, by_depth=True):
    turn = rotation(camera.yaw, camera.pitch, 0)
    position = scale * np.subtract(place, camera.position) @ turn
    return Sighting((*position,), (*direction(facing) @ turn,), by_depth, True, colours)


def names(scene, seconds, seed=0):
    """For each key of `scene(time)`, which maps to (place, colours), the names that it got."""
    tracker, rng, found = Tracker([FRONT]), np.random.default_rng(seed), {}
    for time in np.arange(seconds * 10) / 10:
        people = scene(time)
        seen = [
            sight(FRONT, rng.normal(place, 0.01), colours) for place, colours in people.values()
        ]
        for head in tracker.update(0, time, [seen[n] for n in rng.permutation(len(seen))]):
            key = min(people, key=lambda k: np.linalg.norm(np.subtract(people[k][0], head[2:5])))
            found.setdefault(key, set()).add(head.person)
    return found


def assert_one_name_each(found, count):
    assert [len(each) for each in found.values()] == [1] * count
    assert len(set.union(*found.values())) == count


@given(st.floats(0.3, 1.3), st.floats(0.35, 0.9), st.integers(0, 99))
def test_two_who_look_alike_keep_their_names_as_one_crosses_behind_the_other(speed, gap, seed):
    def scene(time):
        x = np.clip((time - 2) * speed - 1, -1, 1)
        people = {"near": ((x, 1.4, 1.6), DARK), "far": ((-x, 1.4 + gap, 1.6), DARK)}
        return {"near": people["near"]} if abs(x) < 0.15 else people

    assert_one_name_each(names(scene, 10, seed), 2)


@given(st.floats(0.5, 8), st.floats(-0.15, 0.15))
def test_someone_hidden_comes_back_under_their_name_even_in_the_wrong_colours(seconds, step):
    def scene(time):
        back = {"a": ((step, 2, 1.6), RED)} if time > 2 + seconds else {}
        return {"b": ((0.2, 1.3, 1.7), DARK)} | ({"a": ((0, 2, 1.6), DARK)} if time < 2 else back)

    assert_one_name_each(names(scene, 12), 2)


def test_a_presenter_who_faces_the_poster_for_minutes_is_known_again():
    def scene(time):
        return {} if 2 < time < 200 else {"a": ((0.8 + 0.4 * (time > 2), 1, 1.6), RED)}

    assert_one_name_each(names(scene, 202), 1)


def test_a_newcomer_who_walks_to_the_same_spot_is_someone_else():
    def scene(time):
        if time < 2:
            return {"a": ((0, 1.5, 1.6), DARK)}
        return {"b": ((max(7.5 - time, 0), 1.5, 1.6), RED)} if time > 6 else {}

    assert_one_name_each(names(scene, 10), 2)


def test_a_stranger_who_shows_up_in_the_same_spot_in_plain_view_is_someone_else():
    def scene(time):
        return {} if 2 < time < 7 else {time < 7: ((0, 1.5, 1.6), DARK if time < 7 else RED)}

    assert_one_name_each(names(scene, 9), 2)


def test_a_frame_a_second_is_enough():
    tracker, seen = Tracker([FRONT]), [sight(FRONT, (0, 1.5, 1.6), by_depth=False)]
    assert [head.person for n in range(5) for head in tracker.update(0, n, seen)] == ["p1"] * 3


def test_a_lookalike_who_walks_past_does_not_take_a_hidden_persons_name():
    def scene(time):
        people = {} if 2 < time < 9 else {"a": ((0, 1.5, 1.6), DARK)}
        return people | ({"b": ((time - 5, 1.9, 1.6), DARK)} if 4 < time < 7 else {})

    found = names(scene, 11)
    assert found.pop("a") == {"p1"}
    assert "p1" not in found.get("b", ())


def test_two_cameras_give_one_track_that_depth_leads_and_the_other_carries_on():
    tracker, heads = Tracker([FRONT, SIDE]), []
    for time in np.arange(60) / 10:
        place = (0.4 * time - 0.3, 1.5, 1.6)
        # The webcam is 3 degrees off, takes this face for 8% farther, and sees other colours.
        webcam = sight(SIDE.model_copy(update={"yaw": -38}), place, RED, scale=1.08, by_depth=False)
        heads += tracker.update(0, time, [sight(FRONT, place)] * bool(time < 4))
        heads += tracker.update(1, time + 0.03, [webcam])
    assert {head.person for head in heads} == {"p1"}
    assert (np.diff([head.time for head in heads]) > 0.09).all()
    assert heads[-1].time == pytest.approx(5.93)
    led = np.array([(h.x - 0.4 * h.time + 0.3, h.y - 1.5) for h in heads if 1 < h.time < 4])
    assert np.abs(led).max() < 0.01


def test_an_angle_is_steadied_at_rest_and_follows_a_turn_through_zero():
    angle, rng = Angle(), np.random.default_rng(0)
    readings, steadied = rng.normal(350, 7, 200), []
    for n, reading in enumerate(readings):
        angle.update(n / 10, reading % 360, 7)
        steadied.append(angle.degrees)
    assert np.std(steadied) < 0.7 * np.std(readings)
    angle.update(20.1, 40, 7)
    assert angle.degrees % 360 == pytest.approx(40, abs=4)


def test_someone_uncovered_does_not_take_over_the_track_of_whoever_stepped_aside():
    def scene(time):
        front = {} if 7 < time < 8.5 else {"front": ((-0.6 * (time > 7), 1.2, 1.6), DARK)}
        return front | ({} if 3 < time < 7.6 else {"back": ((0, 2.2, 1.6), DARK)})

    assert_one_name_each(names(scene, 10), 2)
