"""The commands that a box runs with its devices."""

import logging
import signal
import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli.options import Fast, ModelPath
from edge.errors import InputError, needing

log = logging.getLogger(__name__)

LONGEST_RECORDING_SECONDS = 12 * 3600

BoardPath = Annotated[Path, Option("--config", metavar="FILE", help="The board.toml.")]
ReplayPath = Annotated[
    Path | None, Option(metavar="RECORDING", help="Play this instead of listening, to its end.")
]


def run(
    config: BoardPath, replay: ReplayPath = None, fast: Fast = False, model: ModelPath = None
) -> None:
    """Listen and watch, and publish who speaks over MQTT."""
    stop = _stop_on_signals()

    from edge.appliance.service import serve
    from edge.appliance.sources import listening, replaying
    from edge.formats.board import read_config
    from edge.recording import open_recording
    from edge.updates.bundle import load_bundle

    if fast and not replay:
        raise InputError("--fast only applies to a recording; add --replay, or leave it out")
    settings, bundle = read_config(config), load_bundle(model)
    if settings.updates.url:
        log.warning("this version does not update its model, so [updates] has no effect")
    recording = open_recording(replay, settings, own_layout_wins=True) if replay else None
    with replaying(recording, fast) if recording else listening(settings) as source:
        serve(recording.config if recording else settings, bundle, source, stop)


def record(
    folder: Annotated[Path, Argument(help="A new folder for the recording.")],
    config: BoardPath,
    seconds: Annotated[
        float,
        Option("--seconds", "--duration", min=1, max=LONGEST_RECORDING_SECONDS, help="How long."),
    ],
    model: ModelPath = None,
) -> None:
    """Run the box for a set time, and save its sound and pictures."""
    stop = _stop_on_signals()

    from edge.appliance.recorder import Films, Recorder
    from edge.appliance.service import serve
    from edge.appliance.sources import listening
    from edge.formats.board import read_config
    from edge.formats.text import require_empty_folder
    from edge.updates.bundle import load_bundle

    require_empty_folder(folder)
    settings, bundle, films = read_config(config), load_bundle(model), Films(folder)
    with listening(settings, tap=films) as source:
        serve(settings, bundle, Recorder(source, settings, folder, seconds, films, stop), stop)
    print(folder)


def calibrate(
    config: BoardPath,
    replay: ReplayPath = None,
    height: Annotated[
        float, Option(metavar="METRES", help="How tall the talker is, in their shoes.")
    ] = 1.72,
    camera: Annotated[
        int, Option(min=1, max=2, help="Calibrate the first camera before the second.")
    ] = 1,
    seconds: Annotated[float, Option(min=5, max=3600, help="How long to listen at most.")] = 180,
    dry_run: Annotated[bool, Option("--dry-run", help="Leave board.toml as it is.")] = False,
) -> None:
    """Find how the camera and array are mounted, as one person talks."""
    stop = _stop_on_signals()

    from edge.formats.board import change_config, read_config

    with needing("camera"):
        from edge.calibration.procedure import calibrate

    if not 0.8 <= height <= 2.5:
        raise InputError(
            f"--height is {height:g}; give the talker's height in metres, such as 1.72"
        )
    settings = read_config(config)
    found, findings = calibrate(settings, replay, camera - 1, height, seconds, stop)
    print(*findings, sep="\n")
    if not dry_run:
        array = found.array_keys(settings.array) if camera == 1 else {}
        change_config(config, array, camera - 1, found.camera_keys())
        print(f"This is now in {config}.")


def _stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop
