"""The array's faults, through the real ALSA library and pyusb, and what systemd is told."""

import signal
import time
from datetime import datetime

import numpy as np
import pytest
import soxr

from edge.audio.presets import PRESETS
from tests.support import talk
from tests.support.command import wait_until
from tests.support.devices import LIVE, QUIET, Card, UsbArray, slow_pipeline
from tests.support.sound import CENTRE, head_at, heard


def preset(name, keys=""):
    return f'[array]\npreset = "{name}"\ndevice = "fake"\n{keys}\n'


def microphones(subscriber, **wanted):
    def matches(status):
        return wanted.items() <= status["sensors"]["microphones"].items()

    return subscriber.status(matches, wanted)["sensors"]["microphones"]


def test_an_unplugging_and_an_overrun_leave_the_timeline_true(
    config, mosquitto, start, tmp_path, monkeypatch
):
    speech = [("zoe", 1, 4), ("ana", 10, 12.5), ("zoe", 19, 22)]
    card = Card(tmp_path, monkeypatch, talk.audio(speech=speech, seconds=23))
    subscriber = mosquitto.start().subscribe()
    box = start(config(LIVE))
    microphones(subscriber, state="ok")
    card.sleep_until(4.5)
    card.cause("unplugged")
    microphones(subscriber, state="unavailable")
    card.sleep_until(6)
    card.mend("unplugged")
    card.sleep_until(13.5)
    box.send_signal(signal.SIGSTOP)
    card.sleep_until(16.5)
    box.send_signal(signal.SIGCONT)

    segments = subscriber.wait_for("segment", 3)
    assert [each["person"] for each in segments] == ["h1", "h2", "h1"]
    began = time.time() - time.monotonic() + card.start
    ends = [
        datetime.fromisoformat(each["time"]).timestamp() - began + each["end"] - each["start"]
        for each in segments
    ]
    assert ends == pytest.approx([4, 12.5, 22], abs=0.3)
    box.terminate()
    assert box.wait(10) == 0
    assert microphones(subscriber, overruns=1)["lost_seconds"] == pytest.approx(5, abs=1.2)


def test_it_waits_for_an_absent_array_and_takes_whatever_rate_that_has(
    config, mosquitto, start, systemd, tmp_path, monkeypatch
):
    audio = soxr.resample(talk.audio(speech=[("zoe", 1.5, 4)], seconds=5), 16_000, 48_000)
    card = Card(tmp_path, monkeypatch, audio, 48_000)
    card.cause("unplugged")
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE))
    (fault,) = microphones(subscriber, state="unavailable")["faults"]
    assert "cannot open the microphones" in fault
    assert {"READY=1", f"STATUS=listening; {fault}"} <= set(systemd())
    wait_until(lambda: "WATCHDOG=1" in systemd(), "the watchdog")
    card.mend("unplugged")
    assert subscriber.wait_for("segment")[0]["azimuth"] == pytest.approx(28, abs=3)
    assert microphones(subscriber, state="ok")["rate"] == 48_000


def test_a_hung_driver_stops_the_watchdogs_food_but_not_a_stop(
    config, mosquitto, start, systemd, tmp_path, monkeypatch
):
    card = Card(tmp_path, monkeypatch, talk.audio(speech=[("zoe", 0.5, 15)]))
    subscriber = mosquitto.start().subscribe()
    box = start(config(LIVE))
    subscriber.wait_for("speaking")
    assert "WATCHDOG=1" in systemd()
    card.cause("hung")
    subscriber.fault("the sound driver does not answer")
    systemd()
    subscriber.wait_for("segment")
    time.sleep(1)
    assert "WATCHDOG=1" not in systemd()
    box.terminate()
    assert box.wait(10) == 0
    assert "STOPPING=1" in systemd()
    assert subscriber.wait_for("conversation")[0]["reason"] == "stopped"


