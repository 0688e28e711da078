"""`posterboard doctor`, with the real ALSA library and a real broker."""

import json
import subprocess
import sys
import tomllib
from itertools import combinations

import numpy as np
import pytest
import soundfile

from edge.cli.options import SYSTEM_CONFIG
from edge.config import Array
from edge.doctor.discover import offered_config
from edge.doctor.wiring import wiring
from tests.support import talk
from tests.support.alsa import encode, install_device
from tests.support.arrays import real_recordings, rendered_case
from tests.support.command import posterboard
from tests.support.devices import LIVE, WEBCAM, UsbArray, install_devices
from tests.support.mosquitto import mqtt_toml
from tests.support.sound import array_toml, grid

SOUND = talk.audio(speech=[("zoe", 0.2, 6)], seconds=6)
# With no config the doctor tries the default broker, so this sends it to the test's own.
ON_ANOTHER_PORT = """
import edge.cli
from edge.mqtt.connection import Broker

def redirected(broker, settings, create=Broker.__init__):
    create(broker, settings)
    broker.host, broker.port = "127.0.0.1", {port}

Broker.__init__ = redirected
edge.cli.main()
"""


@pytest.fixture
def doctor(tmp_path, mosquitto):
    def examine(settings, *options, port=mosquitto.port):
        mqtt = f'[board]\nstate_dir = "state"\n{mqtt_toml(port)}'
        (tmp_path / "board.toml").write_text(mqtt + settings)
        result = posterboard("doctor", "--json", "--config", tmp_path / "board.toml", *options)
        checks = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
        failed = {name: check for name, check in checks.items() if check["verdict"] == "failed"}
        assert result.returncode == bool(failed)
        assert all(check["remedy"] for check in failed.values())
        failed.pop("cpu", None)  # it depends on what else is being tested
        return checks, {name: f"{c['finding']}; {c['remedy']}" for name, c in failed.items()}

    return examine


def test_a_sound_box_passes_and_a_running_one_would_not_be_shown_offline(
    doctor, mosquitto, tmp_path, monkeypatch
):
    install_device(tmp_path, monkeypatch, encode(SOUND, "S16_LE"))
    subscriber = mosquitto.start().subscribe()
    checks, failed = doctor(LIVE)
    assert (failed, subscriber.availability()) == ({}, [])
    for name in ("microphones", "levels", "channels", "wiring", "model", "broker"):
        assert checks[name]["verdict"] == "ok"
    printed = int(checks["levels"]["finding"].rpartition("5: ")[2])
    assert printed == pytest.approx(20 * np.log10(SOUND[:80_000, 5].std()), abs=0.6)
    assert {"clock", "disk", "cpu"} <= checks.keys()


@pytest.mark.parametrize(
    ("sound", "name", "message"),
    [
        (SOUND * [1, 1, 0, 1, 1, 1], "channels", "nothing comes from channel 2"),
        (SOUND[:, [0, 1, 2, 3, 4, 4]], "channels", "channels 4, 5 are copies"),
        (SOUND * 0, "channels", "digitally silent"),
        ((SOUND * 100).clip(-1, 0.9999), "levels", "lower the gain"),
        (SOUND[:, [0, 3, 2, 1, 4, 5]], "wiring", "seem to be swapped"),
    ],
    ids=["dead", "copied", "muted", "clipping", "swapped"],
)
def test_each_fault_of_a_channel_is_named(
    doctor, mosquitto, tmp_path, monkeypatch, sound, name, message
):
    install_device(tmp_path, monkeypatch, encode(sound, "S16_LE"))
    mosquitto.start()
    _, failed = doctor(LIVE)
    assert ([*failed], message in failed[name]) == ([name], True)


