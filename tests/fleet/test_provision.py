"""From a spreadsheet to a box that logs in to a real broker."""

import configparser
import json
import shutil
import tomllib

import pytest

from tests.support import talk
from tests.support.command import output, posterboard, refusal
from tests.support.mosquitto import mqtt_toml
from tests.support.sound import array_toml

TABLE = """Poster session;;;;

Room;ID;Wi-Fi SSID;Wi-Fi password;wifi country
A;hall-a-12;Café Net; s3cret \\pass";gb
B;hall-b-1;;;
"""
ROOT = json.dumps({"signed": {"_type": "root"}})


@pytest.fixture
def provision(tmp_path, mosquitto):
    (tmp_path / "root.json").write_text(ROOT)
    (tmp_path / "shared.toml").write_text(
        f'[board]\nstate_dir = "{tmp_path}/state"\n'
        f"{mqtt_toml(mosquitto.guarded_port)}[[camera]]\nfov = 80\n"
    )

    def arguments(table=TABLE):
        (tmp_path / "boards.csv").write_text(table, "utf-8-sig", newline="\r\n")
        options = "--config", tmp_path / "shared.toml", "--root", tmp_path / "root.json"
        return "fleet", "provision", tmp_path / "boards.csv", *options, "--out", tmp_path / "out"

    return arguments


@pytest.fixture
def card(tmp_path):
    """A box's system, as the installer and a calibration leave it."""
    for folder in "boot/firmware", "etc/posterboard":
        (tmp_path / "card" / folder).mkdir(parents=True)
    calibrated = array_toml(talk.MICS, 'device = "x"\nyaw = 12') + "[[camera]]\npitch = -9\n"
    (tmp_path / "card/etc/posterboard/board.toml").write_text(calibrated + "[mqtt]\ntls = true\n")
    return tmp_path / "card"


def test_a_provisioned_box_publishes_under_its_own_id_and_no_other(
    provision, card, mosquitto, recording, tmp_path
):
    out, config = tmp_path / "out", card / "etc/posterboard/board.toml"
    output(*provision())
    shutil.copy(out / "posterboard-hall-a-12.toml", card / "boot/firmware")
    output("fleet", "adopt", "--root", card)
    assert not [*card.glob("boot/firmware/*")]
    settings = tomllib.loads(config.read_text())
    assert (settings["array"]["yaw"], settings["camera"]) == (12, [{"pitch": -9, "fov": 80}])
    assert config.with_name(settings["updates"]["root"]).read_text() == ROOT
    wifi = configparser.ConfigParser(interpolation=None)
    wifi.read(keyfile := next(card.glob("etc/NetworkManager/*/*")))
    assert bytes(map(int, wifi["wifi"]["ssid"].split(";")[:-1])).decode() == "Café Net"
    assert wifi["wifi-security"]["psk"] == r's3cret\s\\pass"'
    secrets = keyfile, config.with_name("mqtt-password"), *out.iterdir()
    assert not any(path.stat().st_mode & 0o7 for path in secrets)

    # Adding a board changes nobody's password.
    operator = (out / "operator-password").read_text()
    output(*provision(TABLE + "C;hall-c-1\n"))
    assert (out / "operator-password").read_text() == operator
    rules = (out / "posterboard.conf").read_text().replace("/etc/mosquitto", str(out))
    subscriber = mosquitto.start(rules.split("\n", 1)[1]).subscribe()
    output("run", "--config", config, "--replay", recording, "--fast")
    assert subscriber.wait_for("conversation")[0]["board"] == "hall-a-12"

    assert "hall-a-12  offline  1" in output("fleet", "status", "--config", out / "operator.toml")
    config.write_text(config.read_text().replace('id = "hall-a-12"', 'id = "hall-b-1"'))
    assert "Not authorized" in posterboard("doctor", "--config", config).stdout


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name\na\n", "once each: id"),
        ("id\n", "1 to 5000 boards"),
        ("id\na\nb\nA\n", "line 4: the id a is taken"),
        ("id\noperator\n", "is taken"),
        ("id\n../up\n", "line 2: [board] id"),
        ("id\na/#\n", "line 2: [board] id"),
        ("id,wifi_ssid,wifi_password\na,net,tiny\n", "line 2: wifi_password: give 8 to 63"),
        ("id,wifi_ssid,wifi_password\na,net,1.23457E+11\n", "format its column as text"),
        ("id,wifi_password\na,long enough\n", "wifi_ssid"),
        ("id,preset\na,respeker\n", "respeaker-usb"),
        ("id,broker\na,mqtt://host:1883\n", "only a name or address"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(provision, tmp_path, table, message):
    line = refusal(*provision(table))
    assert (message in line, "tiny" in line, (tmp_path / "out").exists()) == (True, False, False)


def test_what_would_strand_a_box_is_caught_before_it_leaves(provision, tmp_path):
    assert (
        "open network" in posterboard(*provision("id,wifi_ssid,wifi_pass\na,net,secret\n")).stderr
    )
    with (tmp_path / "shared.toml").open("a") as file:
        file.write('[privacy]\nbutton = "KEY_PAUZE"')
    assert "did you mean 'KEY_PAUSE'" in refusal(*provision())
    assert "there is no posterboard*.toml" in refusal("fleet", "adopt", "--root", tmp_path)


def test_a_box_leaves_a_note_on_its_card_and_a_new_file_mends_a_broken_config(
    provision, card, tmp_path
):
    output(*provision("id,preset\na,ps3-eye\nb,\n"))
    boot, config = card / "boot/firmware", card / "etc/posterboard/board.toml"
    for path in tmp_path.glob("out/posterboard-*.toml"):
        shutil.copy(path, boot)
    config.write_text("[array")
    assert "there are 2 files" in refusal("fleet", "adopt", "--root", card)
    assert "only this box's own" in (boot / "posterboard-error.txt").read_text()
    (boot / "posterboard-b.toml").unlink()
    output("fleet", "adopt", "--root", card)
    assert tomllib.loads(config.read_text())["array"] == {"preset": "ps3-eye"}
    assert ([*boot.iterdir()], config.with_suffix(".toml.broken").read_text()) == ([], "[array")


def test_a_card_with_a_broken_config_and_no_array_says_what_is_broken(provision, card, tmp_path):
    output(*provision())
    shutil.copy(tmp_path / "out/posterboard-hall-b-1.toml", card / "boot")
    (card / "etc/posterboard/board.toml").write_text('[mqtt]\nhots = "x"\n')
    assert posterboard("fleet", "adopt", "--root", card).returncode == 2
    assert "did you mean 'host'" in (card / "boot/posterboard-error.txt").read_text()


def test_a_new_trust_root_leaves_the_cards_update_address(provision, card, tmp_path):
    config = card / "etc/posterboard/board.toml"
    config.write_text(config.read_text() + '[updates]\nurl = "http://127.0.0.1:1/repo"\n')
    assert "no [updates] url" in posterboard(*provision()).stderr
    shutil.copy(tmp_path / "out/posterboard-hall-b-1.toml", card / "boot")
    output("fleet", "adopt", "--root", card)
    updates = tomllib.loads(config.read_text())["updates"]
    assert updates == {"url": "http://127.0.0.1:1/repo", "root": "root.json"}
