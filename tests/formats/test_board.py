import numpy as np
import pytest

from edge.audio.presets import PRESETS
from edge.errors import InputError
from edge.formats.board import read_config

PAIR = "[array]\nmics = [[0.05, 0, 0], [-0.05, 0, 0]]\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "board.toml").write_bytes(text.encode())
        return read_config(tmp_path / "board.toml")

    return write_and_read


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[array]\nmikes = []", r"unknown key 'mikes' in \[array\]; did you mean 'mics'"),
        ("[mqqt]\nhost = 'a'", "did you mean 'mqtt'"),
        ("[[camera]]\nsource = 'a'\nfow = 3", "did you mean 'fov'"),
        ("preset = 'ps3-eye'", r"belongs under \[array\]"),
        ("[array]\npreset = 'respeker-usb'", "nearest first: respeaker-usb"),
        ("[array]\nmics = [[32, 0, 0], [-32, 0, 0]]", "millimetres"),
        ("[array]\nmics = [[3.2, 0, 0], [-3.2, 0, 0]]", "centimetres"),
        (PAIR + "position = [0, 80, 1950]", "position: 80 looks like millimetres"),
        ("[poster]\nwidth = 1200", "millimetres"),
        ("[array]\nmics = [[0.1, 0], [0, 0]]", r"each mic as \[x, y, z\]"),
        ("[array]\nmics = [[0.1, 0, 0]]", "needs an array of two or more"),
        ("[array]\nmics = [[0.1, 0, 0], [0, 0, 0], [0.1, 0, 0]]", "mics 0 and 2 are in the same"),
        ("[array]\nmics = [[nan, 0, 0], [0, 0, 0]]", "finite"),
        (PAIR + "roll = 90", "vertical line"),
        (PAIR + "channels = [0, 0]", "2 different channels"),
        (PAIR + "channels = [0, 1, 2]", "2 different channels"),
        ("[zone]\nx = [2, -2]", "lower limit first"),
        ("[board]\nid = 'hall/#'", "MQTT topics"),
        ("[camera]\nsource = 'realsense'", "double brackets"),
        ("[mqtt]\nhost = 'mqtt://hall:1883'", "only a name or address"),
        ("[mqtt]\nca_file = 'ca.pem'", "set tls = true"),
        ("[array]\npreset = ps3-eye", "not valid TOML.*line 2"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_one_line_that_names_it(read, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text)
    assert "\n" not in str(caught.value)


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read("\ufeff" + PAIR.replace("\n", "\r\n")) == read(PAIR)


def test_paths_are_beside_the_file(read, tmp_path):
    assert read("[board]\nstate_dir = 'state'").board.state_dir == tmp_path / "state"


@pytest.mark.parametrize(
    ("mount", "expected"),
    [
        ("", [[0.1, 0, 0], [0, 0.1, 0]]),
        ("yaw = 90", [[0, 0.1, 0], [-0.1, 0, 0]]),
        ("pitch = 90", [[0.1, 0, 0], [0, 0, 0.1]]),
        ("roll = 180", [[-0.1, 0, 0], [0, 0.1, 0]]),
        ("pitch = 90\nyaw = 90", [[0, 0.1, 0], [0, 0, 0.1]]),
    ],
)
def test_an_array_is_mounted_flat_upright_or_turned(read, mount, expected):
    config = read(f"[array]\nmics = [[0.1, 0, 0], [0, 0.1, 0]]\nposition = [1, 0, 2]\n{mount}")
    np.testing.assert_allclose(config.array.positions() - [1, 0, 2], expected, atol=1e-12)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_fits_its_own_stream(read, name):
    array = read(f"[array]\npreset = '{name}'").array
    channels = array.pick_channels(PRESETS[name].stream_channels, name)
    assert len(channels) == len(array.mics)
    assert max(channels) < PRESETS[name].stream_channels


def test_the_uma16_is_numbered_up_its_right_side_and_down_its_left(read):
    mics = np.array(read("[array]\npreset = 'minidsp-uma16'").array.mics)[:, :2] * 1000
    expected = [(21, -63), (63, 63), (-63, 63), (-21, 63), (-21, -21), (-21, -63)]
    np.testing.assert_allclose(mics[[0, 7, 8, 9, 13, 15]], expected)


def test_a_camera_is_a_device_or_a_file_beside_the_config(tmp_path):
    path = tmp_path / "board.toml"
    for typed, source in (
        ('"RealSense"', "RealSense"),
        ("2", "/dev/video2"),
        ('"a.mp4"', str(tmp_path / "a.mp4")),
    ):
        path.write_text(f"[[camera]]\nsource = {typed}\n")
        assert read_config(path).camera[0].source == source
    for text, message in (
        ('source = "rtsp://camera/1"', "a video file on this box"),
        ("fov = 1.2", "fov"),
        ('source = "realsense"\n[[camera]]\nsource = "realsense:12"', "realsense:SERIAL"),
    ):
        path.write_text(f"[[camera]]\n{text}\n")
        with pytest.raises(InputError, match=message):
            read_config(path)
