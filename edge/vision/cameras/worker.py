"""A camera's own process: a `Job` on standard input, and a line of JSON out for each frame.

A line is a `Report`. The last is null at a file's end, or else a string that says what went wrong.
"""

import base64
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from edge.errors import InputError, needing
from edge.resources import give_way, keep_heap
from edge.vision.cameras.job import Job, check_file
from edge.vision.cameras.sandbox import deny_network
from edge.vision.face_models import find_face_models
from edge.vision.sightings import Report

if TYPE_CHECKING:
    from edge.vision.faces.frame import Frame, Shot
    from edge.vision.faces.landmarker import Landmarker

# Sound cannot wait, and pictures can.
NICENESS = 5
JPEG_QUALITY = 85
LIBRARIES = "libgl1 libegl1 libgles2 libglib2.0-0 libusb-1.0-0"


def main() -> None:
    # The libraries print a great deal, so the reports get a channel of their own.
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    job = Job(*json.load(sys.stdin))
    give_way(NICENESS)
    keep_heap()
    try:
        deny_network()
        with needing("camera"):
            import cv2

            cv2.setNumThreads(1)
            for report in _stills(job) if job.kind == "stills" else _stream(job):
                print(json.dumps(report), file=channel)
        problem = None
    except InputError as error:
        problem = str(error)
    except (ImportError, OSError) as error:
        problem = f"the camera cannot run ({error}); it needs the packages {LIBRARIES}"
    except Exception as error:  # noqa: BLE001 (the box reports it, and starts a device again)
        problem = f"the camera's process failed: {error!r}"
    with suppress(BrokenPipeError):
        print(json.dumps(problem), file=channel)
    # A camera library's threads can hang on the way out, and there is nothing left to save.
    os._exit(0)


def _stills(job: Job) -> Iterator[Report]:
    for source in job.sources:
        check_file(Path(source))
    with closing(_landmarker()) as landmarker:
        from edge.vision.faces.pose import PoseModel
        from edge.vision.faces.stills import read_still, see_still

        pose = PoseModel()
        for index, source in enumerate(job.sources):
            if index > job.after:
                report = see_still(landmarker, pose, read_still(Path(source)), job.fov)
                yield report._replace(time=index)


def _stream(job: Job) -> Iterator[Report]:
    # A missing camera is tried again and again, so it is found out before MediaPipe is loaded.
    shots = _shots(job)
    if (first := next(shots, None)) is None:
        return
    with closing(_landmarker()) as landmarker:
        from edge.vision.faces.follower import Follower
        from edge.vision.faces.pose import PoseModel

        follower, report = Follower(landmarker, PoseModel()), None
        for shot in chain([first], shots):
            if report and not (job.pictures or follower.needs(shot.time)):
                yield report._replace(time=shot.time)
            elif frame := shot.decode():
                report = _completed(follower.see(frame), frame, job)
                yield report


def _completed(report: Report, frame: "Frame", job: Job) -> Report:
    import cv2

    if job.pictures:
        jpeg = cv2.imencode(".jpg", frame.colour, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        report = report._replace(jpeg=base64.b64encode(jpeg[1].tobytes()).decode())
    height, width = frame.colour.shape[:2]
    across, up = (2 * math.atan(n / 2 / frame.lens.focal) for n in (width, height))
    return report._replace(view=(math.degrees(across), math.degrees(up)))


def _shots(job: Job) -> "Iterator[Shot]":
    (source,) = job.sources
    if job.kind in ("webcam", "video"):
        from edge.vision.cameras.video import video_shots, webcam_shots

        if job.kind == "webcam":
            return webcam_shots(source, job.fov)
        return video_shots(Path(source), job.fov, job.after)
    from edge.vision.cameras.realsense import live_frames, recorded_frames
    from edge.vision.faces.frame import Shot

    if job.kind == "realsense":
        return map(Shot.of, live_frames(source.partition(":")[2].strip()))
    return map(Shot.of, recorded_frames(Path(source), job.after))


def _landmarker() -> "Landmarker":
    models = find_face_models()
    # MediaPipe would load PortAudio, which probes the microphones that the box is reading. It also
    # spends most of its start-up on Matplotlib, for drawings that are never made.
    for unwanted in ("sounddevice", "matplotlib", "matplotlib.pyplot"):
        sys.modules[unwanted] = ModuleType(unwanted)
    from edge.vision.faces.landmarker import Landmarker

    return Landmarker(models)


if __name__ == "__main__":
    main()
