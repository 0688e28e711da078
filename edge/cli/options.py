"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RecordingPath = Annotated[
    Path, Argument(metavar="RECORDING", help="A recording folder, or an audio file with --config.")
]
ConfigPath = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="A board.toml; it overrides the recording's own."),
]
ModelPath = Annotated[
    Path | None, Option(metavar="DIR", help="A model bundle to use instead of the shipped one.")
]
Fast = Annotated[bool, Option("--fast", help="Do not wait for real time.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
