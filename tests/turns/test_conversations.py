from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.events import Conversation, Person, Segment, Speaking
from edge.turns.conversations import Conversations
from edge.turns.decoder import Decision
from edge.turns.roles import Roles
from edge.turns.summary import summarise

BESIDE = {"host": 1.0, "ana": 0.0, "ben": 0.0}


def play(speech, seconds, visits=(), floor=None):
    """Steps of 0.1 s. The floor follows `floor`, or else whoever began to speak last."""
    conversations, events, holder = Conversations(Roles()), [], None
    for step in range(round(seconds * 10)):

        def during(spans, middle=step / 10 + 0.05):
            return [name for name, start, end in spans if start < middle < end]

        holder = [holder, *during(floor or speech)][-1]
        seen = ["host", *during(visits)]
        people = {
            name: Person(
                name, "presenter" if beside else "audience", name in seen, None, 90, None, 0.8
            )
            for name, beside in BESIDE.items()
        }
        decision = Decision(holder, frozenset(during(speech)))
        events += conversations.step(step / 10, (step + 1) / 10, decision, people, BESIDE)
    events += conversations.close("stopped")
    return [
        [e for e in events if isinstance(e, kind)] for kind in (Segment, Conversation, Speaking)
    ]


def spans(items):
    return sorted(((item.person, item.start, item.end) for item in items), key=lambda span: span[1])


def test_only_pauses_under_three_tenths_of_a_second_are_bridged():
    segments, _, _ = play([("host", 1, 2), ("host", 2.2, 3), ("host", 3.3, 5)], 6)
    assert spans(segments) == [("host", 1, 3), ("host", 3.3, 5)]


def test_a_turn_runs_across_pauses_and_backchannels():
    speech = [("host", 1, 4), ("ana", 4.2, 4.6), ("host", 5, 9), ("ben", 6, 7.2), ("ana", 9.5, 12)]
    segments, (conversation,), _ = play(speech, 13, floor=[("host", 1, 9), ("ana", 9.5, 12)])
    assert spans(conversation.turns) == [("host", 1, 9), ("ana", 9.5, 12)]
    assert spans(s for s in segments if s.kind == "backchannel") == [speech[1], speech[3]]
    assert conversation.roles == {"host": "presenter", "ana": "audience", "ben": "audience"}
    assert summarise(conversation).people["ana"].talk_seconds == pytest.approx(2.9)


def test_one_word_takes_a_floor_that_nobody_has_used_for_a_while():
    segments, (conversation,), _ = play([("host", 0, 3), ("ana", 8, 8.4)], 10)
    assert [segment.kind for segment in segments] == ["speech", "speech"]
    assert spans(conversation.turns) == [("host", 0, 3), ("ana", 8, 8.4)]


def test_thirty_quiet_seconds_end_a_conversation_and_a_lone_presenter_starts_none():
    _, conversations, _ = play([("host", 40, 42), ("host", 71, 72), ("host", 103, 104)], 110)
    assert [(c.conversation.start, c.end, c.reason) for c in conversations] == [
        (40, 72, "quiet"),
        (103, 104, "stopped"),
    ]


def test_a_silent_visitor_opens_a_conversation_and_keeps_it_open():
    _, (conversation,), _ = play([], 140, visits=[("ana", 5, 100)])
    assert (conversation.conversation.start, conversation.end) == (5, 100)
    assert conversation.roles == {"ana": "audience", "host": "presenter"}


def test_a_long_conversation_is_cut_at_a_pause_and_an_endless_one_anyway():
    segments, (first, second, _), _ = play([("host", 0, 1810), ("host", 1811, 4000)], 4000)
    assert (first.end, first.reason, second.reason) == (1810, "length", "length")
    assert second.end - second.conversation.start == pytest.approx(35 * 60, abs=0.2)
    assert sum(segment.end - segment.start for segment in segments) == pytest.approx(3999)


@given(st.lists(st.tuples(st.sampled_from([*BESIDE]), st.integers(0, 150), st.integers(1, 40))))
def test_any_talk_gives_orderly_turns_and_paired_speaking_events(talk):
    speech = [(name, start / 10, (start + length) / 10) for name, start, length in talk]
    segments, conversations, speaking = play(speech, 20)
    turns = [turn for conversation in conversations for turn in conversation.turns]
    assert all(item.start < item.end for item in [*segments, *turns])
    assert all(a.end <= b.start and a.person != b.person for a, b in pairwise(turns))
    for name in BESIDE:
        flags = [event.speaking for event in speaking if event.person == name]
        assert flags == [True, False] * (len(flags) // 2)
        assert bool(flags) == any(person == name for person, *_ in speech)
