"""The box goes on publishing, whatever its disk does."""

import signal
from contextlib import suppress

from tests.support import talk
from tests.support.command import output, says, wait_until
from tests.support.ordeal import stored_letters


def test_a_disk_that_fills_up(config, mosquitto, start, recording, small_disk, tmp_path):
    subscriber = mosquitto.start().subscribe()
    box = start(config(), "--replay", recording)
    subscriber.wait_for("speaking")
    with suppress(OSError):
        (tmp_path / "state/filler").write_bytes(bytes(3_000_000))
    subscriber.fault("disk is full")
    subscriber.wait_for("segment", 2)
    (tmp_path / "state/filler").unlink()
    subscriber.status(lambda status: not status["faults"], "recovery")
    assert box.wait(30) == 0
    assert [each["reason"] for each in subscriber.wait_for("conversation")] == ["stopped"]
    assert subscriber.speakers() == talk.SPEAKERS


def test_a_read_only_folder(config, mosquitto, start, recording, small_disk, tmp_path):
    small_disk("ro")
    subscriber = mosquitto.start().subscribe()
    output("run", "--config", config(), "--replay", recording, "--fast")
    subscriber.wait_for("conversation")
    assert [each["person"] for each in subscriber.payloads("segment")] == talk.SPEAKERS
    subscriber.fault("only in memory")

    # With no broker either, they wait in memory until the disk will have them.
    mosquitto.stop()
    box = start(config(), "--replay", recording, "--fast")
    says(box, "only in memory")
    small_disk("rw")
    wait_until(lambda: len(stored_letters(tmp_path / "state", tmp_path / "copy")) > 10, "letters")
    box.send_signal(signal.SIGTERM)
    assert (box.wait(10), "lost" in box.log.read_text()) == (0, False)


def test_a_corrupt_outbox(config, mosquitto, recording, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/outbox-hall-a-12.sqlite").write_bytes(rubbish := b"rubbish" * 999)
    subscriber = mosquitto.start().subscribe()
    output("run", "--config", config(), "--replay", recording, "--fast")
    subscriber.wait_for("conversation")
    assert [each["person"] for each in subscriber.payloads("segment")] == talk.SPEAKERS
    (kept,) = tmp_path.glob("state/*damaged*")
    assert kept.read_bytes() == rubbish
    subscriber.fault(f"a damaged outbox is kept as {kept}")