def test_everything_else_that_is_wrong_comes_in_one_run(doctor, mosquitto, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTERBOARD_FACE_MODELS", str(tmp_path))
    (tmp_path / "state").touch()
    (tmp_path / "acl").write_text("topic read #\n")
    mosquitto.start(f"allow_anonymous true\nacl_file {tmp_path}/acl")
    settings = array_toml(talk.MICS, 'device = "nosuch"') + '[[camera]]\nsource = "/dev/video99"\n'
    settings += f'[privacy]\nbutton = 119\nbutton_device = "{tmp_path}/event0"'
    _, failed = doctor(settings, "--model", tmp_path, port=mosquitto.guarded_port)
    expected = {
        "microphones": "arecord -L",
        "camera": "no camera at /dev/video99",
        "face models": "models fetch",
        "model": "manifest.json",
        "broker": "ACL",
        "disk": "state_dir",
        "pause": "input group",
    }
    assert {name: text in failed[name] for name, text in expected.items()} == dict.fromkeys(
        failed, True
    )


def test_a_covered_camera_old_firmware_and_no_broker(doctor, images, tmp_path, monkeypatch):
    install_devices(tmp_path, monkeypatch, SOUND, [np.zeros((720, 1280, 3), "u1")])
    UsbArray(tmp_path, monkeypatch, "2886:001a", version=[2, 0, 8])
    array = '[array]\npreset = "respeaker-xvf3800"\ndevice = "fake"\n'
    _, failed = doctor(f'{array}[[camera]]\nsource = "{WEBCAM}"')
    assert "2.0.10 or later" in failed["usb"]
    assert "uncover the lens" in failed["camera"]
    assert "cannot be reached" in failed["broker"]


@pytest.mark.skipif(SYSTEM_CONFIG.exists(), reason="this machine is a box")
def test_with_no_config_all_that_it_prints_is_one(mosquitto, tmp_path, monkeypatch):
    UsbArray(tmp_path, monkeypatch, "2886:0018", forbidden=True)
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    call = [sys.executable, "-c", ON_ANOTHER_PORT.format(port=mosquitto.start().port), "doctor"]
    printed = subprocess.run(call, capture_output=True, text=True, timeout=300, check=False).stdout
    assert f":{mosquitto.port} takes messages" in printed
    assert tomllib.loads(printed)["array"] == {"preset": "respeaker-usb"}
    assert "install the udev rules" in printed


def test_the_offer_follows_the_hardware(tmp_path):
    (card := tmp_path / "proc/asound/card3/pcm0c").mkdir(parents=True)
    card.with_name("id").write_text("Mics\n")
    assert '# device = "hw:CARD=Mics"' in offered_config(tmp_path)
    card.with_name("usbid").write_text("1415:2000\n")
    (names := tmp_path / "dev/v4l/by-id").mkdir(parents=True)
    for name, source in (
        ("usb-Cam-video-index0", "/dev/v4l/by-id/usb-Cam-video-index0"),
        (
            "usb-Intel_R__RealSense_TM__Depth_Camera_455-video-index0",
            "realsense",
        ),
    ):
        (names / name).touch()
        offer = tomllib.loads(offered_config(tmp_path))
        assert (offer["array"], offer["camera"]) == ({"preset": "ps3-eye"}, [{"source": source}])


def test_real_arrays_are_never_called_swapped_unless_they_are(shared_data):
    for path, mics, azimuths in real_recordings(shared_data):
        sound, rate = soundfile.read(path, dtype="float32")
        array, sound = Array(mics=mics.tolist()), sound[: 5 * rate, -4:]
        assert wiring(array, sound, rate).verdict == "ok"
        if len(azimuths) == 1:
            assert wiring(array, sound[:, [1, 0, 2, 3]], rate).verdict == "failed"


def test_most_swaps_in_a_grid_are_found_and_noise_alone_decides_nothing():
    mics, rng = grid(4, 2, 0.05), np.random.default_rng(0)
    array, (sound, _) = Array(mics=mics.tolist()), rendered_case(mics, 1, rng)
    verdicts = []
    for pair in [*combinations(range(8), 2)][::3]:
        order = np.arange(8)
        order[[*pair]] = pair[::-1]
        verdicts.append(wiring(array, sound[:, order], 16_000).verdict)
    assert verdicts.count("failed") >= 8
    noise = rng.normal(0, 0.01, sound.shape).astype("f4")
    assert wiring(array, noise, 16_000).verdict == "skipped"
