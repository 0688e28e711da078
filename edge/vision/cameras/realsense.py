"""RealSense depth cameras and their recordings."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge.errors import InputError, needing
from edge.units import Floats
from edge.vision.cameras.job import check_file
from edge.vision.cameras.pace import Pace, taken_at
from edge.vision.faces.frame import Depth, Frame, Lens, Picture

with needing("realsense"):
    import pyrealsense2 as rs

# Colour's width, height and rate, then depth's, from best to worst. Zero stands for any.
MODES = (
    ((1280, 720, 15), (848, 480, 15)),
    ((1280, 720, 30), (848, 480, 30)),
    ((640, 480, 15), (640, 480, 15)),
    ((0, 0, 0), (0, 0, 0)),
    ((0, 0, 0), None),
)
# USB 2 offers 720p, but cannot carry it beside depth.
USB2_MODES = MODES[2:]
WAIT_MILLISECONDS, PLAYBACK_WAIT_MILLISECONDS = 5_000, 200
TO_BGR = {
    rs.format.bgr8: None,
    rs.format.rgb8: cv2.COLOR_RGB2BGR,
    rs.format.rgba8: cv2.COLOR_RGBA2BGR,
    rs.format.bgra8: cv2.COLOR_BGRA2BGR,
    rs.format.yuyv: cv2.COLOR_YUV2BGR_YUYV,
}
LEAST_DEPTH_SHARE = 0.01
NO_DEPTH = "there is no depth, so distance comes from face size; clean and uncover the whole front"
USB2 = "the camera is on USB 2, so it sees less; use a USB 3 port and cable"


def live_frames(serial: str, context: Any = None) -> Iterator[Frame]:
    """From the camera with this serial number, or with "" the first."""
    context = context or rs.context()
    try:
        # Starting with no camera blocks for 15 s, so look first.
        devices = {d.get_info(rs.camera_info.serial_number): d for d in context.devices}
        if (serial := serial or min(devices, default="")) not in devices:
            others = f" but {', '.join(devices)}" if devices else ""
            raise InputError(
                f"no RealSense is connected{others}; plug it in, and install its udev rules"
            )
        usb = rs.camera_info.usb_type_descriptor
        slow = devices[serial].supports(usb) and devices[serial].get_info(usb).startswith("2")
        pipeline, pace = rs.pipeline(context), Pace()
        configs = [_config(serial, *mode) for mode in (USB2_MODES if slow else MODES)]
        config = next((each for each in configs if each.can_resolve(pipeline)), configs[-1])
        optics = _Optics(pipeline.start(config), (USB2,) * slow)
        while True:
            frames = pipeline.wait_for_frames(WAIT_MILLISECONDS)
            if colour := frames.get_color_frame():
                # The library keeps the camera's clock in step with the wall clock, if it can.
                moment = taken_at(time.time() - colour.timestamp / 1000)
                if pace.wants(moment):
                    yield optics.frame(moment, colour, frames.get_depth_frame())
    except RuntimeError as error:
        raise InputError(
            f"the RealSense failed ({error}); check its cable and udev rules"
        ) from None


def recorded_frames(path: Path, after: float) -> Iterator[Frame]:
    check_file(path)
    pipeline, config, pace, first = rs.pipeline(), rs.config(), Pace(after), None
    try:
        config.enable_device_from_file(str(path), repeat_playback=False)
        profile = config.resolve(pipeline)
        optics = _Optics(profile)
        # In real time, frames are dropped whenever we are slower than the camera was.
        profile.get_device().as_playback().set_real_time(False)
        # Each stream's new frame comes with the other's last, so a colour frame can come twice.
        for stamp, pairs in groupby(_play(pipeline, config), lambda pair: pair[0].timestamp):
            colour, depth = min(pairs, key=lambda p: abs(p[1].timestamp - stamp) if p[1] else 1e9)
            first = stamp if first is None else first
            if pace.wants(moment := (stamp - first) / 1000):
                yield optics.frame(moment, colour, depth)
    except RuntimeError:
        raise InputError(
            f"{path} is not a RealSense recording, or is damaged; copy it again, and keep its "
            "ending in small letters"
        ) from None
    if first is None:
        raise InputError(f"{path} holds no frames; record it again")


def _play(pipeline: Any, config: Any) -> Iterator[tuple[Any, Any]]:
    playback = pipeline.start(config).get_device().as_playback()
    while True:
        stopped = playback.current_status() == rs.playback_status.stopped
        arrived, frames = pipeline.try_wait_for_frames(PLAYBACK_WAIT_MILLISECONDS)
        if arrived and (colour := frames.get_color_frame()):
            yield colour, frames.get_depth_frame()
        elif stopped and not arrived:
            return


def _config(serial: str, colour: tuple[int, ...], depth: tuple[int, ...] | None) -> Any:
    config = rs.config()
    config.enable_device(serial)
    config.enable_stream(rs.stream.color, *colour[:2], rs.format.rgb8, colour[2])
    if depth:
        config.enable_stream(rs.stream.depth, *depth[:2], rs.format.z16, depth[2])
    return config


class _Optics:
    """Read once, since a recording forgets its sensors as soon as its last frame is out."""

    def __init__(self, profile: Any, faults: tuple[str, ...] = ()) -> None:
        streams = {stream.stream_type(): stream for stream in profile.get_streams()}
        colour, depth = streams.get(rs.stream.color), streams.get(rs.stream.depth)
        if colour is None or colour.format() not in TO_BGR:
            raise InputError("there are no colour pictures; record RGB8 colour as well as depth")
        self._faults, self._to_bgr, self._lens = faults, TO_BGR[colour.format()], _lens(colour)
        self._depth_lens = _lens(depth or colour)
        self._pose: tuple[Floats, Floats] = np.eye(3), np.zeros(3)
        if depth:
            # Depth that was aligned to the colour before it was saved comes with no pose.
            with suppress(RuntimeError):
                pose = colour.get_extrinsics_to(depth)
                self._pose = np.reshape(pose.rotation, (3, 3), "F"), np.array(pose.translation)

    def frame(self, moment: float, colour: Any, depth: Any) -> Frame:
        picture: Picture = np.asarray(colour.get_data()).view(np.uint8)
        picture = picture.reshape(colour.height, colour.width, -1)
        if self._to_bgr is not None:
            picture = cv2.cvtColor(picture, self._to_bgr)
        ranges = np.asarray(depth.get_data()) if depth else np.zeros((1, 1))
        if (ranges[::8, ::8] > 0).mean() < LEAST_DEPTH_SHARE:
            return Frame(moment, picture, self._lens, None, (*self._faults, NO_DEPTH))
        found = Depth(ranges, depth.get_units(), self._depth_lens, *self._pose)
        return Frame(moment, picture, self._lens, found, self._faults)


def _lens(stream: Any) -> Lens:
    own = stream.as_video_stream_profile().intrinsics
    return Lens(np.array([[own.fx, 0, own.ppx], [0, own.fy, own.ppy], [0, 0, 1]]), (*own.coeffs,))
