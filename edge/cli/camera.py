"""The command that looks at pictures."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli.options import ConfigPath
from edge.errors import InputError, needing


def heads(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="VIDEO_OR_IMAGES...",
            help="Stills, a video or RealSense file for each camera, or a recording folder.",
        ),
    ],
    config: ConfigPath = None,
    fov: Annotated[
        float | None, Option(min=5, max=150, help="Degrees from side to side of the picture.")
    ] = None,
) -> None:
    """Print where heads are and what they face, as heads.csv."""
    from itertools import chain

    from edge.config import Camera, Config
    from edge.formats.board import read_config
    from edge.formats.heads import HeadsWriter
    from edge.recording import open_recording, pair_cameras
    from edge.vision.cameras.job import is_device, kind_of

    with needing("camera"):
        from edge.vision.cameras.watch import still_heads, video_heads

    settings = read_config(config) if config else Config()
    # A file may be called "realsense", but this command opens no device.
    files = [str(path.absolute()) for path in paths]
    lens = {"fov": fov} if fov else {}
    if all(kind_of(file) == "stills" for file in files):
        camera = (*settings.camera, Camera())[0].model_copy(update=lens)
        found = iter([still_heads(files, camera)])
    else:
        if len(paths) == 1 and paths[0].is_dir():
            cameras = open_recording(paths[0], settings).cameras()
        elif any(kind_of(file) == "stills" or is_device(file) for file in files):
            raise InputError("give either still images or video files, and no device")
        else:
            paired = pair_cameras(settings.camera, paths)
            cameras = [camera for camera in paired if camera.source in files]
            if len(cameras) < len(files):
                raise InputError("videos are watched together, so each needs its own [[camera]]")
        if not cameras:
            raise InputError(f"{paths[0]} has no video or RealSense recording")
        found = video_heads([camera.model_copy(update=lens) for camera in cameras])
    first = next(found, [])
    HeadsWriter(sys.stdout).write(chain(first, chain.from_iterable(found)))
