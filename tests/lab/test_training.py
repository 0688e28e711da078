"""`simulate` and `train` through the real command, on data that the test makes."""

import json
import re

import numpy as np
import pytest
import soundfile

from edge.formats.rttm import Speech, read_rttm, rttm_line
from edge.inference import Model
from edge.lab.demo import render_demo
from edge.lab.examples import Examples, read_labelled
from edge.lab.model3 import Model3
from edge.lab.ngram import RoleTrigram, changes, floor_holders
from edge.lab.scripts import by_talk, read_scripts
from edge.lab.voices import synthetic_voice
from tests.support.command import output, refusal, rttm_rows

ROUND = [("A", 0.5, 5), ("B", 5.5, 8), ("A", 8.5, 11), ("C", 11.5, 14), ("A", 14.5, 17.5)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, gaze = tmp_path_factory.mktemp("corpus"), "meeting,speaker,start,end,target\n"
    for n in range(9):
        (folder / f"voices/{n}").mkdir(parents=True)
        sound = 0.05 * synthetic_voice(np.random.default_rng(n), 6)
        soundfile.write(folder / f"voices/{n}/take.flac", sound, 16_000)
    for meeting in ("first", "second", "IS1008a"):
        speech = [Speech(a + t, b + t, name) for t in (0, 20, 40) for name, a, b in ROUND]
        (folder / f"{meeting}.rttm").write_text("".join(rttm_line(meeting, s) for s in speech))
        gaze += f"{meeting},A,0,30,B\n{meeting},A,30,60,table\n{meeting},B,10,50,A\n"
    (folder / "gaze.csv").write_text(gaze)
    return ["--voices", folder / "voices", "--rttm", folder, "--gaze", folder / "gaze.csv"]


@pytest.fixture(scope="module")
def scenes(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    output("simulate", folder, *corpus, "--scenes", 9, "--seconds", 20)
    return folder


def test_the_splits_share_no_meeting_and_the_benchmarks_are_left_out(scenes):
    def meetings(split):
        files = list((scenes / split).glob("*/board.toml"))
        return len(files), {re.search(r"from (\w+)", path.read_text())[1] for path in files}

    assert (meetings("train"), meetings("dev")) == ((6, {"first"}), (3, {"second"}))


def test_a_name_does_not_give_the_presenter_away(scenes):
    presenters = {next(iter(by_talk(read_rttm(path)))) for path in scenes.rglob("reference.rttm")}
    assert len(presenters) > 1


def test_the_same_seed_renders_the_same_scene_and_never_over_old_ones(scenes, corpus, tmp_path):
    first, _ = output("simulate", tmp_path, *corpus, "--scenes", 2, "--seconds", 20).split()
    for name in ("audio.wav", "heads.csv"):
        path = tmp_path / first / name
        assert path.read_bytes() == (scenes / path.relative_to(tmp_path)).read_bytes()
    assert "not an empty folder" in refusal("simulate", tmp_path, *corpus)


def test_a_trained_bundle_diarizes_a_talk_that_it_never_heard(scenes, tmp_path):
    report = json.loads(output("train", scenes, "--out", tmp_path / "bundle", "--version", 7))
    assert (report["version"], report["training"]["recordings"]) == (7, {"train": 6, "dev": 3})
    render_demo(tmp_path, seed=0)
    rows = rttm_rows(output("diarize", tmp_path, "--model", tmp_path / "bundle"))
    talk = by_talk([Speech(start, end, name) for name, start, end in rows])
    assert talk == pytest.approx(by_talk(read_rttm(tmp_path / "reference.rttm")), abs=2.5)


def test_the_exported_model_gives_its_trainers_scores(scenes):
    train, dev = (
        Examples.join([read_labelled(path).examples for path in sorted((scenes / split).iterdir())])
        for split in ("train", "dev")
    )
    model = Model3(train, dev, np.random.default_rng(0))
    exported = Model(model.export())(**dev.inputs)
    np.testing.assert_allclose(exported, model(dev), atol=5e-3)
    assert exported[dev.speaking].mean() > exported[~dev.speaking].mean() + 2


def test_training_needs_labels(recording, tmp_path):
    assert "holds no recording" in refusal("train", tmp_path, "--out", tmp_path / "out")
    assert "one to tune on" in refusal("train", recording, "--out", tmp_path / "out")


def test_the_floor_is_taken_by_lasting_speech_that_is_not_inside_anothers():
    speech = [(0, 5, "a"), (1, 3, "b"), (5.1, 5.5, "c"), (6, 8, "a"), (7.5, 10, "b"), (11, 13, "a")]
    holders = floor_holders(Speech(*each) for each in speech)
    assert holders == ["a", "b", "a"]
    rows = changes(holders, {"a": 0, "b": 1}, 2)
    assert rows.tolist() == [[2, 2, 0, 0], [2, 0, 1, 0], [0, 1, 0, 1]]
    np.testing.assert_allclose(np.exp(RoleTrigram.fit(rows, 2).log_chances).sum((2, 3)), 1)


def test_real_meetings_give_scripts_with_a_presenter_and_gaze(shared_data):
    ami = shared_data / "ami"
    meetings = read_scripts(ami / "rttm", ami / "gaze.csv", 60, ["IS1008*"])
    assert len(meetings) == 7
    for script in (script for scripts in meetings.values() for script in scripts):
        talk = by_talk(script.speech)
        assert talk[script.people[0]] > sum(talk.values()) / 2
        assert script.looks
