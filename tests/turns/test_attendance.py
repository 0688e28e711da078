from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.events import Arrival, Departure, Look, Opening, Person
from edge.turns.attendance import Attendance

GONE = "gone"


def play(script, speaking=()):
    """One person, for (tenths of a second, target) in turn. None is unseen, and GONE is gone."""
    attendance, events, step, last_seen = Attendance(Opening(1, 0.0)), [], 0, None
    for tenths, target in script:
        for _ in range(tenths):
            step += 1
            last_seen = step / 10 if target and target != GONE else last_seen
            person = Person("a", "audience", bool(target), None, 90, target, 0.1, last_seen)
            people = {} if target == GONE else {"a": person}
            events += attendance.step((step - 1) / 10, step / 10, people, speaking)
    return events + attendance.finish()


def looks(events):
    return [(e.target, e.start, e.end) for e in events if isinstance(e, Look)]


def test_a_glance_or_a_blink_of_the_camera_does_not_break_a_look():
    script = [(20, "poster"), (2, "b"), (10, "poster"), (2, None), (6, "poster"), (10, "b")]
    assert looks(play(script)) == [("poster", 0, 4), ("b", 4, 5)]


def test_a_silent_visitor_arrives_and_has_left_from_when_they_were_last_seen():
    arrival, look, departure, again, _, closing = play(
        [(30, "b"), (150, None), (5, GONE), (9, "b")]
    )
    assert (arrival.time, look.end, departure.time, departure.reason) == (0, 3, 3, "gone")
    assert (again.time, closing.time, closing.reason) == (18.5, pytest.approx(19.4), "closed")


def test_someone_unseen_arrives_only_by_speaking():
    assert play([(10, None)]) == []
    assert [type(event) for event in play([(10, None)], speaking={"a"})] == [Arrival, Departure]


@given(st.lists(st.tuples(st.integers(1, 9), st.sampled_from(["poster", "b", None, GONE]))))
def test_looks_never_overlap_and_lie_between_an_arrival_and_its_departure(script):
    events = play(script)
    edges = [type(event) for event in events if not isinstance(event, Look)]
    assert edges == [Arrival, Departure] * (len(edges) // 2)
    assert bool(edges) == any(target not in (None, GONE) for _, target in script)
    times = [t for e in events for t in ((e.start, e.end) if isinstance(e, Look) else (e.time,))]
    assert all(earlier <= later for earlier, later in pairwise(times))
