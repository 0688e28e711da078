"""`simulate` and `train` through the real command, on data that the test makes."""

import json
import re
from contextlib import closing

import numpy as np
import pytest
import soundfile

from edge.formats.rttm import read_rttm, rttm_line
from edge.inference import Model
from edge.lab.demo import render_demo
from edge.lab.examples import Examples, read_labelled
from edge.lab.scorers import RECIPES, Scorer
from edge.lab.scripts import read_scripts
from edge.lab.splits import SPLITS
from edge.lab.voices import synthetic_voice
from edge.lab.workers import Workers
from edge.methods import Method
from edge.turns.speech import Speech, by_talk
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


@pytest.fixture(scope="module")
def examples(scenes):
    train, dev = (
        [read_labelled(p).examples for p in sorted((scenes / s).iterdir())] for s in SPLITS
    )
    with closing(Workers()) as workers:
        yield Examples.join(dev), [Examples.join(train[:3]), Examples.join(train[3:])], workers


@pytest.mark.parametrize("method", RECIPES)
def test_each_exported_model_gives_its_trainers_scores(examples, method):
    dev, folds, workers = examples
    scorer = Scorer(method, dev, folds, 0, workers)
    model = Model(scorer.export())
    exported = model(**dev.inputs)
    np.testing.assert_allclose(exported, scorer(dev), atol=5e-3)
    assert exported[dev.speaking].mean() > exported[~dev.speaking].mean() + 1
    assert ("gaze" in model.inputs) == (method not in ("music-location", "acoustic-lr"))
    weight = {"model2": ["alpha"], "model3": ["beta"], "fusion": ["beta"]}.get(method, [])
    assert [*scorer.weights] == weight


@pytest.mark.parametrize("method", [Method.MODEL2, Method.MODEL3])
def test_gaze_makes_up_for_poor_sound_only_when_it_tells_the_truth(examples, method):
    *_, workers = examples
    rng = np.random.default_rng(0)

    def fold(number, telling):
        speaking = (rng.random(60) < 0.4).repeat(50)
        inputs = {
            "window": rng.normal(0.15 * speaking[:, None], 1, (3000, 2)).astype(np.float32),
            "gaze": (speaking if telling else rng.permutation(speaking))[:, None] * np.float32(1),
            "role": np.arange(3000)[:, None] // 1500,
            "mics": np.full((3000, 1), 4),
        }
        return Examples(inputs, speaking, 2 * number + inputs["role"][:, 0])

    def error(telling):
        dev, *folds = (fold(n, telling) for n in range(3))
        return ((Scorer(method, dev, folds, 0, workers)(dev)[:, 0] > 0) != dev.speaking).mean()

    assert error(telling=True) < 0.1 < 0.25 < error(telling=False)


def test_training_needs_labels(recording, tmp_path):
    assert "holds no recording" in refusal("train", tmp_path, "--out", tmp_path / "out")
    assert "one to tune on" in refusal("train", recording, "--out", tmp_path / "out")


def test_real_meetings_give_scripts_with_a_presenter_and_gaze(shared_data):
    ami = shared_data / "ami"
    meetings = read_scripts(ami / "rttm", ami / "gaze.csv", 60, ["IS1008*"])
    assert len(meetings) == 7
    for script in (script for scripts in meetings.values() for script in scripts):
        talk = by_talk(script.speech)
        assert talk[script.people[0]] > sum(talk.values()) / 2
        assert script.looks
