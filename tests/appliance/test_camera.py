"""The box with cameras: from pictures and sound to a subscriber on a real broker."""

import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import soundfile

from edge.formats.board import read_config
from tests.support import booth, calibration, talk
from tests.support.command import output, posterboard, refusal, rttm_rows, wait_until
from tests.support.devices import LIVE, QUIET, WEBCAM, Card, install_devices, slow_pipeline
from tests.support.pictures import CAMERA, Room, camera_toml, film
from tests.support.sound import CENTRE, write_recording

WITH_WEBCAM = LIVE + camera_toml(CAMERA.model_copy(update={"source": WEBCAM}))


def names_by_place(subscriber):
    arrivals = [each for each in subscriber.payloads("presence") if each["event"] == "arrival"]
    return {each["person"]: booth.who(each["position"]) for each in arrivals if each["position"]}


def camera_status(subscriber, condition, what):
    status = subscriber.status(lambda status: condition(status["sensors"]["camera"]), what)
    return status["sensors"]["camera"]


@pytest.fixture
def live_booth(images, tmp_path, monkeypatch):
    room = Room(images)
    pictures = (room.colour(booth.cast(n / 10)) for n in range(booth.SECONDS * 10))
    return install_devices(tmp_path, monkeypatch, booth.audio(), pictures)


def test_pictures_and_sound_give_the_right_people_segments_and_looks(config, mosquitto, filmed):
    subscriber = mosquitto.start().subscribe()
    output("run", "--config", config(), "--replay", filmed, "--fast")
    (conversation,) = subscriber.wait_for("conversation")
    names = names_by_place(subscriber)
    assert sorted(names.values(), key=str) == ["ana", "ben", "zoe"]
    roles = {names[person]: role for person, role in conversation["roles"].items()}
    assert roles == {"zoe": "presenter", "ana": "audience", "ben": "audience"}
    assert conversation["summary"]["visitors"] == 2

    offline = [(names[person], *span) for person, *span in rttm_rows(output("diarize", filmed))]
    talk.assert_matches(offline, speech=booth.SPEECH)
    segments = subscriber.payloads("segment")
    shift = offline[0][1] - segments[0]["start"]
    live = [(names[s["person"]], s["start"] + shift, s["end"] + shift) for s in segments]
    talk.assert_matches(live, speech=offline, tolerance=1e-6)

    looks = [
        (
            names[g["person"]],
            names.get(g["target"], g["target"]),
            g["start"] + shift,
            g["end"] + shift,
        )
        for g in subscriber.payloads("gaze")
    ]
    assert booth.right_share(looks) > 0.7
    stored = subscriber.payloads("gaze") + subscriber.payloads("presence")
    assert {each["conversation"] for each in stored} == {conversation["id"]}
    assert len({each["id"] for each in stored}) == len(stored)
    departures = [each for each in subscriber.payloads("presence") if each["event"] == "departure"]
    assert {(each["person"], each["reason"]) for each in departures} == {
        (n, "closed") for n in names
    }


def test_a_live_webcam_is_on_the_sounds_clock(config, mosquitto, start, live_booth):
    subscriber = mosquitto.start().subscribe()
    box = start(config(WITH_WEBCAM))
    segments = subscriber.wait_for("segment", 3)
    camera = camera_status(subscriber, lambda camera: camera["cameras"][0]["fps"] > 5, "frames")
    assert (camera["state"], camera["faults"]) == ("ok", [])
    box.send_signal(signal.SIGINT)
    assert box.wait(10) == 0
    # A process that has ended has no command line, even before it is collected.
    command_line = ["grep", "-qs", "edge", f"/proc/{camera['cameras'][0]['pid']}/cmdline"]
    wait_until(lambda: subprocess.call(command_line), "the camera's process to end", seconds=5)

    subscriber.wait_for("conversation")
    names = names_by_place(subscriber) | {"h1": "zoe"}
    assert sorted(names.values()) == ["ana", "ben", "zoe"]
    shift = booth.SPEECH[0][2] - segments[0]["end"]
    found = [(names[s["person"]], s["start"] + shift, s["end"] + shift) for s in segments]
    talk.assert_matches(found, speech=booth.SPEECH, tolerance=0.8)
    looks = [g for g in subscriber.payloads("gaze") if names[g["person"]] == "ana"]
    (at_zoe,) = [(g["start"] + shift, g["end"] + shift) for g in looks if g["target"] == "h1"]
    assert at_zoe == pytest.approx((6.3, 13.3), abs=0.7)


