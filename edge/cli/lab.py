"""The commands that render and train. They need the lab or demo extra."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli.options import Fast, Seed
from edge.errors import needing


def demo(
    no_dashboard: Annotated[
        bool,
        Option("--no-dashboard", help="Print the segments and exit, which is all it does yet."),
    ] = False,
    fast: Fast = False,
    seed: Seed = 0,
) -> None:
    """Play a generated conversation through an embedded broker."""
    with needing("demo"):
        from edge.lab.demo import run_demo

    run_demo(fast, seed)


def simulate(
    out: Annotated[Path, Argument(help="A new folder; it gets train/ and dev/.")],
    voices: Annotated[Path, Option(metavar="DIR", help="A subfolder of speech for each voice.")],
    rttm: Annotated[Path, Option(metavar="DIR", help="A MEETING.rttm for each meeting.")],
    gaze: Annotated[Path, Option(metavar="FILE", help="CSV of meeting,speaker,start,end,target.")],
    scenes: Annotated[int, Option(min=2, max=100_000, help="A third go to dev/.")] = 180,
    seconds: Annotated[float, Option(min=5, max=600, help="The length of each scene.")] = 60,
    seed: Seed = 0,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Meetings to leave out, besides the benchmark's IS1008*."),
    ] = None,
) -> None:
    """Render labelled recordings from voices, turns and gaze."""
    with needing("lab"):
        from edge.lab.simulate import simulate

    folders = simulate(
        out, voices, rttm, gaze, scenes=scenes, seconds=seconds, seed=seed, exclude=exclude or ()
    )
    print(*folders, sep="\n")


def train(
    recordings: Annotated[list[Path], Argument(help="Labelled recordings, or folders of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the bundle.")],
    version: Annotated[int, Option(min=1, help="The number that segments will carry.")] = 1,
    seed: Seed = 0,
    credit: Annotated[str, Option(help="Where the data came from, for the manifest.")] = "",
) -> None:
    """Train the fusion model and the role prior, as ONNX."""
    with needing("lab"):
        from edge.lab.train import train

    manifest = train(recordings, out, version=version, seed=seed, credit=credit)
    print(manifest.model_dump_json(indent=1, include={"version", "decoder", "training"}))
