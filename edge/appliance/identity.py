"""Defaults for [board] that come from the machine."""

import hashlib
import os
import uuid
from pathlib import Path

from edge.config import Board


def board_id(board: Board, root: Path = Path("/")) -> str:
    """The configured id, or one from the hardware, so that cloned SD cards differ."""
    if board.id:
        return board.id
    serial = root / "proc/device-tree/serial-number"
    # Only real network adapters have a device; the addresses of bridges and tunnels change.
    adapters = sorted(link.with_name("address") for link in root.glob("sys/class/net/*/device"))
    source = next((path for path in (serial, *adapters) if path.exists()), None)
    mark = source.read_bytes() if source else uuid.getnode().to_bytes(6)
    return f"board-{hashlib.sha256(mark).hexdigest()[:8]}"


def state_dir(board: Board) -> Path:
    if board.state_dir:
        return board.state_dir
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    if os.geteuid() == 0:
        return Path("/var/lib/posterboard")
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "posterboard"
