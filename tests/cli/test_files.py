import csv
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from edge.audio.presets import PRESETS
from edge.methods import Method
from edge.updates.bundle import shipped_bundle
from tests.support import talk
from tests.support.command import output, posterboard, refusal, rttm_rows
from tests.support.sound import array_toml, heard, towards, write_recording


@pytest.fixture
def copy(recording, tmp_path):
    return shutil.copytree(recording, tmp_path / "my talk")


def read_scores(path):
    with path.open() as file:
        return [(float(r["time"]), r["person"], float(r["score"])) for r in csv.DictReader(file)]


def test_diarize_writes_rttm_and_scores(copy, tmp_path):
    assert (
        output("diarize", copy, "--rttm", tmp_path / "a.rttm", "--scores", tmp_path / "a.csv") == ""
    )
    text = (tmp_path / "a.rttm").read_text()
    talk.assert_matches(rttm_rows(text))
    assert text.startswith("SPEAKER my_talk 1 ")
    assert output("diarize", copy, "--method", "fusion") == text

    ana = np.array(
        [(t, score) for t, name, score in read_scores(tmp_path / "a.csv") if name == "ana"]
    )
    assert np.diff(ana[:, 0]).max() <= 0.1
    assert ana[abs(ana[:, 0] - 10.15) < 1, 1].min() > ana[abs(ana[:, 0] - 10.15) > 1.8, 1].max()


def test_the_music_baseline_uses_no_camera_and_a_bundle_must_be_for_its_method(recording):
    names = [
        {r[0] for r in rttm_rows(output("diarize", recording, "--method", m))}
        for m in ("music", "music-location")
    ]
    assert {"zoe", "ana"} <= names[1]
    assert {"h1", "h2"} <= names[0] <= {"h1", "h2", "h3"}
    call = "diarize", recording, "--model", shipped_bundle(Method.MODEL1)
    assert output(*call) == output("diarize", recording, "--method", "model1") != ""
    assert "is for model1" in refusal(*call, "--method", "model2")


def test_a_role_list_names_the_presenter_and_any_order_of_prior_runs_live(recording, tmp_path):
    (tmp_path / "roles.csv").write_text("speaker,role\nANA,Presenter\n")
    call = "diarize", recording, "--role-list", tmp_path / "roles.csv", "--csv", tmp_path / "a.csv"
    output(*call, "--prior", "unigram")
    with (tmp_path / "a.csv").open() as file:
        roles = {row["person"]: row["role"] for row in csv.DictReader(file)}
    assert (roles["ana"], roles["zoe"]) == ("presenter", "audience")
    assert "use --method ib or voice" in refusal(*call, "--roles", "meeting")


def test_scores_follow_someone_who_is_heard_before_they_are_seen(tmp_path):
    heads = [head for head in talk.heads() if head.person != "zoe" or head.time > 5.5]
    write_recording(tmp_path, talk.MICS, talk.audio(), heads)
    output("diarize", tmp_path, "--scores", tmp_path / "scores.csv")
    rows = read_scores(tmp_path / "scores.csv")
    assert {name for _, name, _ in rows} == {*talk.AZIMUTHS}
    assert np.mean([score > 0 for t, name, score in rows if name == "zoe" and 2.5 < t < 5]) > 0.9
    assert [t for t, *_ in rows] == sorted(t for t, *_ in rows)


def test_no_camera_ignores_heads_and_speakers_caps_the_names(recording):
    people = [row[0] for row in rttm_rows(output("diarize", recording, "--no-camera"))]
    assert people[0] == people[-1] == "h1" != people[-2]
    capped = rttm_rows(output("diarize", recording, "--no-camera", "--speakers", "1"))
    assert {row[0] for row in capped} == {"h1"}


@pytest.mark.parametrize(("rate", "subtype"), [(44_100, "PCM_24"), (48_000, "FLOAT")])
def test_other_rates_and_depths_give_the_same_talk(tmp_path, rate, subtype):
    write_recording(tmp_path, talk.MICS, talk.audio(), talk.heads(), rate, subtype)
    talk.assert_matches(rttm_rows(output("diarize", tmp_path)))


def test_a_name_stays_text_in_a_spreadsheet(copy, tmp_path):
    (copy / "heads.csv").write_text((copy / "heads.csv").read_text().replace("ana", "=1+1"))
    assert "=1+1" in output("diarize", copy, "--scores", tmp_path / "a.csv")
    output("diarize", copy, "--csv", tmp_path / "b.csv")
    assert ",'=1+1," in (tmp_path / "b.csv").read_text()
    assert {name for _, name, _ in read_scores(tmp_path / "a.csv")} == {"'=1+1", "ben", "zoe"}


