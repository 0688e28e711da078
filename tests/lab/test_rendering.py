import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.lab.demo import SCRIPT
from edge.lab.rendering.arrays import TRAINED_SHAPES, UNSEEN_SHAPES, random_array
from edge.lab.rendering.halls import Hall
from edge.turns.speech import by_talk
from tests.support.sound import CENTRE, head_at, line


@given(st.sampled_from(TRAINED_SHAPES + UNSEEN_SHAPES), st.integers(0, 2**32))
def test_every_random_array_is_one_that_the_box_accepts(shape, seed):
    assert 2 <= len(random_array(shape, np.random.default_rng(seed)).positions()) <= 19


@pytest.mark.parametrize("seed", range(4))
def test_a_hall_brings_the_direct_sound_on_time_and_less_of_it_from_behind(seed):
    hall, mics, mouth = Hall(np.random.default_rng(seed)), CENTRE + line(3, 1), head_at(40)
    towards, away = (hall.response(mics, mouth, facing, 0, seed=0) for facing in (220, 40))
    arrivals = np.abs(towards).argmax(1)
    expected = np.linalg.norm(mics - mouth, axis=1) * 16_000 / 343
    assert np.diff(arrivals) == pytest.approx(np.diff(expected), abs=1)
    assert np.abs(away[1, arrivals[1]]) < 0.8 * np.abs(towards[1, arrivals[1]])


def test_a_further_visitor_shares_out_real_speech_and_looks_and_invents_none():
    larger = SCRIPT.with_double("first", 15)
    *_, double = larger.people
    talk = by_talk(larger.speech)
    assert talk["first"] + talk[double] == pytest.approx(by_talk(SCRIPT.speech)["first"])
    assert [look.start for look in larger.looks if look.target == double] == [23.5]
    assert {look[:2] for look in larger.looks} == {look[:2] for look in SCRIPT.looks}
