"""A webcam and microphones that run in real time, behind the real OpenCV and ALSA."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from tests.support.alsa import encode, install_device

WEBCAM = "/dev/zero"
PERIOD = 256


def install_devices(folder, monkeypatch, audio, pictures):
    """Both start when the microphones `fake` are opened. Returns the file that unplugs WEBCAM."""
    frames = folder / "webcam"
    frames.mkdir()
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(frames / f"{number}.jpg"), picture)
    driver = folder / "webcam.so"
    source = Path(__file__).with_name("webcam.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", driver, source, "-ldl"], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(driver))
    monkeypatch.setenv("WEBCAM", str(frames))

    install_device(folder, monkeypatch, b"")
    (folder / "input.raw").unlink()
    os.mkfifo(folder / "input.raw")
    threading.Thread(target=_play, args=(folder / "input.raw", frames, audio), daemon=True).start()
    return frames / "unplugged"


def _play(pipe, frames, audio):
    rng = np.random.default_rng(0)
    with suppress(BrokenPipeError), pipe.open("wb", buffering=0) as file:
        start = time.monotonic()
        (frames / "draft").write_text(str(start))
        (frames / "draft").rename(frames / "start")
        for end in range(PERIOD, 1 << 40, PERIOD):
            time.sleep(max(start + end / 16_000 - time.monotonic(), 0))
            hiss = rng.normal(0, 1e-3, (PERIOD, audio.shape[1]))
            file.write(encode(audio[end - PERIOD : end] if end <= len(audio) else hiss, "S16_LE"))
