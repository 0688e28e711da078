"""`ib` and `voice` through the real command."""

import csv
import json

import numpy as np
import pytest
import soundfile
import soxr

from tests.support.command import output, posterboard, refusal, rttm_rows
from tests.support.meeting import ORDER, ROLES, SPEECH, sound, write_rttm
from tests.support.mosquitto import mqtt_toml

NAMES = [{"Zoé": "v1", "Ana": "v2", "Ben": "v3"}[name] for name in ORDER]


def assert_is_the_meeting(rows, names=NAMES):
    assert [row[0] for row in rows] == names
    np.testing.assert_allclose([row[1:] for row in rows], [each[:2] for each in SPEECH], atol=0.2)


def segments(tmp_path, *arguments):
    output("diarize", *arguments, "--jsonl", tmp_path / "out.jsonl")
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]


def test_without_its_model_voice_uses_ib_and_says_so(meeting, tmp_path):
    result = posterboard("diarize", meeting, "--speakers", 3, "--scores", tmp_path / "scores.csv")
    assert_is_the_meeting(rttm_rows(result.stdout))
    assert all(words in result.stderr for words in ("using ib", "models fetch"))
    with (tmp_path / "scores.csv").open() as file:
        moment = {
            r["person"]: float(r["score"]) for r in csv.DictReader(file) if r["time"] == "8.025"
        }
    assert moment["v2"] > 0 > max(moment["v1"], moment["v3"])


@pytest.mark.parametrize("gains", [(0.1, 0.02), (0.1, -0.1)])
def test_a_stereo_file_at_another_rate_needs_only_the_method(tmp_path, gains):
    both = soxr.resample(sound(), 16_000, 44_100)[:, None] * gains
    soundfile.write(take := tmp_path / "take.wav", both + 0.01, 44_100, "PCM_24")
    assert "--method voice" in refusal("diarize", take)
    assert_is_the_meeting(rttm_rows(output("diarize", take, "--method", "ib", "--speakers", 3)))


def test_with_no_number_of_speakers_nmi_splits_nobody_and_stops_short_of_one_voice(meeting):
    """It need not find all three: Zoé and Ana are taken for one."""
    names = [name for name, *_ in rttm_rows(output("diarize", meeting, "--method", "ib"))]
    assert len({*zip(names, ORDER, strict=True)}) == 3
    assert len({*names}) > 1


def test_a_few_words_are_one_voice_and_known_speech_that_is_not_there_is_pointed_out(tmp_path):
    soundfile.write(take := tmp_path / "take.wav", sound()[:64_000], 16_000)
    known = write_rttm(tmp_path / "known.rttm", [(200, 205, "Ana")])
    result = posterboard("diarize", take, "--method", "ib", "--known", known)
    assert [name for name, *_ in rttm_rows(result.stdout)] == ["v1"]
    assert "where --known has Ana" in result.stderr


def test_case_1_takes_names_and_roles_and_case_2_finds_the_manager(meeting, tmp_path):
    call = meeting, "--method", "ib", "--speakers", 3, "--roles", "meeting"
    known = write_rttm(tmp_path / "known.rttm", [SPEECH[n] for n in (0, 1, 3)])
    rows = segments(tmp_path, *call, "--known", known, "--role-list", meeting / "roles.csv")
    assert_is_the_meeting([(r["person"], r["start"], r["end"]) for r in rows], ORDER)
    assert {row["person"]: row["role"] for row in rows} == ROLES

    roles = {row["person"]: row["role"] for row in segments(tmp_path, *call, "--prior", "bigram")}
    assert (roles["v1"], len({*roles.values()})) == ("PM", 3)


@pytest.mark.parametrize("method", ["ib", "voice"])
@pytest.mark.parametrize(("samples", "level"), [(7, 0.1), (4000, 0.1), (48_000, 0), (48_000, 0.1)])
def test_silence_hiss_and_scraps_have_no_speaker(request, tmp_path, method, samples, level):
    if method == "voice":
        request.getfixturevalue("voice_model")
    noise = level * np.random.default_rng(0).standard_normal(samples)
    soundfile.write(tmp_path / "take.wav", noise, 16_000)
    assert output("diarize", tmp_path / "take.wav", "--method", method, "--roles", "debate") == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method model3", "takes an array"),
        ("--roles panel", "give debate, meeting, poster"),
        ("--method ib --prior bigram", "needs --method ib and --roles"),
        ("--method ib --roles debate --prior trigram", "have no trigram"),
        ("--role-list {}/roles.csv", "--known"),
        (
            "--method ib --roles debate --role-list {0}/roles.csv --known {0}/reference.rttm",
            "one of",
        ),
    ],
)
def test_options_that_cannot_apply_are_refused(meeting, options, message):
    assert message in refusal("diarize", meeting, *options.format(meeting).split())


def test_a_result_beside_the_sound_is_replaced_but_a_reference_is_not(tmp_path):
    soundfile.write(take := tmp_path / "take.wav", sound()[:64_000], 16_000)
    call = "diarize", take, "--rttm", tmp_path / "take.rttm"
    assert output(*call) == output(*call) == ""
    write_rttm(tmp_path / "take.rttm", [(1, 4, "Zoé")])
    assert "a reference" in refusal(*call)
    assert output("evaluate", take).splitlines()[1].split()[0] == "ib"


def test_the_box_explains_that_it_needs_an_array(meeting, mosquitto, tmp_path):
    own = '[board]\nstate_dir = "state"\n' + mqtt_toml(mosquitto.port)
    (board := tmp_path / "board.toml").write_text(own + "[array]\nmics = [[0, 0, 0]]")
    assert "needs an array" in refusal("run", "--config", board)
    board.write_text(own)
    assert "takes an array" in refusal("run", "--config", board, "--replay", meeting)


def test_voice_hears_two_real_people_at_once(voice_model, shared_data, tmp_path):
    readers = [sorted((shared_data / "voices/train").iterdir())[n] for n in (0, 1)]
    one, two = (
        np.concatenate([soundfile.read(f)[0] for f in sorted(r.iterdir())])[16_000:][:320_000]
        for r in readers
    )
    mix = np.r_[one[:160_000], np.zeros(96_000)] / one.std()
    mix[112_000:] += two[:144_000] / two.std()
    soundfile.write(tmp_path / "take.wav", mix / 20, 16_000)
    rows = rttm_rows(output("diarize", tmp_path / "take.wav"))
    assert {name for name, *_ in rows} == {"v1", "v2"}
    assert max(end for name, _, end in rows if name == "v1") == pytest.approx(10, abs=0.7)
    assert min(start for name, start, _ in rows if name == "v2") == pytest.approx(7, abs=0.7)
    for given, found in ((1, {"v1"}), (6, {"v1", "v2"})):
        rows = rttm_rows(output("diarize", tmp_path / "take.wav", "--speakers", given))
        assert {name for name, *_ in rows} == found


def test_voice_on_real_meetings(voice_model, shared_data, tmp_path):
    output("evaluate", shared_data / "ami-clips", "--json", tmp_path / "figures.json")
    (result,) = json.loads((tmp_path / "figures.json").read_text())["results"]
    assert (result["method"], len(result["recordings"])) == ("voice", 10)
    assert result["der"] < 0.28
