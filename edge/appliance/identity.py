"""Defaults for [board] that come from the machine."""

import hashlib
import os
from pathlib import Path

from edge.config import Board

SYSTEM_STATE = Path("/var/lib/posterboard")


def hardware_mark(root: Path = Path("/")) -> str:
    """The same at every boot, and different between boxes with cloned SD cards."""
    serial = root / "proc/device-tree/serial-number"
    # Only real network adapters have a device; the addresses of bridges and tunnels change.
    adapters = sorted(link.with_name("address") for link in root.glob("sys/class/net/*/device"))
    sources = (path for path in (serial, *adapters, root / "etc/machine-id") if path.exists())
    return _digest(next(filter(None, map(Path.read_bytes, sources)), os.uname().nodename.encode()))


def board_id(board: Board, root: Path = Path("/")) -> str:
    return board.id or f"board-{hardware_mark(root)}"


def client_name(board: Board) -> str:
    """It outlasts a restart, but a second box that was given the same id has another."""
    where = hardware_mark().encode() + os.fsencode(state_dir(board).resolve())
    return f"posterboard-{board_id(board)}-{_digest(where)}"


def state_dir(board: Board) -> Path:
    if board.state_dir:
        return board.state_dir
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    if os.geteuid() == 0 or (SYSTEM_STATE.exists() and SYSTEM_STATE.stat().st_uid == os.geteuid()):
        return SYSTEM_STATE
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "posterboard"


def is_service_state_hidden(board: Board) -> bool:
    is_named = board.state_dir or os.environ.get("STATE_DIRECTORY")
    return SYSTEM_STATE.exists() and not is_named and state_dir(board) != SYSTEM_STATE


def pause_marker(board: Board) -> Path:
    """Not named for the board, so that a new id does not end a pause."""
    return state_dir(board) / "paused"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
