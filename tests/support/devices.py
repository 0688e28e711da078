"""Devices that run in real time, behind the real ALSA library, OpenCV and pyusb."""

import json
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np

from tests.support import talk
from tests.support.alsa import encode
from tests.support.sound import array_toml

HERE = Path(__file__).parent
WEBCAM = "/dev/zero"
# The [array] that listens to a Card, and the sound of a Card that only hisses.
LIVE = array_toml(talk.MICS, 'device = "fake"')
QUIET = np.zeros((0, len(talk.MICS)))
SLOW_SITE = """
import contextlib, pathlib, sys, time

if "run" in sys.orig_argv:
    from edge.pipeline import Pipeline

    def slow(*arguments, push=Pipeline.push):
        with contextlib.suppress(OSError, ValueError):
            time.sleep(float(pathlib.Path({path!r}).read_text()))
        return push(*arguments)

    Pipeline.push = slow
"""


def _compiled(name, folder, library):
    driver = folder / f"{name}.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", driver, HERE / f"{name}.c", library], check=True
    )
    return driver


class Card:
    """The ALSA device `fake`. card.c names its faults."""

    def __init__(self, folder, monkeypatch, audio, rate=16_000):
        self.folder = folder / "card"
        self.folder.mkdir()
        self.play(audio, rate)
        driver = _compiled("card", folder, "-lasound")
        (folder / "asound.conf").write_text(f'pcm_type.card.lib "{driver}"\npcm.fake.type card\n')
        monkeypatch.setenv("ALSA_CONFIG_PATH", f"/usr/share/alsa/alsa.conf:{folder}/asound.conf")
        monkeypatch.setenv("CARD", str(self.folder))

    def play(self, audio, rate=16_000):
        """From the next opening on."""
        (self.folder / "sound.raw").write_bytes(encode(audio, "S16_LE"))
        (self.folder / "layout").write_text(f"{audio.shape[1]} {rate}")
        (self.folder / "start").unlink(missing_ok=True)

    def cause(self, fault):
        (self.folder / fault).touch()

    def mend(self, fault):
        (self.folder / fault).unlink()

    @property
    def log(self):
        return path.read_text() if (path := self.folder / "log").exists() else ""

    @property
    def start(self):
        """On the monotonic clock."""
        return float((self.folder / "start").read_text())

    def sleep_until(self, seconds):
        time.sleep(max(self.start + seconds - time.monotonic(), 0))


def install_devices(folder, monkeypatch, audio, pictures):
    """Both start when the microphones `fake` are opened. Returns the file that unplugs WEBCAM."""
    frames = Card(folder, monkeypatch, audio).folder / "webcam"
    frames.mkdir()
    (frames / "start").symlink_to("../start")
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(frames / f"{number}.jpg"), picture)
    monkeypatch.setenv("LD_PRELOAD", str(_compiled("webcam", folder, "-ldl")))
    monkeypatch.setenv("WEBCAM", str(frames))
    return frames / "unplugged"


def slow_pipeline(folder, monkeypatch):
    """Returns a file. While it holds a number, each block of sound takes so many seconds more."""
    (folder / "sitecustomize.py").write_text(SLOW_SITE.format(path=str(folder / "slow")))
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder / "slow"


class UsbArray:
    """One USB device, for every Python that starts from now on. See usb_site/sitecustomize.py."""

    def __init__(self, folder, monkeypatch, usb_id, **traits):
        self._folder = folder
        (folder / "usb.json").write_text(json.dumps({"id": usb_id, **traits}))
        (folder / "usb.log").touch()
        monkeypatch.setenv("PYTHONPATH", str(HERE / "usb_site"))
        monkeypatch.setenv("USB_ARRAY", str(folder))

    def requests(self):
        lines = (self._folder / "usb.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def lights(self):
        """Each picture that the ring has shown, as twelve colours."""
        shown = [each["data"] for each in self.requests() if each.get("value") == 6]
        return [[tuple(data[n : n + 3]) for n in range(0, 48, 4)] for data in shown]
