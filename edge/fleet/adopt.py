"""`fleet adopt`: a box takes its settings from the file on its boot partition."""

import logging
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from edge.appliance.startable import check_startable
from edge.errors import InputError
from edge.fleet.box_file import PATTERN, Wifi, read_box_file
from edge.formats.board import as_config, read_toml
from edge.formats.text import make_folder, reading, replacing, sync_folder

log = logging.getLogger(__name__)

BOOT_FOLDERS = ("boot/firmware", "boot/efi", "boot", "efi")
CONFIG = "etc/posterboard/board.toml"
WIFI = "etc/NetworkManager/system-connections/posterboard.nmconnection"
ERROR_NAME = "posterboard-error.txt"
# These describe the venue. The other sections may hold what only this box has, so they merge.
REPLACED_SECTIONS = ("mqtt", "privacy")
HELPER_SECONDS = 20


def adopt(root: Path) -> Path:
    """Returns the file that was taken up. It is removed, since anyone can read that partition."""
    found = [path for folder in BOOT_FOLDERS for path in sorted((root / folder).glob(PATTERN))]
    if not found:
        places = ", ".join(str(root / folder) for folder in BOOT_FOLDERS)
        raise InputError(f"there is no {PATTERN} in {places}; copy this box's file there")
    path, note = found[0], found[0].with_name(ERROR_NAME)
    try:
        if len(found) > 1:
            raise InputError(f"there are {len(found)} files like {path}; leave only this box's own")
        _apply(path, root)
    except (InputError, OSError) as error:
        # With no screen, this is where the operator will look.
        with suppress(OSError):
            note.write_text(f"{error}\n")
        raise
    note.unlink(missing_ok=True)
    path.unlink()
    sync_folder(path.parent)
    return path


def _apply(path: Path, root: Path) -> None:
    given, config = read_box_file(path), root / CONFIG
    as_config(given.settings, path)
    current, broken = _current(config)
    document = _merged(current, given.settings)
    if (merged := as_config(document.unwrap(), config)).array is None:
        lack = f"the card's own settings are wrong ({broken}), so no" if broken else "no"
        raise InputError(
            f"{lack} array is described; provision again, with a preset column or --config"
        )
    check_startable(merged)
    make_folder(config.parent)
    for name, text in given.files.items():
        with replacing(config.with_name(name), 0o640) as file:
            file.write(text)
    with replacing(config, 0o664) as file:
        tomlkit.dump(document, file)
    if given.wifi:
        make_folder((root / WIFI).parent)
        with replacing(root / WIFI, 0o600) as file:
            file.write(_keyfile(given.wifi))
        # Raspberry Pi OS keeps the radio off until it knows the country.
        if given.wifi.country and root == Path("/") and shutil.which("raspi-config"):
            with suppress(subprocess.TimeoutExpired):
                call = ["raspi-config", "nonint", "do_wifi_country", given.wifi.country]
                subprocess.run(call, check=False, timeout=HELPER_SECONDS)


def _current(config: Path) -> tuple[tomlkit.TOMLDocument, str | None]:
    """Empty, and why, if it is broken. With no keyboard, a new file is the only way to mend it."""
    if not config.exists():
        return tomlkit.document(), None
    try:
        as_config(read_toml(config), config)
    except InputError as error:
        (kept := config.with_suffix(".toml.broken")).unlink(missing_ok=True)
        os.link(config, kept, follow_symlinks=False)
        log.warning("%s; it is kept as %s", error, kept)
        return tomlkit.document(), str(error)
    with reading(config) as file:
        return tomlkit.load(file), None


def _merged(document: Any, settings: dict[str, Any]) -> Any:
    for name, keys in settings.items():
        old = document.get(name)
        if name == "camera":
            was: list[dict[str, Any]] = [*(old.unwrap() if old else ()), {}, {}]
            document[name] = [before | new for before, new in zip(was, keys, strict=False)]
        elif old is None or name in REPLACED_SECTIONS or _is_other_array(old, keys):
            document[name] = keys
        else:
            old.update(keys)
    return document


def _is_other_array(old: Any, new: dict[str, Any]) -> bool:
    return bool({"preset", "mics"} & new.keys()) and old.get("preset") != new.get("preset")


def _keyfile(wifi: Wifi) -> str:
    """For NetworkManager. It never gives up, and the radio never dozes."""
    ssid = "".join(f"{byte};" for byte in wifi.ssid.encode())
    lines = [
        "[connection]\nid=posterboard\ntype=wifi\nautoconnect-retries=0\nauth-retries=0\n",
        f"[wifi]\nssid={ssid}\npowersave=2\n",
    ]
    if wifi.password:
        escaped = wifi.password.replace("\\", "\\\\").replace(" ", "\\s")
        lines.append(f"[wifi-security]\nkey-mgmt=wpa-psk\npsk={escaped}\n")
    return "\n".join(lines)
