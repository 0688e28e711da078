"""`posterboard run`, from ALSA or a recording to a subscriber on a real broker."""

import signal
from datetime import UTC, datetime

import numpy as np
import pytest
import soxr

from tests.support import talk
from tests.support.alsa import encode, install_device
from tests.support.command import output, refusal, rttm_rows, says, wait_until
from tests.support.sound import array_toml, write_recording


def unix_time(payload):
    return datetime.fromisoformat(payload["time"]).timestamp()


def test_a_replay_publishes_every_topic(config, mosquitto, recording):
    subscriber, began = mosquitto.start().subscribe(), datetime.now(UTC).timestamp()
    output("run", "--config", config(), "--replay", recording, "--fast")
    wait_until(lambda: subscriber.availability() == ["online", "offline"], "the goodbye")
    assert {
        (m.topic.removeprefix("posterboard/hall-a-12/"), m.qos) for m in subscriber.messages
    } == {
        *((topic, 1) for topic in ("availability", "status", "segment", "conversation")),
        *((topic, 1) for topic in ("gaze", "presence", "model/state")),
        *((topic, 0) for topic in ("people", "speaking")),
    }

    segments, (conversation,) = subscriber.payloads("segment"), subscriber.payloads("conversation")
    assert [(s["person"], s["role"], s["kind"]) for s in segments[:2]] == [
        ("zoe", "presenter", "speech"),
        ("ben", "audience", "backchannel"),
    ]
    assert len({segment["id"] for segment in segments}) == len(talk.SPEECH)
    for segment in segments:
        assert (segment["schema"], segment["board"], segment["model"]) == (1, "hall-a-12", 1)
        assert segment["conversation"] == conversation["conversation"]
        assert segment["azimuth"] == pytest.approx(talk.AZIMUTHS[segment["person"]], abs=1)
        assert 0 < segment["confidence"] <= 1
        assert unix_time(segment) - unix_time(conversation) == pytest.approx(
            segment["start"], abs=2e-3
        )
    assert 0 < unix_time(conversation) - began < 60
    assert [turn["role"] for turn in conversation["turns"]] == [
        "presenter",
        "audience",
        "presenter",
    ]
    assert (conversation["reason"], conversation["summary"]["visitors"]) == ("stopped", 2)

    # The box and `diarize` are one core, so they differ only in where their clocks start.
    offline = rttm_rows(output("diarize", recording))
    shift = offline[0][1] - segments[0]["start"]
    live = [(s["person"], s["start"] + shift, s["end"] + shift) for s in segments]
    talk.assert_matches(live, speech=offline, tolerance=1e-6)

    speaking = [(s["person"], s["speaking"]) for s in subscriber.payloads("speaking")]
    assert (speaking[0], speaking[-1]) == (("zoe", True), ("zoe", False))
    people = subscriber.payloads("people")
    assert 3 <= len(people) / talk.SECONDS <= 5
    ana, _, zoe = people[10]["people"]
    assert (ana["gaze_target"], ana["position"]) == ("poster", [0.12, 1.48, 1.6])
    assert ana["probability"] < 0.2 < 0.8 < zoe["probability"]

    late = mosquitto.subscribe()
    assert late.wait_for("status")[0]["backlog"] == 0
    assert wait_until(late.availability, "retained availability") == ["offline"]
    assert (late.wait_for("model/state")[0]["version"], len(late.messages)) == (1, 3)