@pytest.mark.parametrize("channels", ["all six", "only the microphones"])
def test_locate_takes_a_bare_file_from_a_preset(tmp_path, channels):
    talks = [(towards(200, 3), 0, 3), (towards(320, 3), 0, 3)]
    audio = heard(np.array(PRESETS["respeaker-usb"].mics), talks, 3)
    if channels == "all six":
        audio = np.c_[audio.mean(1), audio, audio[:, 0] * 0]
    soundfile.write(tmp_path / "take.flac", audio, 16_000)
    (tmp_path / "board.toml").write_text('[array]\npreset = "respeaker-usb"\nyaw = 20')
    call = "locate", tmp_path / "take.flac", "--config", tmp_path / "board.toml", "--sources", 2
    assert sorted(json.loads(output(*call))["azimuths"]) == pytest.approx([220, 340], abs=1.5)

    frames = [json.loads(line) for line in output(*call, "--frames").splitlines()]
    assert [frame["time"] for frame in frames] == pytest.approx(np.arange(188) * 0.016)
    assert np.median(
        [sorted(f["azimuths"]) for f in frames if len(f["azimuths"]) == 2], 0
    ) == pytest.approx([220, 340], abs=2)


def test_digital_silence_has_no_direction_and_no_speaker_and_says_so(tmp_path):
    write_recording(tmp_path, talk.MICS, np.zeros((48_000, 6)), talk.heads())
    assert json.loads(output("locate", tmp_path)) == {"azimuths": []}
    frames = output("locate", tmp_path, "--frames").splitlines()
    assert [json.loads(line)["azimuths"] for line in frames] == [[]] * 188
    result = posterboard("diarize", tmp_path)
    assert (result.returncode, result.stdout) == (0, "")
    assert "digital silence" in result.stderr


def test_a_recording_of_a_few_samples_is_not_an_error(tmp_path):
    write_recording(tmp_path, talk.MICS, talk.audio()[:7])
    assert output("diarize", tmp_path) == ""
    assert json.loads(output("locate", tmp_path)) == {"azimuths": []}


@pytest.mark.parametrize("command", ["diarize", "locate"])
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("audio.wav", "", "audio.wav is empty"),
        ("audio.wav", "minutes of the meeting", "audio.wav is not audio"),
        ("audio.wav", np.zeros((0, 6)), "holds no samples"),
        ("audio.wav", np.zeros((99, 4)), "has 4 channels, but [array] has 6 mics"),
        ("audio.wav", None, "it has no audio.wav"),
        ("board.toml", None, "nothing describes the array"),
        ("board.toml", array_toml(talk.MICS, "yow = 3"), "did you mean 'yaw'"),
        ("board.toml", array_toml(talk.MICS * 1000), "looks like millimetres"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(copy, command, name, content, message):
    (copy / name).unlink()
    if isinstance(content, str):
        (copy / name).write_text(content)
    elif content is not None:
        soundfile.write(copy / name, content, 16_000)
    assert message in refusal(command, copy)


def test_mistakes_on_the_command_line_get_one_line_and_destroy_nothing(copy, tmp_path):
    assert "No such file" in refusal("diarize", tmp_path / "missing")
    assert "'guess' is not one of" in refusal("diarize", copy, "--method", "guess")
    assert "cannot write" in refusal("diarize", copy, "--rttm", tmp_path / "no/such.rttm")
    assert "already an input" in refusal("diarize", copy, "--scores", copy / "heads.csv")
    assert (copy / "heads.csv").read_text().startswith("time,person,x")
    (copy / "reference.rttm").touch()
    assert "already an input" in refusal("diarize", copy, "--rttm", copy / "reference.rttm")


def test_heads_timed_in_milliseconds_are_pointed_out(tmp_path):
    heads = [head._replace(time=1000 * head.time) for head in talk.heads()]
    write_recording(tmp_path, talk.MICS, talk.audio()[:32_000], heads)
    assert "is time in seconds?" in posterboard("diarize", tmp_path).stderr


def test_a_recording_of_a_newer_format_is_refused(recording, tmp_path):
    folder = shutil.copytree(recording, tmp_path / "copy")
    (folder / "recording.json").write_text('{"format": 2}')
    assert "newer posterboard" in refusal("diarize", folder)


def test_a_folder_of_recordings_gives_one_rttm_and_a_bad_one_stops_no_other(recording, tmp_path):
    for name in "day 1/a", "day 1/b":
        shutil.copytree(recording, tmp_path / "all" / name)
    alone = output("diarize", tmp_path / "all/day 1/a")
    talk.assert_matches(rttm_rows(alone))
    assert output("diarize", tmp_path / "all") == alone + alone.replace(" a 1 ", " b 1 ")
    assert "one recording" in refusal("diarize", tmp_path / "all", "--csv", tmp_path / "all.csv")
    (tmp_path / "all/broken.wav").write_text("no sound")
    assert "broken.wav" in refusal("diarize", tmp_path / "all", "--rttm", tmp_path / "all.rttm")
    assert (tmp_path / "all.rttm").read_text().count("\n") == 2 * alone.count("\n")


def test_a_long_job_shows_progress_on_a_terminal_and_keeps_its_output_clean(recording):
    code = "import edge.cli, edge.progress; edge.progress.AFTER_SECONDS = 0; edge.cli.main()"
    screen, terminal = os.openpty()
    call = [sys.executable, "-c", code, "locate", "--frames", recording]
    printed = subprocess.check_output(
        call, stderr=terminal, text=True, env=os.environ | {"TERM": "xterm"}
    )
    os.close(terminal)
    assert b"%" in os.read(screen, 4096)
    os.close(screen)
    assert printed == output("locate", "--frames", recording)
