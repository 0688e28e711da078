"""The `posterboard` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from edge.cli import box, camera, dashboard, evaluate, files, fleet, lab, models
from edge.errors import InputError, report_to_stderr
from edge.resources import keep_heap

# The matrices are small, so more threads would only spin. NumPy reads these when it loads.
THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")

app = typer.Typer(
    help="Who is speaking at a poster, from a microphone array and head poses.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    *(box.run, box.doctor, box.calibrate, box.record, lab.demo),
    *(dashboard.dashboard, dashboard.report, dashboard.schemas),
    *(files.diarize, files.locate, camera.heads, evaluate.evaluate),
    *(lab.simulate, lab.train, lab.train_roles),
):
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print("posterboard", version("posterboard"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _add_group(name: str, purpose: str, *commands: Callable[..., None]) -> None:
    group = typer.Typer(help=purpose, rich_markup_mode=None)
    for command in commands:
        group.command()(command)
    app.add_typer(group, name=name)


_add_group(
    "models",
    "Look after the models.",
    models.fetch,
    models.pack,
    models.update,
    models.status,
    models.rollback,
)
_add_group("history", "Use what the dashboard has stored.", dashboard.export, dashboard.forget)
_add_group(
    "fleet",
    "Look after many boxes.",
    *(fleet.provision, fleet.adopt, fleet.init, fleet.publish),
    *(fleet.renew, fleet.rotate, fleet.status),
)


def _tune_process() -> None:
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    keep_heap()
    # Imports make many objects and no garbage, and there is nothing to collect on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main() -> None:
    _tune_process()
    log = report_to_stderr()

    try:
        sys.exit(app(sys.argv[1:] or ["--help"], "posterboard", standalone_mode=False))
    except typer.TyperException as error:
        problem = f"{error.format_message().rstrip('.')}; see --help"
    except (InputError, OSError) as error:
        problem = str(error)
    log.error("%s", " ".join(problem.split("\n")))
    sys.exit(2)
