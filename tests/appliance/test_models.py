"""New models on a live box, with a real web server and a real broker."""

import json
import shutil
from contextlib import suppress

from edge.fleet.repository import Repository
from edge.methods import Method
from edge.updates.bundle import shipped_bundle
from tests.support import talk, updates
from tests.support.command import output, wait_until
from tests.support.devices import LIVE, QUIET, Card
from tests.support.updates import bundle


def model_state(subscriber, **wanted):
    def latest():
        return [s for s in subscriber.payloads("model/state")[-1:] if wanted.items() <= s.items()]

    return wait_until(latest, wanted)[0]


def test_from_train_to_a_live_box_with_no_gap_and_no_new_names(
    config, mosquitto, start, server, tmp_path, monkeypatch
):
    for number, order in enumerate([("zoe", "ana"), ("ben", "zoe"), ("ana", "ben")]):
        speech = [(name, 1 + 7 * k, 6 + 7 * k) for k, name in enumerate(order)]
        late = [(name, begin, end + 0.2) for name, begin, end in speech]
        talk.labelled(tmp_path / f"site/{number}", speech, marked=late)
    trained = json.loads(
        output("train", "--from", "default", tmp_path / "site", "--out", tmp_path / "new")
    )
    assert trained["training"]["adapted"]
    output("models", "pack", tmp_path / "new", "--version", 7, "--out", tmp_path / "7.bundle")
    server.create()
    output("fleet", "publish", tmp_path / "7.bundle", "--repo", server.repo, "--keys", server.keys)

    speech = [("zoe", 1, 3), ("ana", 3.6, 5), ("zoe", 5.6, 15), ("ana", 15.6, 17.5)]
    card = Card(tmp_path, monkeypatch, talk.audio(speech=speech, seconds=18))
    subscriber = mosquitto.start().subscribe()
    box = start(config(LIVE + server.settings))
    subscriber.wait_for("segment", 2)
    assert subscriber.ask("update")["result"] == {"result": "installed", "version": 7}
    assert model_state(subscriber, version=7, running=7)["on_probation"]
    table = output("fleet", "status", "--config", config()).splitlines()
    assert table[1].split()[:5] == ["hall-a-12", "online", "7", "(probation)", "installed"]
    segments = subscriber.wait_for("segment", 4)
    box.terminate()
    (conversation,) = subscriber.wait_for("conversation")
    assert [each["model"] for each in (*segments[:2], segments[3], conversation)] == [1, 1, 7, 7]
    shift = 3 - segments[0]["end"]
    found = [(each["person"], each["start"] + shift, each["end"] + shift) for each in segments]
    talk.assert_matches(found, {"zoe": "h1", "ana": "h2"}, speech, tolerance=0.5)
    microphones = subscriber.status()["sensors"]["microphones"]
    assert (microphones["lost_seconds"], microphones["overruns"], card.log[:2]) == (0, 0, "oc")


