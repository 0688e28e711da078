"""Webcams and video files, through OpenCV."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from edge.errors import InputError
from edge.vision.cameras.job import check_file
from edge.vision.cameras.pace import Pace, taken_at
from edge.vision.faces.frame import Frame, Lens, Picture, Shot, within_size

WEBCAM_MODE = {
    # Uncompressed 720p does not fit through USB 2.
    cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
    cv2.CAP_PROP_FRAME_WIDTH: 1280,
    cv2.CAP_PROP_FRAME_HEIGHT: 720,
    cv2.CAP_PROP_FPS: 10,
}
STALE_SECONDS, QUEUED_FRAMES = 0.25, 4
# A decoder finds its feet again after a damaged stretch. So many failures in a row are the end.
MAX_FAILURES = 300
# A header's length is often an estimate, and covers the sound track too.
MISSING_SECONDS, MISSING_SHARE = 1.0, 0.03


def webcam_shots(device: str, fov: float | None) -> Iterator[Shot]:
    if not Path(device).exists():
        raise InputError(f"there is no camera at {device}; plug it in, or see ls /dev/v4l/by-id")
    if not os.access(device, os.R_OK | os.W_OK):
        raise InputError(f"this user may not use {device}; add it to the video group")
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    for setting, value in WEBCAM_MODE.items():
        capture.set(setting, value)
    if not capture.grab():
        raise InputError(
            f"{device} gives no picture; it is in use, or is not a camera's first node"
        )
    pace, skipped = Pace(), 0
    while capture.grab():
        # V4L2 stamps a frame with the monotonic clock, however long it then waits in the queue.
        moment = taken_at(time.monotonic() - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        # A full queue keeps its oldest frames, so a slow box would fall further behind.
        skipped = skipped + 1 if time.monotonic() - moment > STALE_SECONDS else 0
        if 0 < skipped <= QUEUED_FRAMES:
            continue
        if pace.wants(moment):
            yield Shot(moment, partial(_decoded, capture, moment, fov))
    raise InputError(f"{device} stopped; check its cable")


def video_shots(path: Path, fov: float | None, after: float) -> Iterator[Shot]:
    check_file(path)
    # FFmpeg would take a relative name with a colon for an address.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    rate, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    pace, read, failures, moment = Pace(after), 0, 0, 0.0
    while failures < MAX_FAILURES:
        if not capture.grab():
            failures += 1
            continue
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        # A bare stream has no timestamps.
        moment, read, failures = stamp or read / max(rate, 1), read + 1, 0
        if pace.wants(moment):
            yield Shot(moment, partial(_decoded, capture, moment, fov))
    if not read:
        raise InputError(f"{path} is not a video, or is damaged; give an MP4, MKV or AVI file")
    length = count / rate if rate > 0 else 0
    if read < count and length - moment > max(MISSING_SECONDS, MISSING_SHARE * length) + 1 / rate:
        raise InputError(f"{path} breaks off at {moment:.1f} of {length:.1f} s; copy it again")


def _decoded(capture: cv2.VideoCapture, moment: float, fov: float | None) -> Frame | None:
    """None for a damaged frame, which a busy USB bus causes now and then."""
    try:
        picture: Picture | None = capture.retrieve()[1]
    except cv2.error:
        return None
    if picture is None:
        return None
    picture = within_size(picture)
    return Frame(moment, picture, Lens.of(picture, fov))