@pytest.mark.parametrize(
    ("rate", "sample_format"), [(16_000, "S16_LE"), (44_100, "S24_3LE"), (48_000, "S32_LE")]
)
def test_microphones_in_segments_out(
    config, mosquitto, start, tmp_path, monkeypatch, rate, sample_format
):
    speech = [("zoe", 1, 5), ("ana", 6, 9), ("zoe", 10, 13)]
    audio = soxr.resample(talk.audio(speech=speech), 16_000, rate)
    install_device(
        tmp_path, monkeypatch, encode(np.c_[audio[:, :1] * 0, audio[:, ::-1]], sample_format)
    )
    keys = (
        f'device = "fake"\nchannels = [6, 5, 4, 3, 2, 1]\nrate = {rate}\nformat = "{sample_format}"'
    )
    subscriber = mosquitto.start().subscribe()
    box = start(config(array_toml(talk.MICS, keys)))

    segments = subscriber.wait_for("segment", 3)[:3]
    box.send_signal(signal.SIGTERM)
    assert box.wait(10) == 0
    assert [segment["person"] for segment in segments] == ["h1", "h2", "h1"]
    assert [s["azimuth"] for s in segments] == pytest.approx([28, 85, 28], abs=3)
    assert [s["end"] - segments[0]["end"] for s in segments] == pytest.approx([0, 4, 8], abs=0.3)
    assert subscriber.wait_for("conversation")[0]["roles"] == {"h1": "presenter", "h2": "audience"}
    microphones = subscriber.payloads("status")[0]["sensors"]["microphones"]
    assert (microphones["source"], microphones["rate"]) == ("fake", rate)


def test_a_replay_takes_real_time_and_a_stop_closes_the_open_segment(
    config, mosquitto, start, recording
):
    subscriber = mosquitto.start().subscribe()
    box = start(config(), "--replay", recording)
    subscriber.wait_for("speaking")
    box.send_signal(signal.SIGTERM)
    assert box.wait(10) == 0
    (conversation,) = subscriber.wait_for("conversation")
    assert conversation["duration"] < talk.SECONDS / 2
    assert subscriber.payloads("segment")[-1]["end"] == pytest.approx(
        conversation["duration"], abs=0.5
    )


def test_a_box_that_dies_is_shown_offline_and_cannot_run_twice(config, mosquitto, start, recording):
    subscriber = mosquitto.start().subscribe()
    box = start(config(), "--replay", recording)
    wait_until(subscriber.availability, "the box")
    assert "already running" in refusal("run", "--config", config(), "--replay", recording)
    box.kill()
    wait_until(lambda: subscriber.availability() == ["online", "offline"], "the will")


def test_segments_outlive_a_missing_broker_and_a_restart(
    config, mosquitto, start, recording, tmp_path
):
    box = start(config(), "--replay", recording, "--fast")
    says(box, "cannot be reached")
    journal = tmp_path / "state/outbox-hall-a-12.sqlite-wal"
    wait_until(lambda: b'"reason":"stopped"' in journal.read_bytes(), "the outbox")
    box.send_signal(signal.SIGTERM)
    assert box.wait(10) == 0

    subscriber = mosquitto.start().subscribe()
    silence = write_recording(tmp_path / "silence", talk.MICS, np.zeros((48_000, 6)))
    output("run", "--config", config(), "--replay", silence, "--fast")
    subscriber.wait_for("conversation")
    assert [s["person"] for s in subscriber.payloads("segment")] == talk.SPEAKERS
    faults = mosquitto.subscribe().wait_for("status")[0]["sensors"]["microphones"]["faults"]
    assert faults == ["digital silence on every channel"]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ("", "no microphone array is described"),
        (array_toml(talk.MICS), "[array] needs a device"),
        (array_toml(talk.MICS[:4], 'device = "six"'), "six has 6 channels, but [array] has 4 mics"),
    ],
    ids=["no array", "no device", "channel count"],
)
def test_microphones_that_cannot_be_used_get_one_line(
    config, tmp_path, monkeypatch, array, message
):
    install_device(tmp_path, monkeypatch, b"")
    assert message in refusal("run", "--config", config(array))


def test_systemd_is_told_why_the_settings_are_refused(tmp_path, systemd):
    (tmp_path / "board.toml").write_text('[mqtt]\nhots = "x"\n')
    line = refusal("run", "--config", tmp_path / "board.toml")
    (said,) = wait_until(systemd, "the status")
    assert "did you mean 'host'" in said
    assert said.removeprefix("STATUS=") in line
