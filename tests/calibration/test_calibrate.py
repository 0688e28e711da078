"""`posterboard calibrate`, on a rendered room."""

import json

import numpy as np
import pytest
import soundfile

from edge.config import Array, Camera
from edge.formats.board import read_config
from tests.support import calibration
from tests.support.alsa import encode, install_device
from tests.support.command import output, posterboard, refusal
from tests.support.pictures import CAMERA, Room, camera_toml, film
from tests.support.sound import CENTRE, array_toml, degrees_apart, line, ring, write_recording

RING = ring(4, 0.032)
TRUE_CAMERA = Camera(position=(0, 0.05, 2.05), pitch=-17)
HEIGHT = "--height", calibration.HEIGHT


def mounted(mics, **turn):
    return Array(mics=mics.tolist(), position=CENTRE.tolist(), **turn).positions()


def walk(folder, described, true, spots=calibration.SPOTS):
    rng = np.random.default_rng(0)
    heads = calibration.misplaced_heads(TRUE_CAMERA, Camera(), rng, spots)
    return write_recording(folder, described, calibration.sound(true, rng, spots), heads)


def calibrating(folder):
    return "calibrate", "--config", folder / "board.toml", "--replay", folder, *HEIGHT


@pytest.mark.parametrize(
    ("described", "true", "verdict"),
    [
        (RING, mounted(RING, yaw=115), "in the order described"),
        (RING, mounted(RING, yaw=-20, roll=180), "was mirrored"),
        (ring(6, 0.045), mounted(ring(6, 0.045), yaw=10)[[0, 3, 2, 1, 4, 5]], "another order"),
        (line(4, 0.2), mounted(line(4, 0.2), yaw=8)[::-1], "was mirrored"),
        (line(12, 0.55), mounted(line(12, 0.55))[[1, 0, *range(2, 12)]], "another order"),
    ],
    ids=["turned", "mirrored", "reordered", "reversed line", "neighbours swapped"],
)
def test_the_mount_and_the_wiring_are_found_and_written(tmp_path, described, true, verdict):
    folder = walk(tmp_path / "walk", described, true)
    report = output(*calibrating(folder))
    assert all(part in report for part in (verdict, "remaining error over 5 spots", "zone's floor"))
    config = read_config(folder / "board.toml")
    assert config.camera[0].pitch == pytest.approx(-17, abs=1.5)
    assert config.camera[0].position == pytest.approx(TRUE_CAMERA.position, abs=0.04)
    np.testing.assert_allclose(config.array.positions(), true, atol=0.02 * np.ptp(true[:, 0]))


def test_a_bystander_who_is_nearer_than_the_talker_changes_nothing(tmp_path):
    folder = walk(tmp_path / "walk", RING, mounted(RING))
    alone = output(*calibrating(folder), "--dry-run")
    with (folder / "heads.csv").open("a") as file:
        file.writelines(f"{tenth / 10},p0,0.6,1.9,2.0,270,0\n" for tenth in range(250))
    assert output(*calibrating(folder), "--dry-run") == alone


def test_a_recording_corrects_a_config_that_has_changed_since(tmp_path):
    folder, config = walk(tmp_path / "walk", RING, mounted(RING)), tmp_path / "site.toml"
    config.write_text(array_toml(RING[::-1], "roll = 180\npitch = 30"))
    output("calibrate", "--config", config, "--replay", folder, *HEIGHT)
    np.testing.assert_allclose(read_config(config).array.positions(), mounted(RING), atol=0.002)


@pytest.mark.parametrize("fov", [84, 100])
def test_a_webcams_field_of_view_is_measured_if_it_is_not_given(images, tmp_path, fov):
    true = CAMERA.model_copy(update={"fov": fov, "pitch": -17})
    audio = calibration.sound(mounted(RING, yaw=30), np.random.default_rng(0))
    folder = write_recording(tmp_path / "walk", RING, audio)
    film(folder / "video.mp4", Room(images, true), calibration.talker, calibration.seconds())
    output(*calibrating(folder))
    (found,) = read_config(folder / "board.toml").camera
    assert (found.fov, found.pitch) == (pytest.approx(fov, abs=5), pytest.approx(-17, abs=2))


