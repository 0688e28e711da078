"""`simulate` and `train` through the real command, on data that the test makes."""

import json
import re
from contextlib import closing

import numpy as np
import pytest

from edge.formats.rttm import read_rttm
from edge.inference import Model
from edge.lab.demo import render_demo
from edge.lab.paper.examples import Examples, read_labelled
from edge.lab.paper.scorers import RECIPES, Scorer
from edge.lab.rendering.scripts import read_scripts
from edge.lab.splits import SPLITS
from edge.methods import Method
from edge.turns.speech import Speech, by_talk
from edge.workers import Workers
from tests.support.command import output, refusal, rttm_rows


def test_the_splits_share_no_meeting_and_the_benchmarks_are_left_out(scenes):
    def meetings(split):
        files = list((scenes / split).glob("*/board.toml"))
        return len(files), {re.search(r"from (\w+)", path.read_text())[1] for path in files}

    assert (meetings("train"), meetings("dev")) == ((26, {"first"}), (3, {"second"}))
    assert meetings("unseen") == (1, {"second"})


def test_a_name_does_not_give_the_presenter_away(scenes):
    presenters = {
        name for path in scenes.rglob("*.rttm") for name in [*by_talk(read_rttm(path))][:1]
    }
    assert len(presenters) > 1


def test_the_same_seed_renders_the_same_scene_and_never_over_old_ones(scenes, corpus, tmp_path):
    first, _ = output("simulate", tmp_path, *corpus, "--scenes", 2, "--seconds", 20).split()
    for name in ("audio.wav", "true-heads.csv"):
        path = tmp_path / first / name
        assert path.read_bytes() == (scenes / path.relative_to(tmp_path)).read_bytes()
    assert "not an empty folder" in refusal("simulate", tmp_path, *corpus)


@pytest.mark.parametrize("method", ["fusion", "model3"])
def test_a_trained_bundle_diarizes_a_talk_that_it_never_heard(scenes, in_view, tmp_path, method):
    given = [scenes, "--epochs", 20] if method == "fusion" else [in_view, "--method", method]
    report = json.loads(output("train", *given, "--out", tmp_path / "bundle", "--version", 7))
    assert report["version"] == 7
    assert "not an empty folder" in refusal("train", *given, "--out", tmp_path / "bundle")
    render_demo(tmp_path, seed=0)
    rows = rttm_rows(output("diarize", tmp_path, "--model", tmp_path / "bundle"))
    talk = by_talk([Speech(start, end, name) for name, start, end in rows])
    assert talk == pytest.approx(by_talk(read_rttm(tmp_path / "reference.rttm")), abs=2.5)


@pytest.fixture(scope="module")
def in_view(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("in-view")
    output("simulate", folder, *corpus, "--scenes", 9, "--seconds", 20, "--kind", "camera")
    return folder


@pytest.fixture(scope="module")
def examples(in_view):
    train, dev = (
        [read_labelled(p).examples for p in sorted((in_view / s).iterdir())] for s in SPLITS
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
    weight = {"model2": ["alpha"], "model3": ["beta"]}.get(method, [])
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
    assert "at least two" in refusal("train", recording, "--out", tmp_path / "out")


def test_real_meetings_give_scripts_with_a_presenter_and_gaze(shared_data):
    ami = shared_data / "ami"
    meetings = read_scripts(ami / "rttm", ami / "gaze.csv", 60, ["IS1008*"])
    assert len(meetings) == 7
    assert all(meetings.values())
    for script in (script for scripts in meetings.values() for script in scripts):
        talk = by_talk(script.speech)
        assert talk[script.people[0]] > sum(talk.values()) / 2
        assert script.looks
