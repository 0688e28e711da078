"""Writes a camera's frames as a video that plays in step with the sound."""

import base64
from pathlib import Path

import cv2
import numpy as np

from edge.errors import InputError
from edge.vision.sightings import FRAMES_PER_SECOND, Report

# A short gap repeats the frame before it. The rest of a longer one is black.
REPEATED_FRAMES = 5
# After an outage it catches up a little with each frame, since the sound waits meanwhile.
FRAMES_AT_ONCE = 30


class Film:
    """Motion JPEG in Matroska: the frames need no second coding, and a cut-off file still plays."""

    def __init__(self, path: Path, first: Report) -> None:
        self.fov = first.view[0]
        self._path = path
        picture = cv2.imdecode(_packet(first), cv2.IMREAD_COLOR)
        assert picture is not None
        self._black = self._last = cv2.imencode(".jpg", picture * 0)[1].reshape(1, -1)
        self._writer = cv2.VideoWriter(
            str(path.absolute()),
            cv2.CAP_FFMPEG,
            cv2.VideoWriter.fourcc(*"MJPG"),
            FRAMES_PER_SECOND,
            picture.shape[1::-1],
            [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1],
        )
        self._frames = 0

    def add(self, report: Report) -> None:
        gap = round(report.time * FRAMES_PER_SECOND) - self._frames
        filling = [
            self._last if n < REPEATED_FRAMES else self._black
            for n in range(min(gap, FRAMES_AT_ONCE))
        ]
        self._last = _packet(report) if gap <= FRAMES_AT_ONCE else self._black
        for packet in [*filling, self._last] * (gap >= 0):
            if not self._writer.write(packet):
                raise InputError(f"cannot write {self._path}; is the disk full?")
            self._frames += 1

    def close(self) -> None:
        self._writer.release()


def _packet(report: Report) -> np.ndarray:
    return np.frombuffer(base64.b64decode(report.jpeg), np.uint8)[None]
