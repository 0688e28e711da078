"""The operator's commands and the box's, through a real web server."""

import itertools
import json
import multiprocessing
import os
import shutil
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest

from edge.appliance.models import MOST_CRASHES, PROBATION_SECONDS, Models
from edge.appliance.updater import update_job
from edge.errors import InputError
from edge.fleet.repository import Repository
from edge.formats.board import read_config
from edge.updates import client, install
from edge.updates.bundle import shipped_bundle
from tests.support.command import output, posterboard, refusal
from tests.support.updates import bundle


@pytest.fixture
def board(tmp_path, server):
    def write(name="hall-a-12"):
        path = tmp_path / f"{name}.toml"
        path.write_text(f'[board]\nid = "{name}"\nstate_dir = "{name}"\n{server.settings}')
        return path

    return write


def update(path, **changes):
    return install.update(update_job(read_config(path)).model_copy(update=changes))


def install_2_and_3(server, path):
    server.create()
    for number in (2, 3):
        server.publish(number)
        update(path)


def version(path, boot=None):
    return Models(read_config(path), boot=boot).bundle.manifest.version


def test_a_staged_rollout_a_rotation_a_renewal_and_a_rollback(board, server, tmp_path):
    repo, keys = server.repo, ("--keys", server.keys)
    assert output("fleet", "init", repo, *keys) == f"{repo}/root.json\n"
    server.trust(repo / "root.json")
    canary, other = board("canary"), board("other")
    assert update(canary).result == "current"

    packed = tmp_path / "2.bundle"
    output("models", "pack", shipped_bundle(), "--version", 2, "--out", packed)
    output("fleet", "publish", packed, "--repo", repo, *keys, "--board", "canary", "--days", 20)
    result = posterboard("models", "update", "--config", canary)
    assert (json.loads(result.stdout)["version"], "fleet renew" in result.stderr) == (2, True)
    assert (update(other).result, version(other)) == ("current", 1)

    old_keys = {path.name for path in server.keys.iterdir()}
    shutil.copytree(server.keys, tmp_path / "stolen")
    output("fleet", "rotate", repo, *keys)
    assert old_keys == {path.name for path in (server.keys / "retired").iterdir()}
    assert "lacks" in refusal("fleet", "renew", repo, "--keys", tmp_path / "stolen")
    # The root key may be kept offline.
    next(server.keys.glob("root-*")).unlink()
    output("fleet", "publish", packed, "--repo", repo, *keys)
    output("fleet", "renew", repo, *keys, "--days", 200)
    assert (update(other).result, update(canary).result) == ("installed", "current")
    state = json.loads(output("models", "status", "--config", canary))
    assert datetime.fromisoformat(state["expires"]) - datetime.now(UTC) > timedelta(days=199)
    assert (state["version"], state["warning"]) == (2, None)

    assert json.loads(output("models", "rollback", "--config", canary))["version"] == 1
    assert "not tried again" in refusal("models", "update", "--config", canary)
    assert "shipped model" in refusal("models", "rollback", "--config", canary)
    files = [path for path in repo.rglob("*") if path.is_file()]
    assert not any(b"PRIVATE" in path.read_bytes() for path in files)
    assert {path.stat().st_mode & 0o77 for path in server.keys.iterdir()} == {0}


def test_the_operators_mistakes_are_refused(server, tmp_path):
    server.create().publish(3)
    (older := tmp_path / "2.bundle").write_bytes(bundle(2))
    into = "--repo", server.repo, "--keys", server.keys
    before = {path: path.read_bytes() for path in server.repo.rglob("*.json")}
    assert "--version 4 or higher" in refusal("fleet", "publish", older, *into)
    assert "models pack" in refusal("fleet", "publish", shipped_bundle() / "prior.onnx", *into)
    assert "not an empty folder" in refusal(
        "fleet", "init", server.repo, "--keys", tmp_path / "new"
    )
    assert "inside the repository" in refusal(
        "fleet", "init", tmp_path / "r", "--keys", tmp_path / "r/k"
    )
    assert before == {path: path.read_bytes() for path in server.repo.rglob("*.json")}

    targets = max(server.repo.glob("metadata/*.targets.json"))
    targets.write_text(targets.read_text().replace('"boards":[]', '"boards":["x"]'))
    assert "if it was changed" in refusal("fleet", "renew", server.repo, "--keys", server.keys)
    (tmp_path / "board.toml").write_text(f'[updates]\nurl = "{server.url}"')
    assert "updates are off" in refusal("models", "update", "--config", tmp_path / "board.toml")


