import pytest

from edge.turns.roles import Roles, besideness


def live(roles, seconds, present, talker=None):
    """Everyone who presents at some moment of these seconds."""
    presenters = set()
    for _ in range(seconds):
        roles.credit([talker] if talker else [], 1)
        roles.update(present, 1)
        presenters.add(roles.presenter)
    return presenters


@pytest.fixture
def roles():
    """Zoe has presented to one group, which has left."""
    live(roles := Roles(), 60, {"zoe": 1, "ana": 0, "ben": 0}, "zoe")
    live(roles, 5, {"zoe": 1})
    return roles


@pytest.mark.parametrize(
    ("in_view", "seconds"), [({"zoe": 1}, 40), ({}, 15)], ids=["seen", "unseen"]
)
def test_after_a_long_lull_a_talkative_visitor_does_not_present(roles, in_view, seconds):
    assert live(roles, 900, in_view) == {"zoe"}
    assert live(roles, seconds, in_view | {"cy": 0}, "cy") == {"zoe"}


def test_someone_who_takes_the_presenters_place_takes_the_role(roles):
    live(roles, 120, {})
    live(roles, 3, {"dee": 1, "cy": 0}, "dee")
    assert live(roles, 60, {"dee": 0.3, "cy": 0}) == {"dee"}


def test_where_nobody_is_known_to_stand_beside_the_poster_a_successor_talks_their_way_in(roles):
    live(roles, 120, {})
    live(roles, 30, {"dee": 0}, "dee")
    assert roles.presenter == "dee"


def test_a_wrong_first_guess_does_not_last():
    live(roles := Roles(), 8, dict.fromkeys(["ana", "ben", "cy", "dee"], 0), "ana")
    for present in (["ana", "ben", "cy"], ["ana", "ben"], ["ana"]):
        live(roles, 1, dict.fromkeys(present, 0))
    live(roles, 20, {"ana": 0, "zoe": 0.3}, "zoe")
    assert roles.presenter == "zoe"


def test_a_colleague_who_does_all_the_talking_takes_over_in_the_end(roles):
    live(roles, 180, {"zoe": 1, "dee": 1, "cy": 0}, "dee")
    assert roles.presenter == "dee"


def test_the_presenter_is_whoever_talks_most_wherever_they_stand():
    roles, beside = Roles(), {"side": besideness(25), "front": besideness(95)}
    roles.update(beside, 0.1)
    assert roles.presenter == "side"
    roles.credit(["front"], 20)
    roles.update(beside, 0.1)
    assert (roles.of("front"), roles.of("side")) == ("presenter", "audience")


def test_a_long_question_does_not_make_a_visitor_the_presenter():
    roles, beside = Roles(), {"host": 1.0, "ana": 0.0, "ben": 0.0}
    roles.credit(["host"], 20)
    roles.update(beside, 20)
    roles.credit(["ana"], 40)
    roles.update(beside, 40)
    assert roles.presenter == "host"
