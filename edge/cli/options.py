"""What several commands share."""

import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.errors import InputError
from edge.methods import Prior

if TYPE_CHECKING:
    from edge.config import Config

SYSTEM_CONFIG = Path("/etc/posterboard/board.toml")

RecordingPath = Annotated[
    Path, Argument(metavar="RECORDING", help="A recording folder, or an audio file.")
]
ConfigPath = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="A board.toml; it overrides the recording's own."),
]
ModelPath = Annotated[
    Path | None, Option(metavar="BUNDLE", help="A model bundle to use, as a folder or packed.")
]
Fast = Annotated[bool, Option("--fast", help="Do not wait for real time.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
NoCamera = Annotated[bool, Option("--no-camera", help="Ignore heads.csv and videos.")]
Speakers = Annotated[
    int | None, Option(min=1, max=12, help="Name at most this many people by sound alone.")
]
RoleSetName = Annotated[
    str | None, Option("--roles", metavar="SET", help="poster, meeting, debate, or a folder.")
]
PriorName = Annotated[
    Prior | None, Option(help="The prior over turns. Default: the highest order.")
]


def box_settings(path: Path) -> "Config":
    """For the commands that use a box's state, which the settings alone do not give."""
    from edge.appliance.identity import is_service_state_hidden
    from edge.formats.board import read_config

    config = read_config(path)
    if path.resolve() == SYSTEM_CONFIG.resolve() and is_service_state_hidden(config.board):
        raise InputError(
            f"{path} is the service's, and this user cannot see its pause or its models; "
            "put sudo -u posterboard before the command"
        )
    return config


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # A handler can interrupt `stop.wait` while that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
