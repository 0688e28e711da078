"""Commands over MQTT, and the pause."""

import json
import os
import struct
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from edge.appliance.outbox import Outbox
from edge.appliance.outbox_file import Letter
from tests.support import talk
from tests.support.command import posterboard, refusal, wait_until
from tests.support.devices import LIVE, Card
from tests.support.link import Link

TOPIC = "posterboard/hall-a-12/command"


@pytest.fixture
def card(tmp_path, monkeypatch):
    return Card(tmp_path, monkeypatch, talk.audio(speech=[("zoe", 0.5, 11.5)], seconds=12))


def state(subscriber, wanted):
    return subscriber.status(lambda status: status["state"] == wanted, wanted)


def test_a_pause_closes_the_microphones_and_outlives_a_power_cut(
    config, mosquitto, start, card, tmp_path
):
    subscriber = mosquitto.start().subscribe()
    box = start(config(LIVE))
    subscriber.wait_for("speaking")
    assert subscriber.ask("pause")["result"] == {"paused_by": "switch", "saved": True}
    assert (card.log, subscriber.status()["paused_by"]) == ("oc", "switch")
    assert subscriber.wait_for("conversation")[0]["reason"] == "paused"
    assert len(subscriber.payloads("segment")) == 1
    box.kill()
    box.wait()

    subscriber = mosquitto.subscribe()
    assert "paused" in refusal(
        "record", tmp_path / "take", "--config", config(LIVE), "--seconds", 1
    )
    assert "box is paused" in posterboard("doctor", "--config", config(LIVE)).stdout
    start(config(LIVE))
    wait_until(lambda: subscriber.availability()[-2:] == ["offline", "online"], "the box")
    assert "paused" in subscriber.ask("calibrate")["error"]
    assert subscriber.ask("doctor")["result"]["checks"][0]["verdict"] == "skipped"
    assert (card.log, subscriber.payloads("people")) == ("oc", [])
    card.play(talk.audio(speech=[("zoe", 0.5, 2)], seconds=3))
    assert subscriber.ask("resume")["ok"]
    assert subscriber.wait_for("segment")


def test_a_new_id_keeps_the_pause_and_tells_of_the_old_ids_messages(
    config, mosquitto, start, card, tmp_path
):
    with closing(Outbox(tmp_path / "state/outbox-old.sqlite", 10**9)) as outbox:
        outbox.put([Letter("segment", {})], [])
    (tmp_path / "state/paused").touch()
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE))
    assert subscriber.fault("outbox-old.sqlite holds messages of another board id")["paused"]


def test_a_pause_does_not_claim_to_have_closed_a_hung_driver(config, mosquitto, start, card):
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE))
    state(subscriber, "listening")
    card.cause("hung")
    time.sleep(0.2)
    assert "still open" in subscriber.ask("pause")["error"]
    assert subscriber.fault("still open")["paused"]
    card.mend("hung")
    assert subscriber.status(lambda status: not status["faults"], "the end of the hang")["paused"]
    assert wait_until(lambda: card.log == "oc", "the closing")


def test_a_replay_plays_on_unheard_during_a_pause(config, mosquitto, start, recording):
    subscriber = mosquitto.start().subscribe()
    box = start(config(), "--replay", recording)
    began = subscriber.wait_for("speaking")[0]["uptime"] - 1
    subscriber.ask("pause")
    time.sleep(began + 8.2 - time.clock_gettime(time.CLOCK_BOOTTIME))
    subscriber.ask("resume")
    assert "replay" in subscriber.ask("restart")["error"]
    assert box.wait(30) == 0
    assert [each["reason"] for each in subscriber.wait_for("conversation", 2)] == [
        "paused",
        "stopped",
    ]
    segments = subscriber.payloads("segment")
    assert [each["person"] for each in segments] == ["zoe", "ana", "zoe"]
    assert segments[-1]["uptime"] - began == pytest.approx(12.2, abs=0.4)


def test_the_button_needs_no_network_and_may_come_late(config, start, card, tmp_path):
    device = tmp_path / "event3"
    box = start(config(f'{LIVE}[privacy]\nbutton = "pause"\nbutton_device = "{tmp_path}/event*"'))
    wait_until(lambda: "the pause button does not work" in box.log.read_text(), "the fault")
    os.mkfifo(device)
    with device.open("wb", buffering=0) as keys:

        def press(second, *codes):
            for code in codes:
                keys.write(b"".join(struct.pack("llHHi", second, 0, 1, code, v) for v in (1, 2, 0)))

        press(10, 30, 119, 119)  # another key, then the right one with a bounce
        wait_until(lambda: card.log == "oc", "the pause")
        assert (tmp_path / "state/paused").exists()
        press(20, 119)
        wait_until(lambda: card.log == "oco", "the end of the pause")


