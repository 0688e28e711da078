"""The search over turns, and over roles, against trying everything."""

from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.methods import Prior
from edge.turns.casting import cast
from edge.turns.prior import RolePrior, Weights
from edge.turns.speech import Speech
from edge.updates.role_set import load_role_set
from edge.voice.ib import best_path

MEETING, DEBATE = load_role_set("meeting"), load_role_set("debate")
SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.sampled_from(Prior), st.integers(1, 4))
def test_the_path_is_the_best_of_all_whose_turns_last_long_enough(seed, prior, shortest):
    emissions, roles = np.random.default_rng(seed).normal(0, 3, (7, 3)), (2, 0, 3)
    chances = MEETING.priors[prior].transitions(roles)

    def worth(path):
        turns = [(holder, len([*steps])) for holder, steps in groupby(path)]
        if min(length for _, length in turns) < shortest:
            return -np.inf
        order = [3, 3, *(holder for holder, _ in turns)]
        changes = sum(2 * chances[(*order[n : n + 3],)] - 0.5 for n in range(len(turns)))
        return emissions[range(7), path].sum() + changes

    found = best_path(emissions, Weights(2, 0.5), shortest, MEETING.priors[prior], roles)
    assert worth(found.tolist()) == pytest.approx(max(map(worth, product(range(3), repeat=7))))


def test_a_bigram_shares_a_roles_chance_among_those_who_have_it():
    moderator, one, two = map(DEBATE.index, ("Moderator", "group1", "group2"))
    chances = np.exp(DEBATE.priors[Prior.BIGRAM].transitions((moderator, one, one, two, two)))
    for previous in range(6):
        assert chances[previous, 1, :5] == pytest.approx([0.68, 0, 0.06, 0.13, 0.13], abs=1e-4)
    assert np.exp(RolePrior.even().transitions((0, 1, 1))[0, 1]) == pytest.approx([0.5, 0, 0.5, 0])


@given(SEEDS, st.integers(1, 5), st.lists(st.booleans(), min_size=3, max_size=3))
def test_the_casting_is_the_best_of_all_that_have_enough_seats(seed, people, single):
    rng = np.random.default_rng(seed)
    turns = [person for person, _ in groupby(rng.integers(people, size=20).tolist())]
    bigram = np.log(rng.dirichlet(np.ones(3), 4))
    fixed = [int(rng.integers(3)) if seed % 2 else None, *[None] * (people - 1)]
    seats = -(-people // 3) if all(single) else 1

    def worth(roles):
        full = any(alone and roles.count(role) > seats for role, alone in enumerate(single))
        if full or fixed[0] not in (None, roles[0]):
            return -np.inf
        return sum(bigram[pair] for pair in pairwise([3, *(roles[n] for n in turns)]))

    best = max(map(worth, product(range(3), repeat=people)))
    assert worth(cast(turns, fixed, bigram, np.array(single))) == pytest.approx(best)


def test_ten_people_are_cast_in_ten_roles():
    rng = np.random.default_rng(0)
    table = rng.dirichlet(np.full(10, 0.5), 11) * (1 - np.eye(11, 10)) + 1e-6
    table /= table.sum(1, keepdims=True)
    roles, path = rng.permutation(10), [10]
    for _ in range(1000):
        path.append(rng.choice(10, p=table[path[-1]]))
    turns = np.argsort(roles)[path[1:]].tolist()
    assert cast(turns, [None] * 10, np.log(table), np.ones(10, bool)) == (*roles,)


def test_a_debate_of_ten_finds_its_moderator_and_its_two_sides():
    order = [name for a, b in product("abcde", "vwxy") for name in ("m", a, b, a)]
    speech = [Speech(2 * n, 2 * n + 1.5, name) for n, name in enumerate(order)]
    roles = DEBATE.complete(speech, dict.fromkeys("abcdemvwxy"))
    assert roles.pop("m") == "moderator"
    assert [len([*side]) for _, side in groupby(roles.values())] == [5, 4]
