"""Who has the floor in labelled speech."""

from edge.lab.ngram import changes
from edge.turns.speech import Speech, backchannels, floor_holders, lone_speakers


def test_the_floor_is_taken_by_lasting_speech_that_is_not_inside_anothers():
    speech = [(0, 5, "a"), (1, 3, "b"), (5.1, 5.5, "c"), (6, 8, "a"), (7.5, 10, "b"), (11, 13, "a")]
    holders = floor_holders(Speech(*each) for each in speech)
    assert holders == ["a", "b", "a"]
    assert lone_speakers(Speech(*each) for each in speech) == ["a", "c", "a", "b", "a"]
    rows = changes([(holders, {"a": 0, "b": 1})], 2)
    assert rows.tolist() == [[2, 2, 0, 0], [2, 0, 1, 0], [0, 1, 0, 1]]


def test_a_short_remark_is_a_backchannel_unless_the_floor_is_free_or_ones_own():
    speech = [
        (0, 9, "a"),
        (1, 2, "b"),
        (3, 6, "c"),
        (9.5, 9.9, "a"),
        (10, 10.4, "b"),
        (15, 15.3, "b"),
    ]
    assert [*backchannels(Speech(*s) for s in speech)] == [False, True, False, False, True, False]