def test_outside_its_hours_the_box_stays_closed_and_a_restart_reads_new_ones(
    config, mosquitto, start, card
):
    def hours(hours_from_now):
        opens = datetime.now(UTC) + timedelta(hours=9 + hours_from_now)
        spans = [
            f"{opens + timedelta(hours=n):%a %H}:00-{(opens.hour + n) % 24 + 1}:00" for n in (0, 1)
        ]
        return config(f'{LIVE}[privacy]\nhours = {spans}\ntimezone = "Asia/Tokyo"')

    subscriber = mosquitto.start().subscribe()
    box = start(hours(3))
    first = state(subscriber, "paused")
    assert subscriber.ask("resume")["result"]["paused_by"] == "hours"
    assert (first["paused_by"], card.log) == ("hours", "")

    config(f'{LIVE}[privacy]\nbutton = "KEY_PAWS"')
    assert "did you mean" in subscriber.ask("restart")["error"]
    hours(0)
    assert subscriber.ask("restart")["ok"]
    assert state(subscriber, "listening")["instance"] != first["instance"]
    assert (box.poll(), card.log) == (None, "o")


def test_bad_commands_are_refused_and_the_next_good_one_works(config, mosquitto, start, card):
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE))
    state(subscriber, "listening")
    bad = [
        (b"pause", None, "Invalid JSON"),
        (b"\xff\xfe\x00", None, "Invalid JSON"),
        (b"[" * 4000, None, "Invalid JSON"),
        (b"[1]", None, "object"),
        (b'{"command": "pause"}', None, "id: Field required"),
        (b'{"id": {"a": 1}, "command": "pause"}', None, "id:"),
        (b'{"id": 7, "command": "record"}', 7, "'pause'"),
        (b'{"id": "a", "command": ["pause"]}', "a", "'pause'"),
        (b'{"id": "b", "command": "pause", "url": "x"}', "b", "url:"),
        (b'{"id": "c", "command": "calibrate", "height": NaN}', "c", "height:"),
        (b'{"id": "d", "command": "calibrate"}', "d", "no camera 1"),
        (b'{"id": "e", "command": "pause", "x": "' + b"x" * 3_000_000 + b'"}', "e", "4096 bytes"),
    ]
    for payload, *_ in bad:
        subscriber.publish(TOPIC, payload)
    results = subscriber.wait_for("command/result", len(bad))
    for result, (_, name, message) in zip(results, bad, strict=True):
        assert (result["ok"], result["id"], message in result["error"]) == (False, name, True)
    subscriber.publish(TOPIC, bytes(17_000_000))
    assert subscriber.ask("identify")["result"]["blinking"] is False
    assert (subscriber.status()["mqtt"]["connections"], card.log) == (1, "o")


def test_a_retained_command_is_not_run_at_any_connection(config, mosquitto, start, card):
    stale = json.dumps({"id": "old", "command": "restart"})
    subscriber = mosquitto.start().subscribe()
    subscriber.publish(TOPIC, stale, retain=True)
    with closing(Link(mosquitto.port)) as link:
        start(config(LIVE, port=link.port))
        assert "retained" in subscriber.result("old")["error"]
        link.cut()
        link.is_up = True
        subscriber.status(lambda status: status["mqtt"]["connections"] == 2, "a reconnection")
        subscriber.ask("identify")
    assert (len(subscriber.payloads("command/result")), card.log) == (2, "o")


def test_the_doctor_listens_in_without_ending_the_conversation(config, mosquitto, start, card):
    audio = talk.audio(speech=[("zoe", 0.5, 11.5)], seconds=12)
    card.play(np.ascontiguousarray(audio[:, [0, 2, 1, 3, 4, 5]]))
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE))
    state(subscriber, "listening")
    report = subscriber.ask("doctor")["result"]
    verdicts = {check["name"]: check["verdict"] for check in report["checks"]}
    assert {
        "microphones",
        "levels",
        "channels",
        "model",
        "broker",
        "disk",
        "cpu",
    } <= verdicts.keys()
    assert [name for name in verdicts if verdicts[name] == "failed"] == ["wiring"]
    assert (report["healthy"], card.log, subscriber.payloads("conversation")) == (False, "o", [])
