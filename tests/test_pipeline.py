import gc
import sys
from functools import cache
from itertools import pairwise
from types import FunctionType, ModuleType

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.config import Array, Config
from edge.events import Conversation, People, Scores, Segment
from edge.lab.rendering.acoustics import from_all_around
from edge.pipeline import Pipeline
from edge.updates.bundle import load_bundle
from edge.vision.heads import Head
from tests.support import talk, updates
from tests.support.pipeline import found, only, run
from tests.support.sound import CENTRE, grid, head_at, heard, line, ring

WITHOUT_BEN = [speech for speech in talk.SPEECH if speech[0] != "ben"]


def test_a_talk_becomes_segments_turns_and_roles(bundle):
    events = run(bundle, talk.audio(), talk.heads())
    talk.assert_matches(found(events))
    segments = talk.segments(events)
    assert [s.kind for s in segments] == ["speech", "backchannel", "speech", "speech", "speech"]
    assert [s.azimuth for s in segments] == pytest.approx([28, 125, 28, 85, 28], abs=1)
    (conversation,) = only(Conversation, events)
    assert conversation.roles == {"zoe": "presenter", "ana": "audience", "ben": "audience"}
    assert [turn.person for turn in conversation.turns] == ["zoe", "ana", "zoe"]


@pytest.mark.parametrize(
    ("mics", "mount"),
    [
        (line(2, 0.1), {}),
        (ring(4, 0.032), {"yaw": 130}),
        (line(19, 0.9), {}),
        (grid(4, 4, 0.042), {"pitch": 90}),
        (grid(8, 4, 0.04), {}),
    ],
    ids=["pair", "turned ring", "line19", "upright grid", "grid32"],
)
def test_one_model_serves_every_array(bundle, mics, mount):
    array = Array(mics=mics.tolist(), position=CENTRE.tolist(), **mount)
    audio = talk.audio(array.positions() - CENTRE, WITHOUT_BEN)
    talk.assert_matches(
        found(run(bundle, audio, talk.heads(), Config(array=array))), None, WITHOUT_BEN
    )


def test_with_no_camera_people_keep_their_names_across_a_silence(bundle):
    speech = [("zoe", 1, 5), ("ana", 6, 9), ("ana", 50, 53), ("zoe", 54, 57)]
    events = run(bundle, talk.audio(speech=speech, seconds=58))
    talk.assert_matches(found(events), {"zoe": "h1", "ana": "h2"}, speech, tolerance=0.6)
    assert [c.roles for c in only(Conversation, events)] == [
        {"h1": "presenter", "h2": "audience"}
    ] * 2


def test_a_presenter_out_of_view_is_still_heard(bundle):
    events = run(bundle, talk.audio(), talk.heads(["ana", "ben"]))
    talk.assert_matches(found(events), {"zoe": "h1"}, tolerance=1.2)
    assert only(Conversation, events)[0].roles["h1"] == "presenter"


def test_someone_passing_behind_an_unseen_speaker_changes_nothing(bundle):
    passer = [Head(3 + n / 10, "passer", 3.1, 1.5 + n / 8, 1.6, 0, 0) for n in range(5)]
    assert found(run(bundle, talk.audio(), passer)) == found(run(bundle, talk.audio())) != []


def test_a_voice_from_someone_seen_outside_the_zone_is_nobody(bundle):
    neighbour = [Head(n / 10, "next", *head_at(28, 3).tolist(), 0, 0) for n in range(60)]
    assert found(run(bundle, talk.audio(speech=[("zoe", 1, 5)], seconds=6), neighbour)) == []


def test_someone_long_out_of_view_speaks_under_their_own_name(bundle):
    speech = [("zoe", 1, 4), ("zoe", 25, 28)]
    events = run(bundle, talk.audio(speech=speech, seconds=29), talk.heads(["zoe"], 5))
    talk.assert_matches(found(events), None, speech, tolerance=0.6)


def test_someone_heard_and_then_seen_is_one_person(bundle):
    heads = [head for head in talk.heads() if head.person != "zoe" or head.time > 3]
    events = run(bundle, talk.audio(), heads)
    (conversation,) = only(Conversation, events)
    assert conversation.renamed == {"h1": "zoe"}
    assert conversation.roles == {"zoe": "presenter", "ana": "audience", "ben": "audience"}
    assert [turn.person for turn in conversation.turns] == ["zoe", "ana", "zoe"]
    assert {s.role for s in talk.segments(events) if s.person in ("h1", "zoe")} == {"presenter"}


