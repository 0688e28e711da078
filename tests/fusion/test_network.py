"""The shipped network in the situations that it is for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter1d

from edge.config import Array, Config
from edge.events import Conversation, Scores
from edge.fusion.network.scoring import NetworkScorer
from edge.lab.rendering.acoustics import crowd
from edge.pipeline import Pipeline
from edge.turns import conversations
from edge.vision.heads import Head
from tests.support import talk
from tests.support.arrays import real_recordings, talkers_in, worst_error
from tests.support.pipeline import found, only, run
from tests.support.sound import CENTRE, head_at, heard, line, voice


@given(st.integers(1, 12), st.integers(0, 2**16))
def test_the_order_of_people_makes_no_difference_but_their_company_does(bundle, count, seed):
    rng, model = np.random.default_rng(seed), bundle.fusion
    inputs = {name: rng.random((count + 1, n), np.float32) for name, n in model.widths.items()}
    order, everyone = rng.permutation(count + 1), model(**inputs)
    shuffled = model(**{name: rows[order] for name, rows in inputs.items()})
    np.testing.assert_allclose(shuffled, everyone[order], atol=1e-3)
    alone = model(**{name: rows[:1] for name, rows in inputs.items()})
    assert np.abs(alone - everyone[:1]).max() > 1e-3


@pytest.mark.parametrize("camera", [True, False])
def test_two_who_speak_at_once_are_both_heard(bundle, camera):
    speech = [("zoe", 1, 9), ("ana", 4, 7)]
    events = run(bundle, talk.audio(speech=speech, seconds=10), talk.heads() if camera else ())
    talk.assert_matches(found(events), None if camera else {"zoe": "h1", "ana": "h2"}, speech)


def test_a_question_under_the_crowd_is_found_and_the_crowd_is_nobody(bundle):
    speech = [("zoe", 3, 8), ("ana", 9, 12), ("zoe", 13, 16)]
    audio = talk.audio(speech=speech[::2], seconds=24) + 0.5 * talk.audio(
        speech=[speech[1]], seconds=24
    )
    strangers = [voice(n) for n in range(3, 8)]
    audio += 0.02 * crowd(talk.MICS, len(audio), strangers, np.random.default_rng(0)).T
    talk.assert_matches(found(run(bundle, audio, talk.heads(seconds=24))), None, speech)


def test_a_long_line_makes_up_for_a_camera_that_is_a_little_turned(bundle):
    mics = line(19, 1.1)
    config = Config(array=Array(mics=mics.tolist(), position=CENTRE.tolist(), yaw=4))
    talk.assert_matches(found(run(bundle, talk.audio(mics), talk.heads(), config)))


@pytest.mark.parametrize("presenter_seen", [True, False])
def test_the_presenter_stays_the_presenter_as_groups_come_and_go(bundle, presenter_seen):
    speech, heads = [], talk.heads(["zoe"] * presenter_seen, 75)
    for group, start in enumerate((0, 25, 50)):
        # The second group has far more to say than the presenter.
        turns = [("zoe", 1, 3), ("ana", 4, 18)] if group == 1 else [("zoe", 1, 13), ("ben", 14, 18)]
        speech += [(name, start + a, start + b) for name, a, b in turns]
        visitors = talk.heads(["ana", "ben"], 20)
        heads += [h._replace(time=h.time + start, person=f"{h.person}{group}") for h in visitors]
    segments = talk.segments(run(bundle, talk.audio(speech=speech, seconds=75), sorted(heads)))
    name = "zoe" if presenter_seen else "h1"
    assert [(s.person, s.role) for s in segments] == [
        each
        for visitor in ("ben0", "ana1", "ben2")
        for each in ((name, "presenter"), (visitor, "audience"))
    ]


@pytest.mark.parametrize("seen_at_first", [False, True])
@pytest.mark.parametrize("same_voice", [True, False])
def test_a_presenter_who_crosses_over_unseen_is_known_by_their_voice(
    bundle, same_voice, seen_at_first
):
    # The talks take three voices in turn.
    skipped = [(head_at(90), 0, 0.001)] * (2 * same_voice)
    audio = heard(CENTRE + talk.MICS, [(head_at(28), 1, 12), *skipped, (head_at(150), 16, 24)], 25)
    events = run(bundle, audio, talk.heads(["zoe"] * seen_at_first, 12))
    first, second = ("zoe", "h1") if seen_at_first else ("h1", "h2")
    (conversation,) = only(Conversation, events)
    assert conversation.renamed == ({second: first} if same_voice else {})
    assert [turn.person for turn in conversation.turns] == [first, second][: 2 - same_voice]
    assert found(events)[-1][0] == (first if same_voice else second)
    assert conversation.roles[first] == "presenter"


@pytest.mark.parametrize("same_voice", [True, False])
def test_someone_who_sways_back_and_forth_in_their_pauses_is_one_person(bundle, same_voice):
    talks = []
    for n in range(4):
        spot = head_at(30 + 22 * (n % 2)), 1 + 6 * n, 6 + 6 * n
        # The talks take three voices in turn.
        talks += [(head_at(90), 0, 0.001)] * (-(len(talks) - (0 if same_voice else n % 2)) % 3) + [
            spot
        ]
    events = run(bundle, heard(CENTRE + talk.MICS, talks, 26))
    (conversation,) = only(Conversation, events)
    assert len(conversation.roles) == (1 if same_voice else 2)


def test_a_visitor_who_sounds_like_the_presenter_does_not_cost_them_their_name(bundle):
    skipped = [(head_at(90), 0, 0.001)] * 2
    talks = [(head_at(28), 1, 12), *skipped, (head_at(110), 13, 20), (head_at(28), 21, 26)]
    segments = found(run(bundle, heard(CENTRE + talk.MICS, talks, 27)))
    assert [name for name, *_ in segments] == ["h1", "h2", "h1", "h1"]


def test_two_who_were_seen_together_stay_two_however_alike_they_sound(bundle):
    skipped = [(head_at(90), 0, 0.001)] * 2
    audio = heard(CENTRE + talk.MICS, [(head_at(28), 1, 11), *skipped, (head_at(125), 30, 38)], 39)
    events = run(bundle, audio, talk.heads(["zoe", "ben"], 11))
    talk.assert_matches(found(events), None, [("zoe", 1, 11), ("ben", 30, 38)], tolerance=1)


@pytest.mark.parametrize("camera", [True, False])
def test_sound_through_a_noise_gate_gives_the_same_segments(bundle, camera):
    audio = talk.audio()
    audio *= maximum_filter1d(np.abs(audio[:, 0]) > 0.006, 320)[:, None]
    names = None if camera else {"zoe": "h1", "ben": "h2", "ana": "h3"}
    talk.assert_matches(
        found(run(bundle, audio, talk.heads() if camera else ())), names, tolerance=0.6
    )


def test_a_head_at_the_arrays_own_place_harms_nobody(bundle):
    mics = line(2, 0.1)
    config = Config(array=Array(mics=mics.tolist(), position=CENTRE.tolist()))
    heads = sorted([*talk.heads(), *(Head(t / 10, "odd", *CENTRE, 0, 0) for t in range(8))])
    assert {"zoe", "ana"} <= {
        name for name, *_ in found(run(bundle, talk.audio(mics), heads, config))
    }


def test_someone_who_walks_behind_the_board_is_left_out(bundle):
    steps = [(head_at(28 - 5 * n), 1 + n, 2 + n) for n in range(16)]
    assert 5 < found(run(bundle, heard(CENTRE + talk.MICS, steps, 18)))[-1][2] < 11


def test_a_conversation_that_is_cut_in_mid_talk_invents_nothing(bundle, monkeypatch):
    monkeypatch.setattr(conversations, "CUT_ANYWHERE_SECONDS", 3.5)
    events = run(bundle, talk.audio(speech=[("zoe", 1, 15)]), talk.heads())
    assert {name for name, *_ in found(events)} == {"zoe"}
    assert sum(end - start for _, start, end in found(events)) > 13


def test_what_is_known_of_voices_is_erased_when_the_conversation_closes(bundle, monkeypatch):
    kept = []
    forget = NetworkScorer.forget

    def watched(scorer):
        tables = scorer._states, scorer.observer.habits._sums
        kept.append([*(table.rows.any() for table in tables), bool(scorer._voices._voices)])
        forget(scorer)
        kept.append([*(table.rows.any() for table in tables), bool(scorer._voices._voices)])

    monkeypatch.setattr(NetworkScorer, "forget", watched)
    pipeline = Pipeline(talk.CONFIG, bundle)
    events = pipeline.push(talk.audio(speech=[("zoe", 1, 5)], seconds=37))
    assert len(only(Conversation, events)) == 1
    assert kept == [[True] * 3, [False] * 3]


def test_scores_stay_sure_after_a_long_silence(bundle):
    speech = [("zoe", 1, 4), ("ana", 170, 173)]
    events = run(bundle, talk.audio(speech=speech, seconds=175), talk.heads(seconds=175))
    talk.assert_matches(found(events), None, speech)
    lull = [max(e.scores.values()) for e in events if isinstance(e, Scores) and 6 < e.time < 169]
    assert max(lull) < -2


def test_a_voice_from_the_next_board_is_nobody(bundle):
    mics = line(19, 0.9)
    config = Config(array=Array(mics=mics.tolist(), position=CENTRE.tolist()))
    speech = [("zoe", 1, 6), ("zoe", 9, 14)]
    audio = talk.audio(mics, speech) + 0.4 * heard(
        CENTRE + mics, [(head_at(150, 3.4), 3, 15)], 16, 0
    )
    talk.assert_matches(found(run(bundle, audio, talk.heads(), config)), None, speech)


def test_a_camera_that_sees_nobody_keeps_a_lone_voice_in_the_crowd_out(bundle):
    audio = talk.audio(speech=[("zoe", 1, 9)], seconds=10)
    strangers = [voice(n) for n in range(3, 8)]
    audio += 0.02 * crowd(talk.MICS, len(audio), strangers, np.random.default_rng(0)).T
    watched = Pipeline(talk.CONFIG, bundle, is_watched=lambda seconds: True)
    assert found(watched.run([(audio, ())])) == []
    assert {name for name, *_ in found(run(bundle, audio))} == {"h1"}


def test_real_talkers_are_counted_and_placed(shared_data):
    for path, mics, truth in real_recordings(shared_data):
        if len(truth) <= 2:
            azimuths = [azimuth for azimuth, _ in talkers_in(path, mics)]
            assert len(azimuths) == len(truth), path.name
            assert worst_error(truth, azimuths) < 6, path.name
