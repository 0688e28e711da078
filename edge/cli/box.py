"""The command that a box runs."""

import logging
import signal
import threading
from pathlib import Path
from typing import Annotated

from typer import Option

from edge.cli.options import Fast, ModelPath
from edge.errors import InputError

log = logging.getLogger(__name__)


def run(
    config: Annotated[Path, Option(metavar="FILE", help="The board.toml.")],
    replay: Annotated[
        Path | None,
        Option(metavar="RECORDING", help="Play this instead of listening, and exit at its end."),
    ] = None,
    fast: Fast = False,
    model: ModelPath = None,
) -> None:
    """Listen, and publish who speaks over MQTT."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())

    from edge.appliance.service import serve
    from edge.appliance.sources import Microphones, replaying
    from edge.formats.board import read_config
    from edge.recording import open_recording
    from edge.updates.bundle import load_bundle

    if fast and not replay:
        raise InputError("--fast only applies to a recording; add --replay, or leave it out")
    settings, bundle = read_config(config), load_bundle(model)
    if settings.updates.url:
        log.warning("this version does not update its model, so [updates] has no effect")
    if replay:
        recording = open_recording(replay, settings, own_layout_wins=True)
        with replaying(recording, fast) as source:
            serve(recording.config, bundle, source, stop)
    else:
        microphones = Microphones(settings)
        if settings.camera:
            log.warning("this version reads no camera, so people are told apart by sound alone")
        serve(settings, bundle, microphones, stop)