def test_a_voice_behind_the_board_counts_only_until_the_array_is_placed(bundle):
    audio = heard(CENTRE + talk.MICS, [(head_at(250), 1, 4)], 5)
    assert found(run(bundle, audio)) == []
    unplaced = Config(array=Array(mics=talk.MICS.tolist()))
    (segment,) = talk.segments(run(bundle, audio, config=unplaced))
    assert segment.azimuth == pytest.approx(250, abs=3)


@cache
def short_talk(rate):
    audio, heads = soxr.resample(talk.audio()[:112_000], 16_000, rate), talk.heads(["ben"], 7)
    return audio, heads, run(load_bundle(), audio, heads, rate=rate)


@settings(max_examples=12)
@given(
    st.sampled_from([16_000, 44_100, 48_000]),
    st.lists(st.floats(0, 1), max_size=30),
    st.integers(0, 300),
)
def test_the_output_is_the_same_however_the_input_is_cut(bundle, rate, places, crumbs):
    audio, heads, expected = short_talk(rate)
    cuts = sorted(
        [0, *(int(p * len(audio)) for p in places), *range(1900, 1900 + crumbs), len(audio)]
    )
    feed = [
        (audio[start:end], [head for head in heads if start <= head.time * rate < end])
        for start, end in pairwise(cuts)
    ]
    assert {person for person, *_ in found(expected)} == {"h1", "ben"}
    assert list(Pipeline(talk.CONFIG, bundle, rate).run(feed)) == expected


@pytest.mark.parametrize("moment", [5.05, 6.4, 9.17, 12.75])
def test_scores_look_half_a_second_ahead_at_most_and_segments_a_little_more(bundle, moment):
    audio, heads = talk.audio(), talk.heads()
    changed = audio.copy()
    changed[round(moment * 16_000) :] = audio[round(moment * 16_000) :, ::-1] * 3
    one, other = (
        run(bundle, audio, heads),
        run(bundle, changed, [h for h in heads if h.time < moment]),
    )

    def settled(events):
        scores = [e for e in only(Scores, events) if e.time < moment - 0.5]
        return scores, [e for e in only(Segment, events) if e.end < moment - 1.2]

    assert only(Scores, one) != only(Scores, other)
    assert settled(one) == settled(other)


def test_scores_cover_the_recording_to_its_last_moment(bundle):
    times = [e.time for e in only(Scores, run(bundle, talk.audio()[:40_100], talk.heads()))]
    assert (times[0], times[-1]) == pytest.approx((0, 40_100 / 16_000), abs=0.02)
    assert np.diff(times).max() < 0.04


def damage(audio, fault):
    if fault == "clipping":
        return (audio * 40).clip(-1, 1)
    if fault == "dead":
        audio[:, 2] = 0
    elif fault == "duplicated":
        audio[:, 3] = audio[:, 0]
    elif fault == "nan":
        audio[::5001, 1], audio[70_000:70_900], audio[9] = np.nan, np.nan, np.inf
    return audio


FAULTS = ["clipping", "dead", "duplicated", "nan"]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("camera", [True, False])
def test_a_faulty_array_still_finds_the_same_people(bundle, fault, camera):
    audio = damage(talk.audio(speech=WITHOUT_BEN), fault)
    events = run(bundle, audio, talk.heads() if camera else ())
    names = None if camera else {"zoe": "h1", "ana": "h2"}
    talk.assert_matches(found(events), names, WITHOUT_BEN, tolerance=0.6)


@pytest.mark.parametrize("fault", [*FAULTS, "none"])
@pytest.mark.parametrize("mics", [ring(4, 0.032), line(4, 0.06)], ids=["ring", "short line"])
@pytest.mark.parametrize("noise", ["digital silence", "hiss", "diffuse"])
def test_nobody_is_invented_in_an_empty_room(bundle, fault, mics, noise):
    audio = heard(mics, [], 8, 0 if noise == "digital silence" else 0.02)
    if noise == "diffuse":
        audio = from_all_around(audio.T, mics).T.copy()
    config = Config(array=Array(mics=mics.tolist()))
    events = run(bundle, damage(audio, fault), config=config)
    assert {event.people for event in only(People, events)} == {()}
    assert found(run(bundle, damage(audio, fault), talk.heads(seconds=8), config)) == []


