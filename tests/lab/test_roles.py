"""Role sets: training them, and the role paper's tables."""

import json

import numpy as np
import pytest

from edge.formats.labels import find_labels
from edge.formats.roles import read_role_list
from edge.inference import Model
from edge.lab.evaluation.role_paper import turn_tables
from edge.lab.ngram import RoleNgram, changes
from edge.methods import Prior
from edge.updates.role_set import load_role_set
from tests.support.command import output, refusal
from tests.support.meeting import write_rttm
from tests.support.sound import write_voices

PAPER_TABLE_2 = {
    "PM": {"PM": 0, "UI": 0.34, "ME": 0.31, "ID": 0.35},
    "UI": {"PM": 0.39, "UI": 0, "ME": 0.30, "ID": 0.31},
    "ME": {"PM": 0.43, "UI": 0.28, "ME": 0, "ID": 0.29},
    "ID": {"PM": 0.41, "UI": 0.29, "ME": 0.30, "ID": 0},
}


@pytest.fixture(scope="module")
def hearings(tmp_path_factory):
    """A judge speaks between any two others, except in the benchmark's meeting."""
    folder, rows = tmp_path_factory.mktemp("hearings"), "meeting,speaker,role,split\n"
    for name, split in {"a": "train", "b": "dev", "c": "test", "IS1008a": "train"}.items():
        order = "jxy" * 20 if name == "IS1008a" else "jxjy" * 6
        write_rttm(
            folder / f"{name}.rttm", [(3 * n, 3 * n + 2.5, p) for n, p in enumerate(order)], name
        )
        rows += f"{name},j,judge,{split}\n{name},x,witness,{split}\n{name},y,witness,{split}\n"
    (folder / "roles.csv").write_text(rows)
    write_voices(folder / "voices", 6, seconds=10)
    return folder


@pytest.mark.parametrize("order", [1, 2, 3])
def test_an_exported_ngram_gives_its_trainers_chances_and_looks_back_no_further(order):
    holders = np.random.default_rng(0).choice([*"abc"], 200).tolist()
    ngram = RoleNgram.fit(changes([(holders, {"a": 0, "b": 1, "c": 2})], 3), 3, order)
    history = np.indices((4, 4)).reshape(2, -1).T
    chances = np.exp(Model(ngram.export())(history=history))
    np.testing.assert_allclose(chances, np.exp(ngram(history)), atol=1e-6)
    np.testing.assert_allclose(chances.sum((1, 2)), 1, atol=1e-6)
    varies = [np.ptp(chances.reshape(4, 4, -1), axis).any() for axis in (0, 1)]
    assert varies == [order == 3, order >= 2]


def test_from_a_users_labels_to_their_own_roles_and_tables(hearings, tmp_path):
    listed, rendered, out = (
        ("--role-list", hearings / "roles.csv"),
        tmp_path / "m",
        tmp_path / "court",
    )
    sources = "--voices", hearings / "voices", "--rttm", hearings, *listed
    folders = output("simulate", rendered, *sources, "--scenes", 4, "--seconds", 30).split()
    assert [f.split("/", len(rendered.parts))[-1] for f in sorted(folders)] == [
        *("dev/b-00000", "dev/b-00030", "test/c-00000", "test/c-00030")
    ]
    made = json.loads(
        output("train-roles", hearings, *listed, "--tune-on", rendered / "dev", "--out", out)
    )
    assert (made["roles"], made["single"]) == (["judge", "witness"], ["judge"])
    assert (made["training"]["meetings"], made["training"]["tuned_on"]) == (2, 2)
    assert [*load_role_set(str(out)).priors] == [*Prior]

    call = rendered / "test", "--paper", "roles", "--roles", out, "--labels", hearings, *listed
    text = output("evaluate", *call, "--json", tmp_path / "r.json", "--plots", tmp_path)
    report = json.loads((tmp_path / "r.json").read_text())
    assert all(f"Table {n}:" in text for n in (2, 4, 5))
    assert report["transitions"] == [[0, 1], [1, 0]]
    people = {row["prior"]: row["people"] for row in report["perplexity"]}
    assert people["trigram"] < 1.2 < people["bigram"] < 1.7 < 2 < people["none"]
    assert len(report["realignment"]) == 10
    assert max(row["speaker_error"] for row in report["realignment"]) < 0.25
    assert (tmp_path / "speaker-error.png").is_file()


def test_a_table_of_transitions_is_a_role_set_too(tmp_path):
    table = "From;To;Probability\nhost;guest;1\nGuest;Host;0,75\nguest;guest;0,25\n"
    (tmp_path / "t.csv").write_text(table)
    output("train-roles", tmp_path / "t.csv", "--out", tmp_path / "show")
    show = load_role_set(str(tmp_path / "show"))
    assert (show.roles, show.single, show.choose(None)) == (("guest", "host"), ("host",), "bigram")
    unigram = np.exp(show.priors[Prior.UNIGRAM].log_chances[0, 0, :, 0])
    assert unigram == pytest.approx([4 / 7, 3 / 7], abs=0.002)
    (tmp_path / "t.csv").write_text(table.replace("0,25", "0,5"))
    assert "add up to 1.25" in refusal(
        "train-roles", tmp_path / "t.csv", "--out", tmp_path / "show"
    )


def test_the_real_ami_labels_give_the_papers_table_and_perplexity(shared_data):
    roles = read_role_list(shared_data / "ami/roles.csv")
    report = turn_tables(find_labels([shared_data / "ami/rttm"]), "meeting", roles)
    paper = [[PAPER_TABLE_2[a][b] for b in report["roles"]] for a in report["roles"]]
    # The paper gives two decimals.
    np.testing.assert_allclose(np.round(report["transitions"], 2), paper, atol=0.05 + 1e-9)
    perplexity = {row["prior"]: row["roles"] for row in report["perplexity"]}
    assert perplexity["trigram"] == pytest.approx(2.69, abs=0.05)
    assert perplexity["trigram"] < perplexity["bigram"] < 3 < perplexity["unigram"]
