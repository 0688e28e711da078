import json
import shutil

import numpy as np
import pytest

from edge.lab.evaluation.noise import with_crowd
from edge.lab.evaluation.precision import Curve
from edge.methods import GAZE_PAPER
from edge.recording import open_recording
from edge.turns.speech import Speech
from tests.support import talk
from tests.support.command import output, refusal
from tests.support.meeting import write_rttm

TALK = [Speech(start, end, name) for name, start, end in talk.SPEECH]


@pytest.fixture
def labelled(recording, tmp_path):
    folder = shutil.copytree(recording, tmp_path / "site/talk")
    write_rttm(folder / "reference.rttm", TALK)
    return folder


def evaluate(folder, *arguments):
    text = output("evaluate", *arguments, "--json", folder / "figures.json")
    return text, json.loads((folder / "figures.json").read_text())


def test_the_two_kinds_of_average_precision():
    curve = Curve.of(np.array([1, 0, 1, 0, 0], bool), np.array([5.0, 4, 3, 2, 1]))
    assert curve.area() == pytest.approx((1 + 2 / 3) / 2)
    assert curve.eleven_point() == pytest.approx((6 + 5 * 2 / 3) / 11)
    assert Curve.of(np.array([1, 0, 0, 0], bool), np.zeros(4)).eleven_point() == 0.25


def test_two_files_give_each_part_of_the_error(tmp_path):
    truth = write_rttm(tmp_path / "a.rttm", [(0, 10, "a"), (8, 14, "b"), (16, 20, "c")])
    found = [(0, 10, "x"), (2, 4, "x"), (10, 15, "y"), (16, 20, "x")]
    result = write_rttm(tmp_path / "b.rttm", found, "other")
    rows = (f"{t / 20},{name},{-abs(t / 20 - 5)}\n" for t in range(400) for name in "xy")
    (tmp_path / "scores.csv").write_text("time,person,score\n" + "".join(rows))
    text, report = evaluate(tmp_path, truth, result, "--scores", tmp_path / "scores.csv")
    (figures,) = report["results"]
    expected = {
        "der": 0.35,
        "missed": 0.1,
        "false_alarm": 0.05,
        "confusion": 0.2,
        "turns_found": 0.5,
    }
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert figures["roles"]["presenter"]["ap"] > 0.99 > 0.5 > figures["roles"]["audience"]["ap"]
    assert text.splitlines()[1].split()[:6] == [
        "b.rttm",
        "35.0%",
        "10.0%",
        "5.0%",
        "20.0%",
        "50.0%",
    ]
    assert "no row for a" in refusal("evaluate", truth, truth, "--scores", tmp_path / "scores.csv")
    forgiven = evaluate(tmp_path, truth, result, "--collar", 1)[1]["results"][0]
    assert (forgiven["missed"], forgiven["false_alarm"]) == (0, 0)


def test_files_of_several_recordings_are_paired_by_name(tmp_path):
    one, two = (write_rttm(tmp_path / f"{n}.rttm", [(0, 5, "a")], n) for n in ("one", "two"))
    (both := tmp_path / "both.rttm").write_text(one.read_text() + two.read_text())
    (figures,) = evaluate(tmp_path, both, two)[1]["results"]
    assert [(each["name"], each["der"]) for each in figures["recordings"]] == [
        ("one", 1),
        ("two", 0),
    ]
    assert "has the recording one" in refusal("evaluate", two, both)


def test_a_site_goes_from_its_recording_to_its_figures_through_elan(labelled, tmp_path):
    (figures,) = evaluate(tmp_path, labelled.parent)[1]["results"]
    assert (figures["method"], figures["turns_found"]) == ("fusion", 1)
    assert 0 < figures["der"] < 0.15
    assert min(role["ap"] for role in figures["roles"].values()) > 0.9

    output("diarize", labelled, "--elan", labelled / "reference.eaf")
    assert "could each be the reference" in refusal("evaluate", labelled)
    (labelled / "reference.rttm").unlink()
    assert evaluate(tmp_path, labelled)[1]["results"][0]["der"] == pytest.approx(0, abs=1e-6)
    assert "already an input" in refusal("diarize", labelled, "--elan", labelled / "reference.eaf")


def test_the_gaze_papers_tables_and_plots(labelled, tmp_path):
    noises = "--noise", "clean", "--noise", "-15"
    text, report = evaluate(
        tmp_path, labelled, "--paper", "gaze", *noises, "--plots", tmp_path / "p"
    )
    assert all(f"Table {n}: 11-point" in text for n in (2, 3))
    results = {(each["method"], each["snr_db"]): each for each in report["results"]}
    for method in GAZE_PAPER:
        clean, loud = results[method, None], results[method, -15]
        assert clean["der"] < 0.3, method
        assert clean["roles"]["presenter"]["ap_11_point"] > 0.85, method
        assert loud["der"] > clean["der"], method
    names = {
        f"precision-recall-{r}-{n}.png"
        for r in ("presenter", "audience")
        for n in ("clean", "-15db")
    }
    assert {plot.name for plot in (tmp_path / "p").iterdir()} == {"der.png", *names}


def test_the_crowd_is_as_loud_as_asked_and_the_same_in_any_blocks(recording):
    clean = open_recording(recording)
    noisy = with_crowd(clean, TALK, 10, None)
    plain, loud, again = (
        np.vstack([*r.blocks(s)]) for r, s in ((clean, 1), (noisy, 1), (noisy, 0.3))
    )
    speech = np.vstack([plain[round(a * 16_000) : round(b * 16_000)] for a, b, _ in TALK])
    assert 10 * np.log10(speech.var() / (loud - plain).var()) == pytest.approx(10, abs=0.5)
    np.testing.assert_array_equal(loud, again)


def test_mistakes_get_one_line_and_destroy_nothing(recording, labelled):
    reference = labelled / "reference.rttm"
    assert "has no reference" in refusal("evaluate", recording)
    assert "already an input" in refusal("evaluate", labelled, "--json", reference)
    assert "--method has no effect" in refusal("evaluate", reference, reference, "--method", "ib")
    assert "give clean, or decibels" in refusal("evaluate", labelled, "--noise", "loud")
    write_rttm(reference, [(1000 * start, 1000 * end, name) for start, end, name in TALK])
    assert "after the sound's end" in refusal("evaluate", labelled)