def fan(seconds):
    """Steady noise from Ana's direction."""
    hum = np.fft.rfft(np.random.default_rng(0).normal(0, 0.005, seconds * 16_000))
    paths = np.linalg.norm(CENTRE + talk.MICS - head_at(talk.AZIMUTHS["ana"]), axis=1)
    delays = np.outer(np.fft.rfftfreq(seconds * 16_000, 1 / 16_000), paths) / 343
    return np.fft.irfft(hum[:, None] * np.exp(-2j * np.pi * delays), axis=0)


@pytest.mark.parametrize("camera", [True, False])
@pytest.mark.parametrize(("start", "end", "value"), [(0, 0, 0), (0, 0.5, 0), (5, 5.07, np.nan)])
def test_a_fan_is_not_a_person_even_after_a_dropout(bundle, camera, start, end, value):
    audio = fan(12) + talk.audio(speech=[], seconds=12)
    audio[round(start * 16_000) : round(end * 16_000)] = value
    assert found(run(bundle, audio, talk.heads() if camera else ())) == []


def test_a_fan_after_a_muted_start_is_soon_known_for_what_it_is(bundle):
    audio = fan(12) + talk.audio(speech=[], seconds=12)
    audio[:32_000] = 0
    assert sum(end - start for _, start, end in found(run(bundle, audio, talk.heads()))) < 1.5


@pytest.mark.parametrize(("seen", "name", "late"), [(["ana"], "ana", 0.3), ([], "h1", 1.5)])
def test_speech_over_a_fan_ends_when_it_does(bundle, seen, name, late):
    audio = fan(16) + talk.audio(speech=[("ana", 2, 5)])
    ((person, start, end),) = found(run(bundle, audio, talk.heads(seen)))
    assert (person, start, end) == (name, pytest.approx(2, abs=late), pytest.approx(5, abs=0.3))


def test_one_channel_copied_to_all_is_nobody_and_is_reported(bundle):
    pipeline = Pipeline(talk.CONFIG, bundle)
    assert found(pipeline.run([(talk.audio()[:, [0] * 6], talk.heads())])) == []
    assert "fewer than two microphones work" in " ".join(pipeline.faults_so_far)


def state_size(root):
    """The bytes in everything that `root` keeps alive, short of code."""
    known, waiting = {}, [root]
    while waiting:
        item = waiting.pop()
        if id(item) not in known and not isinstance(item, type | FunctionType | ModuleType):
            known[id(item)] = item
            waiting += gc.get_referents(item)
    return sum(map(sys.getsizeof, known.values()))


def test_nothing_is_kept_of_conversations_and_visitors_that_have_gone(bundle):
    audio, pipeline, sizes = talk.audio(seconds=48), Pipeline(talk.CONFIG, bundle), []
    for n in range(6):
        heads = [h._replace(time=h.time + 48 * n, person=f"{h.person}{n}") for h in talk.heads()]
        assert len(only(Conversation, pipeline.push(audio, heads))) == 1
        sizes.append(state_size(pipeline))
    assert sizes[-1] - sizes[2] < 500


def test_a_change_of_model_in_mid_speech_loses_nothing(bundle, tmp_path):
    def events(successor):
        pipeline, audio = Pipeline(talk.CONFIG, bundle), talk.audio()
        before = pipeline.push(audio[:50_000])
        assert successor is None or pipeline.change_bundle(successor)
        return before + pipeline.push(audio[50_000:]) + pipeline.finish()

    (tmp_path / "same").write_bytes(updates.bundle(2))
    (tmp_path / "other").write_bytes(updates.bundle(3, updates.nan_with(rows=99), wait_ticks=1))
    unchanged, same, other = map(
        events, [None, *(load_bundle(tmp_path / n) for n in ("same", "other"))]
    )
    assert same == unchanged
    moments = [[e.time for e in each if isinstance(e, Scores)] for each in (unchanged, other)]
    assert moments[0] == moments[1]
    talk.assert_matches(found(other), speech=found(unchanged), tolerance=0.2)
