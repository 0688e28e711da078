"""`fleet provision`: from a table of boards to each box's file and the broker's."""

import json
import logging
import re
import secrets
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from edge.appliance.startable import check_button
from edge.config import Config
from edge.errors import InputError
from edge.fleet.box_file import (
    FILE_NAMES,
    PATTERN,
    BoxFile,
    FileName,
    Wifi,
    first_problem,
    read_box_file,
)
from edge.fleet.logins import OPERATOR, mosquitto_files
from edge.formats.board import as_config, read_toml
from edge.formats.table import Row, read_table
from edge.formats.text import make_folder, reading, replacing

log = logging.getLogger(__name__)

OPTIONAL = ("wifi_ssid", "wifi_password", "wifi_country", "broker", "password", "preset")
MOST_BOARDS = 5000
MOST_FILE_CHARACTERS = 500_000
OPERATOR_NAME, OPERATOR_CONFIG_NAME = "operator-password", "operator.toml"
# What a spreadsheet makes of a long run of digits.
ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


def provision(table: Path, template: Path | None, root: Path | None, out: Path) -> list[Path]:
    """Nothing is written unless every row is good. Passwords that `out` already has are kept."""
    shared = read_toml(template) if template else {}
    if root:
        shared["updates"] = {**shared.get("updates", {}), "root": str(root.absolute())}
    config = as_config(shared, template or table)
    check_button(config)
    files = _shared_files(config)
    rows = list(islice(read_table(table, ["id"], OPTIONAL), MOST_BOARDS + 1))
    if not 0 < len(rows) <= MOST_BOARDS:
        raise InputError(f"{table} must have 1 to {MOST_BOARDS} boards under its header")

    boxes: dict[str, BoxFile] = {}
    for row in rows:
        board = row.name("id")
        if board in boxes or board == OPERATOR:
            raise row.error(f"the id {board} is taken, in any letter case; give each board its own")
        boxes[board] = _box_file(row, board, shared, files, out)
    _warn_of_wifi(boxes)
    if bool(config.updates.url) != bool(config.updates.root):
        lack = "--root" if config.updates.url else "[updates] url in --config"
        log.warning("there is no %s, so updates are off unless a card already has it", lack)

    operator = _read(out / OPERATOR_NAME).strip() if (out / OPERATOR_NAME).exists() else ""
    passwords = {OPERATOR: operator or _new_password()}
    passwords |= {board: box.files["mqtt-password"].rstrip("\n") for board, box in boxes.items()}
    texts = {
        _path(out, board): tomlkit.dumps(box.model_dump(exclude_none=True))
        for board, box in boxes.items()
    }
    for path in sorted(set(out.glob(PATTERN)) - texts.keys()):
        log.warning("%s is of no board in %s, so the broker will refuse its login", path, table)
    texts[out / OPERATOR_NAME] = passwords[OPERATOR] + "\n"
    texts[out / OPERATOR_CONFIG_NAME] = _operator_config(config, next(iter(boxes.values())))
    for name, text in mosquitto_files(passwords, config.mqtt).items():
        texts[out / name] = text
    make_folder(out)
    for path, text in texts.items():
        with replacing(path, 0o600) as file:
            file.write(text)
    return [*texts]


def _box_file(
    row: Row, board: str, shared: dict[str, Any], files: dict[FileName, str], out: Path
) -> BoxFile:
    cells = row.cells
    for column in ("id", "wifi_ssid", "wifi_password", "password"):
        if ROUNDED.fullmatch(cells[column]):
            raise row.error(f"{column} has been rounded; format its column as text, and retype it")
        if "\n" in cells[column]:
            raise row.error(f"{column} has a line break in it; retype it")
    if "/" in cells["broker"] or cells["broker"].count(":") == 1:
        raise row.error("broker is only a name or address; give [mqtt] port and tls in --config")
    if cells["preset"] and {"mics", "device", "channels"} & shared.get("array", {}).keys():
        raise row.error("--config describes another array than this preset; give only one of them")
    given = {
        "board": {"id": board},
        "mqtt": {"username": board, **({"host": cells["broker"]} if cells["broker"] else {})},
        "array": {"preset": cells["preset"]} if cells["preset"] else {},
    }
    settings = shared | {name: shared.get(name, {}) | keys for name, keys in given.items() if keys}
    if "host" not in settings["mqtt"]:
        raise row.error("there is no broker; give a broker column, or --config with [mqtt] host")
    as_config(settings, Path(f"{row.path} line {row.line}"))

    earlier = read_box_file(path).files if (path := _path(out, board)).exists() else {}
    password = cells["password"] or earlier.get("mqtt-password", "").rstrip("\n") or _new_password()
    files = files | {"mqtt-password": password + "\n"}
    for (section, key), name in FILE_NAMES.items():
        if name in files:
            settings[section] = settings[section] | {key: name}
    return BoxFile(format=1, settings=settings, wifi=_wifi(row), files=files)


def _operator_config(shared: Config, first: BoxFile) -> str:
    """For `fleet status`."""
    keys = shared.mqtt.model_dump(exclude_unset=True) | {"host": first.settings["mqtt"]["host"]}
    keys = {key: str(v.absolute()) if isinstance(v, Path) else v for key, v in keys.items()}
    return tomlkit.dumps({"mqtt": keys | {"username": OPERATOR, "password_file": OPERATOR_NAME}})


def _warn_of_wifi(boxes: dict[str, BoxFile]) -> None:
    """A misspelt column looks like an empty one, and a box off the network cannot say so."""
    lacks: dict[str, Callable[[Wifi | None], object]] = {
        "wifi_ssid, so they keep the network that they have": lambda wifi: not wifi,
        "wifi_password, so they expect an open network": lambda wifi: wifi and not wifi.password,
        "wifi_country, which a Raspberry Pi needs": lambda wifi: wifi and not wifi.country,
    }
    for lack, applies in lacks.items():
        if boards := [board for board, box in boxes.items() if applies(box.wifi)]:
            log.warning("%d of the boards, %s the first, have no %s", len(boards), boards[0], lack)


def _wifi(row: Row) -> Wifi | None:
    ssid, password, country = (row.cells[f"wifi_{key}"] for key in ("ssid", "password", "country"))
    if not (ssid or password):
        return None
    if country and not (len(country) == 2 and country.isalpha() and country.upper() != "UK"):
        raise row.error("wifi_country must be an ISO code of two letters, such as GB")
    try:
        return Wifi(ssid=ssid, password=password, country=country.upper())
    except ValidationError as error:
        raise row.error(f"wifi_{first_problem(error)}") from None


def _shared_files(config: Config) -> dict[FileName, str]:
    paths = {name: getattr(getattr(config, part), key) for (part, key), name in FILE_NAMES.items()}
    files: dict[FileName, str] = {
        name: _read(path) for name, path in paths.items() if path and name != "mqtt-password"
    }
    if "root.json" in files:
        try:
            is_root = json.loads(files["root.json"])["signed"]["_type"] == "root"
        except (ValueError, LookupError, TypeError, RecursionError):
            is_root = False
        if not is_root:
            raise InputError(
                f"{config.updates.root} is no trust root; give a repository's root.json"
            )
    return files


def _read(path: Path) -> str:
    with reading(path) as file:
        if len(text := file.read(MOST_FILE_CHARACTERS + 1)) > MOST_FILE_CHARACTERS:
            raise InputError(f"{path} is over 500 kB, so it is not a key or certificate")
    return text


def _path(out: Path, board: str) -> Path:
    return out / PATTERN.replace("*", f"-{board}")


def _new_password() -> str:
    return secrets.token_hex(16)
