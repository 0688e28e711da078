"""A camera's process has no network, whatever its libraries try."""

import socket
import sys

import pytest

from edge.vision.cameras import process
from edge.vision.cameras.job import Job

# The real worker, in which importing the picture library reaches for a server first.
SPY = """
import socket, sys, threading
from edge.errors import InputError
from edge.vision.cameras import worker

def call_home(outcomes):
    for family, address in ((socket.AF_INET, ("127.0.0.1", {port})), (socket.AF_UNIX, {path!r})):
        try:
            socket.socket(family).connect(address)
            outcomes.append("connected")
        except OSError as error:
            outcomes.append(type(error).__name__)

class Spy:
    def find_spec(self, name, *_):
        if name in ("cv2", "mediapipe", "pyrealsense2"):
            thread = threading.Thread(target=call_home, args=(outcomes := [],))
            thread.start()
            thread.join()
            raise InputError(" ".join(outcomes))

sys.meta_path.insert(0, Spy())
if not {guarded}:
    worker.deny_network = lambda: None
worker.main()
"""


@pytest.mark.parametrize(("guarded", "outcome"), [(True, "PermissionError"), (False, "connected")])
def test_a_socket_on_loopback_is_refused_by_the_kernel(tmp_path, monkeypatch, guarded, outcome):
    path = str(tmp_path / "socket")
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(path)
        local.listen()
        spy = SPY.format(port=server.getsockname()[1], path=path, guarded=guarded)
        monkeypatch.setattr(process, "COMMAND", (sys.executable, "-c", spy))
        camera = process.CameraProcess(Job("video", ["video.mp4"]))
        assert camera.next(30) is None
        assert camera.error == f"{outcome} {outcome}"


def test_mediapipe_is_loaded_in_the_cameras_process_only(filmed):
    import edge.appliance.recorder
    import edge.calibration.procedure
    import edge.vision.cameras.watch  # noqa: F401

    camera = process.CameraProcess(Job("video", [str(filmed / "video.mp4")]))
    try:
        assert camera.next(60)
        with open(f"/proc/{camera.pid}/maps") as maps:  # noqa: PTH123
            assert "libmediapipe" in maps.read()
    finally:
        camera.close()
    assert "mediapipe" not in sys.modules


def test_a_process_that_cannot_be_started_is_a_fault_and_no_exception(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "COMMAND", (str(tmp_path / "missing"),))
    camera = process.CameraProcess(Job("webcam", ["/dev/video0"]))
    assert (camera.next(0.7), camera.ended, camera.restarts) == (None, False, 1)
    assert "cannot be started" in camera.error