def test_the_config_keeps_its_comments_rights_and_other_keys(tmp_path):
    folder = walk(tmp_path / "walk", RING, mounted(RING, yaw=40))
    config = tmp_path / "site.toml"
    typed = (
        f'# Hall A\n[mqtt]\nhost = "hub"  # the router\n\n{array_toml(RING)}[zone]\nx = [-1, 1]\n'
    )
    config.write_text(typed)
    config.chmod(0o640)
    command = "calibrate", "--config", config, "--replay", folder, *HEIGHT
    output(*command, "--dry-run")
    assert config.read_text() == typed
    output(*command)
    assert set(typed.splitlines()) < set(config.read_text().splitlines())
    assert config.stat().st_mode & 0o777 == 0o640

    speech = calibration.sound(
        mounted(RING, yaw=40), np.random.default_rng(1), np.array([[1, 1.08]])
    )
    soundfile.write(tmp_path / "talker.wav", speech, 16_000)
    (azimuth,) = json.loads(output("locate", tmp_path / "talker.wav", "--config", config))[
        "azimuths"
    ]
    assert degrees_apart(azimuth, 45) < 3


@pytest.mark.parametrize(
    ("spots", "message"),
    [
        ([(0, 1), (1, 2)], "2 spots were seen and heard"),
        ([(-1, 1.5), (0, 1.6), (1, 1.5)], "nearer to the camera, or farther"),
        ([(0, 1), (0, 1.8), (0, 2.6)], "well to one side"),
    ],
)
def test_too_little_to_go_by_changes_nothing_and_says_what_to_do(tmp_path, spots, message):
    folder = walk(tmp_path / "walk", RING, mounted(RING), np.array(spots))
    assert message in refusal(*calibrating(folder))
    assert (folder / "board.toml").read_text() == array_toml(RING)


def test_a_voice_that_is_not_the_faces_a_dead_mic_and_a_wrong_unit_are_refused(tmp_path):
    folder, rng = walk(tmp_path / "walk", RING, mounted(RING)), np.random.default_rng(0)
    audio = calibration.sound(mounted(RING), rng, np.array([[1.2, 0.6]] * 5))
    soundfile.write(folder / "audio.wav", audio, 16_000)
    assert "do not agree" in refusal(*calibrating(folder))
    soundfile.write(folder / "audio.wav", audio * [1, 1, 0, 1], 16_000)
    assert "dead microphones" in refusal(*calibrating(folder))
    assert "in metres" in refusal(*calibrating(folder), "--height", 180)
    assert "no camera 2" in refusal(*calibrating(folder), "--camera", 2)


def test_live_from_pictures_the_first_camera_and_then_the_second(images, tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    true = mounted(RING, yaw=-70)
    install_device(
        tmp_path, monkeypatch, encode(calibration.sound(true, np.random.default_rng(0)), "S16_LE")
    )
    cameras = [
        CAMERA.model_copy(update={"position": (0, 0.05, 2.0), "pitch": -16}),
        Camera(source="side.mp4", position=(-0.5, 0.05, 1.8), yaw=-12, pitch=-5, fov=87),
    ]
    for camera in cameras:
        film(
            tmp_path / camera.source,
            Room(images, camera),
            calibration.talker,
            calibration.seconds(),
        )
    unknown = [
        each.model_copy(update={"position": (*each.position[:2], 1.9), "yaw": 0, "pitch": 0})
        for each in cameras
    ]
    config = tmp_path / "board.toml"
    config.write_text(array_toml(RING, 'device = "fake"') + "".join(map(camera_toml, unknown)))

    for number in (1, 2):
        result = posterboard("calibrate", "--config", config, "--camera", number, *HEIGHT)
        assert result.returncode == 0, result.stderr
        assert "spot 4 is done" in result.stderr
    found = read_config(config)
    assert found.array.yaw == pytest.approx(-70, abs=2)
    for camera, truth in zip(found.camera, cameras, strict=True):
        assert (camera.yaw, camera.pitch) == pytest.approx((truth.yaw, truth.pitch), abs=2)
        assert camera.position == pytest.approx(truth.position, abs=0.05)