def test_a_lost_key_a_restored_backup_and_a_bad_staged_release_can_be_mended(
    board, server, tmp_path
):
    def repository():
        return Repository(server.repo, server.keys, 90)

    server.create()
    for role in "targets", "snapshot":
        next(server.keys.glob(f"{role}-*")).unlink()
    with pytest.raises(InputError, match="lacks the snapshot key"):
        repository().rotate(["targets"])
    assert update(board()).result == "current"
    repository().rotate(["targets", "snapshot"])
    server.publish(2)
    shutil.copytree(server.repo, tmp_path / "backup")
    server.publish(3, boards=["hall-a-12"])
    assert update(board()).version == 3
    Models(read_config(board())).roll_back()
    assert (update(board()).result, version(board())) == ("installed", 2)

    shutil.rmtree(server.repo)
    (tmp_path / "backup").rename(server.repo)
    later = time.time() + 60
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        server.publish(4)
    assert (update(board()).result, version(board())) == ("installed", 4)


def test_the_timer_does_not_fetch_a_refused_bundle_again_and_a_proven_model_stays(board, server):
    server.create().publish(2, bundle(2, feature_version=9))
    for is_asked in False, False, True:
        assert "feature version 9" in update(board(), is_asked=is_asked).error
    assert sum(path.endswith(".bundle") for path in server.asked) == 2
    for number in 3, 4, 5:
        server.publish(number)
        update(board())
        Models(read_config(board()), boot="boot").served(PROBATION_SECONDS * (number == 3))
    assert Models(read_config(board())).state()["previous"] == 3


def _die_at(step, path):
    steps = itertools.count()

    def count(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
        if (is_write or event in ("os.rename", "os.remove", "os.mkdir", "os.symlink")) and next(
            steps
        ) == step:
            os._exit(9)

    install.try_bundle = lambda path: None  # it changes nothing, and takes most of the time
    sys.addaudithook(count)
    update(path)


def test_killed_at_every_step_the_box_starts_on_a_whole_model_and_can_finish(
    board, server, tmp_path
):
    path, state, found = board(), tmp_path / "hall-a-12", []
    install_2_and_3(server, path)
    server.publish(4)
    shutil.copytree(state, tmp_path / "before", symlinks=True)
    for step in itertools.count():
        shutil.rmtree(state)
        shutil.copytree(tmp_path / "before", state, symlinks=True)
        codes = []
        for dying_at in step, None:
            child = multiprocessing.get_context("fork").Process(
                target=_die_at, args=(dying_at, path)
            )
            child.start()
            child.join()
            codes.append(child.exitcode)
            found.append(version(path, "boot"))
        assert (found.pop(), sorted(p.name for p in state.glob("models/*.bundle"))) == (
            4,
            ["3.bundle", "4.bundle"],
        )
        if codes == [0, 0]:
            break
    assert (found == sorted(found), set(found), len(found) > 20) == (True, {3, 4}, True)


def test_crashes_roll_back_only_on_probation_and_power_cuts_never_do(board, server):
    path = board()
    install_2_and_3(server, path)
    assert {version(path, f"boot {n}") for n in range(5)} == {3}
    for _ in range(5):
        with Models(read_config(path), boot="clean").running() as models:
            assert models.state()["on_probation"]
    assert [version(path, "loop") for _ in range(MOST_CRASHES + 1)] == [3, 3, 3, 2]
    assert "crashed" in update(path).error
    Models(read_config(path), boot="later").served(PROBATION_SECONDS)
    assert {version(path, "later") for _ in range(5)} == {2}


def test_whatever_is_damaged_on_disk_some_model_runs_and_an_update_mends_it(
    board, server, tmp_path
):
    path, folder = board(), tmp_path / "hall-a-12/models"
    install_2_and_3(server, path)
    (folder / "3.bundle").write_bytes((folder / "3.bundle").read_bytes()[:-500])
    assert version(path, "boot") == 2
    (folder / "ledger.json").write_text("{")
    assert (version(path, "boot"), update(path).result, version(path)) == (1, "installed", 3)
    (folder / "ledger.json").write_text('{"format": 2}')
    assert (version(path, "boot"), "newer posterboard" in update(path).error) == (1, True)
    assert (folder / "ledger.json").read_text() == '{"format": 2}'


def test_a_wrong_clock_delays_updates_and_says_so(board, server, monkeypatch):
    class Past(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(1970, 1, 2, tzinfo=zone)

    server.create().publish(2)
    with monkeypatch.context() as patch:
        patch.setattr(client, "datetime", Past)
        behind = update(board())
    # To the box, a clock that is ahead looks like metadata that has expired.
    server.publish(3, days=0)
    ahead = update(board(), is_synced=False)
    for outcome in behind, ahead:
        assert (outcome.result, "clock" in outcome.error) == ("delayed", True)
    assert (update(board(), is_synced=True).result, version(board())) == ("refused", 1)


@pytest.mark.parametrize(("fault", "message"), [("dripping", "too slow"), ("redirected", "302")])
def test_a_server_can_neither_hold_the_box_nor_send_it_elsewhere(
    board, server, monkeypatch, fault, message
):
    monkeypatch.setattr(install, "DEADLINE_SECONDS", 1)
    server.create().publish(2)
    server.fault = fault
    assert message in update(board()).error
    assert "/elsewhere" not in server.asked
