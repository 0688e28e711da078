"""The commands that look after models."""

import json
import logging
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from edge.cli.options import SYSTEM_CONFIG, box_settings
from edge.errors import InputError

if TYPE_CHECKING:
    from edge.config import Config

log = logging.getLogger(__name__)

BoardPath = Annotated[Path, Option("--config", metavar="FILE", help="The box's board.toml.")]


def fetch(
    which: Annotated[
        Literal["all", "face", "voice"], Argument(help="For cameras, or for one channel.")
    ] = "all",
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A folder on a web server to fetch them from.")
    ] = None,
) -> None:
    """Download other people's models, and check their hashes."""
    from edge.updates.downloads import FACE, VOICE

    problems = []
    for download in (each for each in (VOICE, FACE) if which in ("all", each.kind)):
        try:
            print(*download.fetch(mirror), sep="\n")
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("; also ".join(problems))


def pack(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that train has written.")],
    version: Annotated[int, Option(min=1, max=2**53, help="Higher than any that boxes have.")],
    out: Annotated[Path, Option(metavar="BUNDLE", help="The file to write.")],
) -> None:
    """Make one file of a bundle, and try it as a box would."""
    from edge.formats.text import make_folder, refuse_overwriting, write_whole
    from edge.updates.bundle import pack_bundle, read_bundle_manifest, shipped_bundle
    from edge.updates.packing import NAMES
    from edge.updates.trial import try_bundle

    refuse_overwriting([out], [folder, *(folder / name for name in NAMES)])
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a file; name one, such as {out / f'{version}.bundle'}")
    with tempfile.NamedTemporaryFile() as draft:
        try_bundle(folder)
        Path(draft.name).write_bytes(data := pack_bundle(folder, version))
        read_bundle_manifest(Path(draft.name))
    make_folder(out.parent)
    write_whole(out, data)
    if version <= (shipped := read_bundle_manifest(shipped_bundle()).version):
        log.warning("boxes come with version %d, and take only a higher one", shipped)
    print(out)


def update(config: BoardPath = SYSTEM_CONFIG) -> None:
    """Check for a new model now, and install it. A running box takes it up at once."""
    from edge.appliance.updater import update_job
    from edge.updates.install import update

    outcome = update(update_job(settings := _as_owner(config)))
    if outcome.error:
        raise InputError(f"the update is {outcome.result}: {outcome.error}")
    _print_state(settings)


def status(config: BoardPath = SYSTEM_CONFIG) -> None:
    """Print the active model's version and the last update's result, as JSON."""
    _print_state(box_settings(config))


def rollback(config: BoardPath = SYSTEM_CONFIG) -> None:
    """Go back to the model before, and never take this version again."""
    from edge.appliance.models import Models

    Models(settings := _as_owner(config)).roll_back()
    _print_state(settings)


def _as_owner(path: Path) -> "Config":
    """The settings. Root becomes the service's user, who could not change what root wrote."""
    from edge.appliance.identity import state_dir

    config = box_settings(path)
    if os.geteuid() == 0 and (folder := state_dir(config.board)).exists() and folder.stat().st_uid:
        os.setgroups([])
        os.setgid(folder.stat().st_gid)
        os.setuid(folder.stat().st_uid)
    return config


def _print_state(config: "Config") -> None:
    from edge.appliance.models import Models

    print(json.dumps(state := Models(config).state()))
    if state["warning"]:
        log.warning("%s", state["warning"])
