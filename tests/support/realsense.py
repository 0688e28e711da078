"""A software RealSense inside the real pyrealsense2, which records composed frames."""

import gc
import time

import numpy as np
import pyrealsense2 as rs

from tests.support.pictures import BASELINE, DEPTH_FOCAL, DEPTH_SIZE

SERIAL = "123456789012"


class SoftwareCamera:
    def __init__(self, size, focal, usb="3.2", depth=True, rate=15):
        self.device, self.rate, self._streams = rs.software_device(), rate, []
        for key, value in {
            "name": "D455",
            "serial_number": SERIAL,
            "usb_type_descriptor": usb,
        }.items():
            self.device.register_info(getattr(rs.camera_info, key), value)
        self._add(rs.stream.color, rs.format.rgb8, 3, size, focal)
        if depth:
            self._add(rs.stream.depth, rs.format.z16, 2, DEPTH_SIZE, DEPTH_FOCAL)
            self._streams[1][0].add_read_only_option(rs.option.depth_units, 0.001)
            apart = rs.extrinsics()
            apart.rotation, apart.translation = np.eye(3).ravel(), [BASELINE, 0, 0]
            self._streams[0][1].register_extrinsics_to(self._streams[1][1], apart)
        self.device.create_matcher(rs.matchers.default)

    def _add(self, kind, layout, size_of_pixel, size, focal):
        lens, stream = rs.intrinsics(), rs.video_stream()
        lens.width, lens.height = stream.width, stream.height = size
        lens.fx = lens.fy = focal
        lens.ppx, lens.ppy = (size[0] - 1) / 2, (size[1] - 1) / 2
        lens.model = rs.distortion.inverse_brown_conrady
        stream.type, stream.uid, stream.fps = kind, len(self._streams), self.rate
        stream.fmt, stream.bpp, stream.intrinsics = layout, size_of_pixel, lens
        sensor = self.device.add_sensor(kind.name)
        self._streams.append((sensor, sensor.add_video_stream(stream, True)))

    def send(self, number, milliseconds, colour, depth):
        pictures = np.ascontiguousarray(colour[..., ::-1]), depth
        for (sensor, profile), pixels in zip(self._streams, pictures, strict=False):
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = pixels, *pixels.strides[:2]
            frame.timestamp, frame.domain = milliseconds, rs.timestamp_domain.system_time
            frame.frame_number, frame.depth_units = number, 0.001
            frame.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(frame)

    def record(self, path, frames):
        recorder = rs.recorder(str(path), self.device)
        for sensor, profile in self._streams:
            sensor.open(profile)
            sensor.start(lambda _: None)
        for number, (colour, depth) in enumerate(frames):
            self.send(number, 1e6 + number * 1000 / self.rate, colour, depth)
            time.sleep(0.02)
        time.sleep(0.3)
        for sensor, _ in self._streams:
            sensor.stop()
            sensor.close()
        del recorder
        gc.collect()
        return path


def film_depth(path, room, cast, seconds, rate=10, **camera):
    casts = (cast(n / rate) for n in range(round(seconds * rate)))
    frames = ((room.colour(actors), room.depth(actors)) for actors in casts)
    return SoftwareCamera(room.size, room.focal, rate=rate, **camera).record(path, frames)
