"""What can be checked of systemd/ without installing it. `make test-install` does the rest."""

import os
import re
import subprocess
from pathlib import Path

from edge.audio.presets import PRESETS
from tests.support.command import COMMAND, program

FOLDER = Path(__file__).resolve().parents[1] / "systemd"


def test_the_units_are_valid_and_the_service_is_hardened(tmp_path):
    for unit in FOLDER.glob("*.service"):
        text = unit.read_text().replace("/opt/posterboard/current/bin/posterboard", COMMAND)
        (tmp_path / unit.name).write_text(text)
    analyze, environment = program("systemd-analyze"), os.environ | {"LC_ALL": "C"}
    verify = [analyze, "verify", "--man=no", *tmp_path.iterdir()]
    verified = subprocess.run(verify, capture_output=True, text=True, env=environment, check=True)
    assert "posterboard" not in verified.stderr
    security = [analyze, "security", "--offline=true", FOLDER / "posterboard.service"]
    verdict = subprocess.check_output(security, text=True, env=environment).splitlines()[-1]
    assert float(re.search(r"\d+\.\d", verdict)[0]) <= 3.0


def test_udev_gives_the_service_every_usb_preset():
    rules = (FOLDER / "60-posterboard.rules").read_text()
    found = re.findall(r'idVendor}=="(\w+)", ATTR{idProduct}=="([\w|]+)", GROUP="audio"', rules)
    covered = {
        f"{vendor}:{product}" for vendor, products in found for product in products.split("|")
    }
    assert covered == {preset.usb_id for preset in PRESETS.values()} - {None}
