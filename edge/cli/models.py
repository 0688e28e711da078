"""The commands that look after models."""

from typing import Annotated, Literal

from typer import Argument, Option

from edge.errors import InputError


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
