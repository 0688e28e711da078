"""Memory over eight replayed hours (`sound`), or an hour of a live webcam (`video DATA`)."""

import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from tests.benchmarks.measure import long_recording, running
from tests.support import booth
from tests.support.devices import LIVE, WEBCAM, install_devices
from tests.support.mosquitto import Mosquitto
from tests.support.pictures import CAMERA, Room, camera_toml

HOURS, WARM_UP_SHARE = 8, 0.1
ROUNDS_FOR_A_GROUP = 3


def number(pid, file, name):
    return int(re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[1])


def memory(pid):
    """In MB: all that is resident, and its own. The kernel drops the libraries' pages at will."""
    return [number(pid, "status", name) * 1024 / 1e6 for name in ("VmHWM", "RssAnon")]


def report(name, samples):
    peaks, own = np.transpose(samples)
    warm = own[round(WARM_UP_SHARE * len(own)) :]
    ninths = " ".join(f"{part.mean():.1f}" for part in np.array_split(warm, 9))
    print(f"{name}: at most {peaks.max():.0f} MB resident")
    print(f"  its own, after warm-up, within {warm.max() / warm.min() - 1:.1%}: {ninths}")


def sound(folder, broker):
    take, _ = long_recording(folder, 4, HOURS * 3600 // 32, ROUNDS_FOR_A_GROUP)
    subscriber, sizes = broker.subscribe(), []
    with running(folder, broker, "", "--replay", take, "--fast") as box:
        subscriber.status()
        while "offline" not in subscriber.availability() and box.poll() is None:
            try:
                size, written = (
                    memory(box.pid),
                    number(box.pid, "io", "write_bytes"),
                )
            except TypeError:  # it has just ended
                break
            sizes.append(size)
            time.sleep(2)
    report("the box", sizes[:-1])
    stored = [m for t in ("segment", "gaze", "presence", "conversation") for m in subscriber.on(t)]
    visitors = {each["person"] for each in subscriber.payloads("presence")}
    megabytes = sum(len(message.payload) for message in stored) / 1e6
    print(f"{len(visitors)} people, {len(stored)} stored messages of {megabytes:.1f} MB in all")
    print(f"{written / 1e6 / HOURS:.0f} MB written for each hour")


def video(folder, broker, data, seconds=3600):
    with pytest.MonkeyPatch.context() as patch:
        room, rounds = Room(Path(data) / "pointing04"), int(seconds) // booth.SECONDS
        pictures = (room.colour(booth.cast(n / 10)) for n in range(booth.SECONDS * 10))
        frames = install_devices(
            folder, patch, np.tile(booth.audio(), (rounds, 1)), pictures
        ).parent
        for n in range(booth.SECONDS * 10, rounds * booth.SECONDS * 10):
            (frames / f"{n}.jpg").symlink_to(f"{n % (booth.SECONDS * 10)}.jpg")
        layout = LIVE
        layout += camera_toml(CAMERA.model_copy(update={"source": WEBCAM}))
        subscriber, sizes = broker.subscribe(), []
        with running(folder, broker, layout) as box:
            status = subscriber.status(lambda status: status["sensors"]["camera"]["state"] == "ok")
            pids = box.pid, status["sensors"]["camera"]["cameras"][0]["pid"]
            for _ in range(int(seconds) // 5):
                sizes.append([memory(pid) for pid in pids])
                time.sleep(5)
    for name, column in zip(("the box", "the camera"), zip(*sizes, strict=True), strict=True):
        report(name, column)
    load = np.mean([status["load"] for status in subscriber.payloads("status")[2:]])
    print(f"load {load:.3f}, {len(subscriber.on('segment'))} segments")
    print(subscriber.status()["sensors"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        mosquitto = Mosquitto(Path(scratch)).start()
        try:
            {"sound": sound, "video": video}[sys.argv[1]](Path(scratch), mosquitto, *sys.argv[2:])
        finally:
            mosquitto.stop()