def test_a_stalled_pipeline_stops_the_watchdogs_food(config, start, systemd, tmp_path, monkeypatch):
    Card(tmp_path, monkeypatch, QUIET)
    slow = slow_pipeline(tmp_path, monkeypatch)
    start(config(LIVE))
    wait_until(lambda: "WATCHDOG=1" in systemd(), "the watchdog")
    slow.write_text("3")
    time.sleep(0.5)
    systemd()
    time.sleep(1.5)
    assert systemd() == []
    slow.unlink()
    wait_until(lambda: "WATCHDOG=1" in systemd(), "the watchdog")


def test_digital_silence_reopens_the_device(config, mosquitto, start, tmp_path, monkeypatch):
    card = Card(tmp_path, monkeypatch, QUIET)
    card.cause("silent")
    subscriber = mosquitto.start().subscribe()
    start(config(LIVE))
    subscriber.fault("silent or stuck")
    card.mend("silent")
    microphones(subscriber, state="ok", reopenings=1)
    assert (card.log, subscriber.payloads("speaking")) == ("oco", [])


@pytest.mark.parametrize(
    ("name", "request_"),
    [("respeaker-usb", {"reset": True}), ("respeaker-xvf3800", {"value": 7, "index": 48})],
)
def test_a_wedged_array_is_reset_over_usb(
    config, mosquitto, start, tmp_path, monkeypatch, name, request_
):
    Card(tmp_path, monkeypatch, QUIET).cause("stalled")
    array = UsbArray(tmp_path, monkeypatch, PRESETS[name].usb_id, version=[2, 0, 10])
    subscriber = mosquitto.start().subscribe()
    start(config(preset(name)))
    subscriber.fault("has sent nothing")
    microphones(subscriber, state="ok", resets=1)
    assert sum(request_.items() <= each.items() for each in array.requests()) == 1
    assert all(each.get("known", True) for each in array.requests())


@pytest.mark.parametrize(
    ("array", "usb_id", "channels", "message"),
    [
        (preset("respeaker-usb"), "2886:0018", 1, "flash its six-channel firmware"),
        (preset("respeaker-xvf3800"), "2886:001a", 6, "firmware is 2.0.8"),
        ('[array]\npreset = "minidsp-uma8"', "2752:001c", 2, "flash its raw firmware"),
    ],
    ids=["one channel", "too old", "another USB id"],
)
def test_a_box_with_no_screen_says_which_firmware_it_needs(
    config, mosquitto, start, systemd, tmp_path, monkeypatch, array, usb_id, channels, message
):
    Card(tmp_path, monkeypatch, np.zeros((0, channels)))
    UsbArray(tmp_path, monkeypatch, usb_id, version=[2, 0, 8], retries=2)
    subscriber = mosquitto.start().subscribe()
    start(config(array))
    assert "flash" in subscriber.fault(message)["faults"][0]


def test_the_ring_shows_the_speaker_a_pause_and_which_box_this_is(
    config, mosquitto, start, tmp_path, monkeypatch
):
    turned = np.array(PRESETS["respeaker-usb"].mics) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
    raw = heard(CENTRE + turned, [(head_at(150), 0.5, 3)], 4)
    Card(tmp_path, monkeypatch, np.pad(raw, ((0, 0), (1, 1))))
    array = UsbArray(tmp_path, monkeypatch, "2886:0018")
    subscriber = mosquitto.start().subscribe()
    box = start(config(preset("respeaker-usb", "yaw = 90")))
    subscriber.wait_for("segment")
    bright = {n for ring in array.lights() for n, colour in enumerate(ring) if max(colour) > 100}
    assert bright == {(150 - 90) // 30}

    subscriber.ask("pause")
    assert array.lights()[-1] == [(160, 0, 0)] * 12
    assert subscriber.ask("identify")["result"]["blinking"]
    wait_until(lambda: [(255, 255, 255)] * 12 in array.lights(), "white")
    box.terminate()
    assert (box.wait(10), array.lights()[-1]) == (0, [(0, 0, 0)] * 12)
    assert all(each["known"] for each in array.requests())