def test_each_bad_release_is_refused_with_its_reason_while_the_old_model_runs(
    config, mosquitto, start, server, small_disk, tmp_path, monkeypatch
):
    small_disk("size=8m")
    card = Card(tmp_path, monkeypatch, QUIET)
    subscriber = mosquitto.start().subscribe()
    server.create().publish(2)
    shutil.copytree(server.repo, tmp_path / "older")
    server.publish(3)
    start(config(LIVE + server.settings))
    subscriber.status()
    assert subscriber.ask("update")["result"]["version"] == 3

    def is_refused(reason):
        error = subscriber.ask("update")["error"]
        assert reason in error
        assert model_state(subscriber, version=3, running=3)["last_update"]["error"] == error

    def served_instead(folder, reason):
        server.repo.rename(tmp_path / "aside")
        folder.rename(server.repo)
        is_refused(reason)
        shutil.rmtree(server.repo)
        (tmp_path / "aside").rename(server.repo)

    served_instead(tmp_path / "older", "replays an older release")
    (forged := Repository(tmp_path / "forged", tmp_path / "forged-keys", 90)).create()
    forged.publish(bundle(4), 4, ())
    served_instead(tmp_path / "forged", "signature is wrong")
    server.publish(4, days=0)
    is_refused("expired")
    server.publish(4)
    for server.fault in "truncated", "endless", "stalled":
        is_refused(server.fault)
    server.fault = None
    with suppress(OSError):
        (tmp_path / "state/filler").write_bytes(bytes(9_000_000))
    is_refused("disk is full")
    (tmp_path / "state/filler").unlink()
    for path in server.repo.glob("targets/*"):
        path.write_bytes(path.read_bytes()[:-1] + b"x")
    is_refused("changed")

    narrow = updates.altered("belongs", ("Tile", "was", "twice"), twice=[1, 2])
    for version, (reason, keys) in enumerate(
        [
            ("unpacked, is 41 MB", {"graph": bytes(41_000_000)}),
            ("'../escape'", {"extra": {"../escape": b""}}),
            ("external data", {"graph": updates.with_external_data("../../outside")}),
            ("feature version 9", {"feature_version": 9}),
            ("self-test", {"graph": updates.altered("log_odds", ("Neg", "was"))}),
            ("NaN", {"graph": updates.altered("next_state", ("Log", "was"))}),
            ("shapes", {"graph": narrow}),
            ("too slow", {"graph": updates.laborious(1000, 20)}),
            ("Failed to allocate", {"graph": updates.laborious(20_000, 1)}),
        ],
        start=5,
    ):
        server.publish(version, bundle(version, **keys))
        is_refused(reason)
    assert "url" in subscriber.ask("update", url=server.url)["error"]
    assert (card.log, subscriber.status()["model"]) == ("o", 3)


def test_the_timer_finds_a_model_and_one_that_fails_in_use_is_rolled_back_for_good(
    config, mosquitto, start, server, recording
):
    server.create().publish(2)
    subscriber = mosquitto.start().subscribe()
    path = config(f"{server.settings}every_minutes = 0.02")
    output("models", "update", "--config", path)
    server.publish(3, bundle(3, updates.nan_with(rows=3)))
    box = start(path, "--replay", recording)
    state = model_state(subscriber, rejected=[3], running=2)
    assert "NaN" in state["last_update"]["error"]
    wait_until(lambda: "not tried again" in str(model_state(subscriber)), "the next check")
    assert sum(path.endswith(".bundle") for path in server.asked) == 2
    done = subscriber.ask("rollback")
    assert done["result"] == {"version": 1}
    subscriber.send("rollback", id=done["id"])
    assert "give a new id" in subscriber.wait_for("command/result", 2)[1]["error"]
    assert box.wait(30) == 0
    subscriber.wait_for("conversation")
    assert [each["person"] for each in subscriber.payloads("segment")] == talk.SPEAKERS


def test_a_model_of_another_method_waits_for_the_end_of_the_conversation(
    config, mosquitto, start, server, tmp_path, monkeypatch
):
    server.create().publish(2, bundle(2, source=shipped_bundle(Method.MODEL3)))
    Card(tmp_path, monkeypatch, talk.audio(speech=[("zoe", 0.5, 3)], seconds=4))
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE + server.settings))
    subscriber.wait_for("speaking")
    subscriber.ask("update")
    model_state(subscriber, version=2, running=1)
    subscriber.ask("pause")
    subscriber.ask("resume")
    model_state(subscriber, version=2, running=2)


def test_with_no_trust_root_updates_are_off(config, mosquitto, start, server, recording):
    subscriber = mosquitto.start().subscribe()
    start(config(f'[updates]\nurl = "{server.url}"\nevery_minutes = 0.01'), "--replay", recording)
    assert model_state(subscriber, updates="off")["version"] == 1
    assert "updates are off" in subscriber.ask("update")["error"]
    assert server.asked == []
