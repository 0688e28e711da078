"""The commands that a box runs with its devices."""

import logging
import os
import sys
import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from edge.cli.options import SYSTEM_CONFIG, Fast, ModelPath, box_settings, stop_on_signals
from edge.errors import InputError, needing
from edge.limits import CALIBRATION_SECONDS, TALKER_METRES, USUAL_TALKER_METRES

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
    stop = stop_on_signals()

    from edge.appliance.notify import Notifier

    try:
        _run(config, replay, fast, model, stop)
    except (InputError, OSError) as error:
        # While systemd waits to try again, its status shows this and none of the log.
        Notifier().tell(f"STATUS={error}")
        raise


def _run(
    config: Path, replay: Path | None, fast: bool, model: Path | None, stop: threading.Event
) -> None:
    from edge.appliance.replay import replaying
    from edge.appliance.service import serve
    from edge.recording import open_recording

    if fast and not replay:
        raise InputError("--fast only applies to a recording; add --replay, or leave it out")
    settings = box_settings(config)
    if bool(settings.updates.url) != bool(settings.updates.root):
        lack = "root to trust" if settings.updates.url else "url"
        log.warning("[updates] has no %s, so updates are off", lack)
    if replay:
        recording = open_recording(replay, settings, own_layout_wins=True)
        with replaying(recording, fast) as supply:
            serve(recording.config, supply, stop, model=model)
        return

    from edge.appliance.devices import Live

    settings.require_device()
    if serve(settings, Live.patient("NOTIFY_SOCKET" in os.environ), stop, config, model):
        log.info("restarting")
        os.execv(sys.executable, sys.orig_argv)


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
    stop = stop_on_signals()

    from edge.appliance.pause import refuse_if_paused
    from edge.appliance.recorder import Recorder
    from edge.appliance.service import serve
    from edge.formats.text import require_empty_folder

    require_empty_folder(folder)
    settings = box_settings(config)
    refuse_if_paused(settings.board)
    serve(settings, Recorder(folder, seconds, stop), stop, model=model)
    print(folder)


def calibrate(
    config: BoardPath,
    replay: ReplayPath = None,
    height: Annotated[
        float, Option(metavar="METRES", help="How tall the talker is, in their shoes.")
    ] = USUAL_TALKER_METRES,
    camera: Annotated[
        int, Option(min=1, max=2, help="Calibrate the first camera before the second.")
    ] = 1,
    seconds: Annotated[
        float, Option(min=5, max=3600, help="How long to listen at most.")
    ] = CALIBRATION_SECONDS,
    dry_run: Annotated[bool, Option("--dry-run", help="Leave board.toml as it is.")] = False,
) -> None:
    """Find how the camera and array are mounted, as one person talks."""
    stop = stop_on_signals()

    with needing("camera"):
        from edge.calibration.procedure import Request, calibrate

    if not TALKER_METRES[0] <= height <= TALKER_METRES[1]:
        raise InputError(
            f"--height is {height:g}; give the talker's height in metres, such as 1.72"
        )
    box_settings(config)
    request = Request(camera - 1, height, seconds, dry_run)
    print(*calibrate(config, replay, request, stop, log.info), sep="\n")
    if not dry_run:
        print(f"This is now in {config}.")


def doctor(
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help=f"Default: {SYSTEM_CONFIG}. With neither, one is offered."),
    ] = None,
    model: ModelPath = None,
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check the devices, models, broker and machine. Exits with 1 if anything fails."""
    import json
    import tomllib

    from edge.doctor.check import as_report
    from edge.doctor.discover import offered_config
    from edge.doctor.visit import visit
    from edge.formats.board import as_config

    if config or os.path.lexists(SYSTEM_CONFIG):
        settings, offer = box_settings(config or SYSTEM_CONFIG), None
    else:
        offer = offered_config()
        settings = as_config(tomllib.loads(offer), Path("board.toml"))
    checks = [*visit(settings, model)]
    report = as_report(checks)
    if as_json:
        print(json.dumps(report | {"offered_config": offer}))
    else:
        # With the findings as comments, all that is printed can be saved as board.toml.
        margin = "# " if offer else ""
        print(*(margin + line for check in checks for line in check.lines()), sep="\n")
        if offer:
            print(f"\n# To use these settings: posterboard doctor > board.toml\n{offer}", end="")
    raise Exit(0 if report["healthy"] else 1)