def test_sound_goes_on_while_the_camera_dies_hangs_and_is_unplugged(
    config, mosquitto, start, live_booth
):
    subscriber = mosquitto.start().subscribe()
    start(config(WITH_WEBCAM))

    def running(restarts):
        def is_back(camera):
            return camera["state"] == "ok" and camera["cameras"][0]["restarts"] >= restarts

        return camera_status(subscriber, is_back, "the camera")["cameras"][0]["pid"]

    def reports(problem):
        camera = camera_status(subscriber, lambda camera: problem in str(camera["faults"]), problem)
        assert camera["state"] == "unavailable"

    os.kill(running(0), signal.SIGKILL)
    reports("died")
    os.kill(running(1), signal.SIGSTOP)
    reports("hung")
    assert subscriber.payloads("segment")[0]["azimuth"] == pytest.approx(24, abs=3)
    running(2)
    live_booth.touch()
    reports("check its cable")
    live_booth.unlink()
    running(3)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("realsense", "no RealSense is connected"),
        ("/dev/video99", "there is no camera at /dev/video99"),
        ("/dev/null", "gives no picture"),
        ("missing.mp4", "cannot read"),
    ],
)
def test_without_its_camera_the_box_says_why_and_goes_by_sound(
    config, mosquitto, start, tmp_path, monkeypatch, source, message
):
    if source == "realsense":
        pytest.importorskip("pyrealsense2")
    audio = talk.audio(speech=[("zoe", 0.5, 2.5)], seconds=3)
    install_devices(tmp_path, monkeypatch, audio, [])
    monkeypatch.delenv("LD_PRELOAD")
    subscriber = mosquitto.start().subscribe()
    box = start(config(f'{LIVE}[[camera]]\nsource = "{source}"\n'))
    assert subscriber.wait_for("segment")[0]["person"] == "h1"
    camera = camera_status(subscriber, lambda camera: camera["state"] == "unavailable", "the fault")
    assert message in camera["faults"][0]
    assert box.log.read_text().count(message) == 1


def test_a_covered_lens_is_in_the_status(config, mosquitto, start, images, tmp_path, monkeypatch):
    dark = np.random.default_rng(0).integers(0, 20, (720, 1280, 3), "u1")
    install_devices(tmp_path, monkeypatch, QUIET, [dark])
    subscriber = mosquitto.start().subscribe()
    start(config(WITH_WEBCAM))
    camera = camera_status(subscriber, lambda camera: camera["state"] == "faulty", "the fault")
    assert camera["faults"] == [f"{WEBCAM}: the picture is dark; uncover the lens, or add light"]


def test_a_box_that_falls_behind_holds_its_camera_and_a_pause_closes_it(
    config, mosquitto, start, live_booth, tmp_path, monkeypatch
):
    slow = slow_pipeline(tmp_path, monkeypatch)
    subscriber = mosquitto.start().subscribe()
    start(config(WITH_WEBCAM))
    pid = camera_status(subscriber, lambda c: c["state"] == "ok", "frames")["cameras"][0]["pid"]
    process = Path(f"/proc/{pid}/status")
    slow.write_text("0.15")
    subscriber.fault("behind with the sound")
    wait_until(lambda: "(stopped)" in process.read_text(), "the camera to be held")
    slow.unlink()
    sensors = subscriber.status(lambda status: not status["faults"], "catching up")["sensors"]
    assert "(stopped)" not in process.read_text()
    assert (sensors["microphones"]["lost_seconds"], sensors["microphones"]["overruns"]) == (0, 0)
    subscriber.ask("pause")
    wait_until(
        lambda: not process.exists() or "zombie" in process.read_text(), "its end", seconds=2
    )


def test_calibrate_as_a_command_saves_what_it_finds(
    config, mosquitto, start, images, tmp_path, monkeypatch
):
    turned = CENTRE + talk.MICS @ cv2.Rodrigues(np.radians([0.0, 0, -40]))[0].T
    sound = calibration.sound(turned, np.random.default_rng(0))
    card = Card(tmp_path, monkeypatch, QUIET)
    camera = CAMERA.model_copy(update={"position": (0, 0.05, 2.0), "pitch": -16})
    film(tmp_path / camera.source, Room(images, camera), calibration.talker, calibration.seconds())
    path = config(LIVE + camera_toml(camera.model_copy(update={"pitch": 0})))
    subscriber = mosquitto.start().subscribe()
    start(path)
    subscriber.status()
    card.play(sound)
    name = subscriber.send("calibrate", height=calibration.HEIGHT)
    subscriber.status(lambda status: "spot 1 is done" in str(status["calibration"]), "advice")
    assert "calibrating" in subscriber.ask("calibrate")["error"]
    assert "The array has yaw" in subscriber.result(name, 60)["result"]["findings"][1]
    found = read_config(path)
    assert (found.array.yaw, found.camera[0].pitch) == pytest.approx((-40, -16), abs=2)
    subscriber.status(lambda status: status["state"] == "listening", "listening")


def test_a_turned_mount_is_in_the_status(config, mosquitto, tmp_path):
    speech = [(name, 4 * n, 4 * n + 3.5) for n, name in enumerate([*talk.AZIMUTHS] * 3)]
    heads = talk.heads(seconds=36)
    subscriber = mosquitto.start().subscribe()
    for number, (yaw, state) in enumerate([(0, "ok"), (20, "moved")], 1):
        turned = talk.MICS @ cv2.Rodrigues(np.radians([0.0, 0, yaw]))[0]
        folder = write_recording(tmp_path / state, talk.MICS, talk.audio(turned, speech, 36), heads)
        output("run", "--config", config(), "--replay", folder, "--fast")
        wait_until(lambda n=number: subscriber.availability().count("offline") == n, "the goodbye")
        mount = subscriber.payloads("status")[-1]["sensors"]["mount"]
        assert mount["state"] == state
    assert "20 degrees" in mount["faults"][0]
    assert "the mount has moved" in posterboard("diarize", folder).stderr


def test_record_saves_a_recording_and_shows_that_it_does(config, mosquitto, tmp_path, live_booth):
    subscriber, folder = mosquitto.start().subscribe(), tmp_path / "takes/one"
    settings = config(WITH_WEBCAM, mqtt='username = "private"')
    assert output("record", folder, "--config", settings, "--seconds", 13) == f"{folder}\n"
    wait_until(lambda: "offline" in subscriber.availability(), "the goodbye")
    first, *_, last = (status["recording"] for status in subscriber.payloads("status"))
    assert (first, last) == ({"seconds_left": 13}, None)

    files = {"audio.wav", "board.toml", "heads.csv", "recording.json", "video.mkv"}
    assert ({file.name for file in folder.iterdir()}, folder.stat().st_mode & 0o77) == (files, 0)
    assert json.loads((folder / "recording.json").read_text())["format"] == 1
    assert "private" not in (folder / "board.toml").read_text()
    audio, _ = soundfile.read(folder / "audio.wav")
    np.testing.assert_allclose(audio, booth.audio()[: 13 * 16_000], atol=0.51 / 2**15)

    # The saved heads, and those found again in the saved video, turn when Ana did.
    for text in ((folder / "heads.csv").read_text(), output("heads", folder)):
        rows = [r for r in csv.DictReader(text.splitlines()) if 0.2 < float(r["x"]) < 0.5]
        turned = min(
            float(r["time"]) for r in rows if float(r["facing"]) > 290 and float(r["y"]) < 2
        )
        assert turned == pytest.approx(6.2, abs=0.45)
    assert len({person for person, *_ in rttm_rows(output("diarize", folder))}) == 2
    assert "not an empty folder" in refusal("record", folder, "--config", settings, "--seconds", 1)


def test_record_needs_a_duration_and_only_record_stores_anything(
    config, tmp_path, mosquitto, filmed
):
    assert "--seconds" in refusal("record", tmp_path / "take", "--config", config(LIVE))
    before = set(tmp_path.rglob("*"))
    mosquitto.start()
    output("run", "--config", config(), "--replay", filmed, "--fast")
    made = {path.name for path in set(tmp_path.rglob("*")) - before}
    assert made == {"mosquitto.conf", "state", "outbox-hall-a-12.sqlite"}
