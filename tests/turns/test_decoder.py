from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.inference import Model
from edge.lab.ngram import RoleNgram, changes
from edge.turns.decoder import Decoder, DecoderSettings
from edge.turns.prior import RolePrior

PEOPLE, ROLES = ("host", "ana", "ben"), (0, 1, 1)
SETTINGS = DecoderSettings(
    (0, 0), 4, switch_cost=3, holder_bonus=1, prior_scale=2, insertion_penalty=2
)


def prior_from(holders):
    rows = changes([(holders, dict(zip(PEOPLE, ROLES, strict=True)))], 2)
    return RolePrior(Model(RoleNgram.fit(rows, 2).export()), 2)


FOLLOW_UPS = prior_from(["host", "ana"] * 40)
TAKING_TURNS = prior_from(["host", "ana", "host", "ben"] * 20)


def decode(scores, prior=FOLLOW_UPS, lag=None, people=PEOPLE, settings=SETTINGS):
    decoder = Decoder(prior, settings, lag)
    steps = [s for n in scores.T for s in decoder.push(people, ROLES[: len(people)], n[:, None])]
    return steps + decoder.finish()


def evidence(*spans, steps=60):
    scores = np.full((3, steps), -3.0)
    for person, start, end, value in spans:
        scores[PEOPLE.index(person), start:end] = value
    return scores


def spoke(steps, person):
    return [n for n, step in enumerate(steps) if person in step.speaking]


def test_chances_of_the_next_holder_add_up_and_exclude_the_holder():
    chances = np.exp(FOLLOW_UPS.transitions(ROLES))
    np.testing.assert_allclose(chances.sum(-1), 1, atol=1e-6)
    assert not chances[:, [0, 1, 2], [0, 1, 2]].any()
    assert chances[1, 0, 1] > 0.9
    assert np.exp(TAKING_TURNS.transitions(ROLES))[1, 0, 2] > 0.9


@given(st.lists(st.floats(-4, 4), min_size=1, max_size=9))
def test_one_persons_path_is_the_best_of_all_paths(values):
    settings = DecoderSettings((0, 0), 4, switch_cost=3, holder_bonus=0)

    def worth(path):
        return np.dot(path, values) - 3 * np.count_nonzero(np.diff(path, prepend=0))

    steps = decode(np.array([values]), people=("host",), settings=settings)
    best = max(map(worth, product((0, 1), repeat=len(values))))
    assert worth([len(step.speaking) for step in steps]) == pytest.approx(best)


def test_two_people_can_speak_at_once_and_one_keeps_the_floor():
    steps = decode(evidence(("host", 0, 50, 3), ("ana", 20, 28, 3)))
    assert spoke(steps, "host") == list(range(50))
    assert spoke(steps, "ana") == list(range(20, 28))
    assert {step.holder for step in steps} == {"host"}


@pytest.mark.parametrize(
    ("prior", "asker", "other"), [(FOLLOW_UPS, "ana", "ben"), (TAKING_TURNS, "ben", "ana")]
)
def test_the_role_prior_settles_what_the_sound_leaves_open(prior, asker, other):
    unclear = [(person, 40, 70, -0.2) for person in ("ana", "ben")]
    steps = decode(evidence(("ana", 0, 20, 3), ("host", 20, 40, 3), *unclear, steps=80), prior)[40:]
    assert len(spoke(steps, asker)) >= 29
    assert spoke(steps, other) == []


@given(st.integers(0, 1000))
def test_offline_is_the_same_search_with_no_limit_on_the_lag(seed):
    scores = np.random.default_rng(seed).normal(0, 2, (3, 40))
    offline = decode(scores, lag=None)
    assert (len(offline), decode(scores, lag=40)) == (40, offline)


def test_a_step_is_decided_after_exactly_the_lag():
    decoder = Decoder(FOLLOW_UPS, SETTINGS, 6)
    assert [len(decoder.push(PEOPLE, ROLES, np.zeros((3, 4)))) for _ in range(3)] == [0, 2, 4]
    assert len(decoder.finish()) == 6


@given(st.lists(st.sets(st.sampled_from(PEOPLE[1:])), min_size=2, max_size=12), st.integers(0, 9))
def test_a_turn_goes_on_while_others_join_and_leave(groups, lag):
    decoder, steps = Decoder(FOLLOW_UPS, SETTINGS, lag + 8), []
    for visitors in groups:
        people = (*sorted(visitors), "host")
        scores = np.array([[3.0 if person == "host" else -3.0] * 8 for person in people])
        steps += decoder.push(people, tuple(int(p != "host") for p in people), scores)
    steps += decoder.finish()
    assert steps == [("host", {"host"})] * 8 * len(groups)


def test_the_floor_is_free_when_its_holder_leaves():
    decoder = Decoder(FOLLOW_UPS, SETTINGS, None)
    decoder.push(("ana",), (1,), np.full((1, 20), 3.0))
    decoder.push((), (), np.zeros((0, 2)))
    assert decoder.finish()[-3:] == [("ana", {"ana"}), (None, set()), (None, set())]
