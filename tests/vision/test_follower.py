import multiprocessing
import weakref
from concurrent.futures import ProcessPoolExecutor

from edge.vision.faces.frame import Frame, Lens
from tests.support import booth
from tests.support.pictures import CAMERA, Room


def follow(images):
    """The most faces in a report, and the most pictures that were still held after one."""
    from tests.support.faces import Follower, PoseModel, landmarker

    room, pictures, faces, held = Room(images), [], 0, 0
    with landmarker() as networks:
        follower = Follower(networks, PoseModel())
        for tenth in range(50, 90):
            picture = room.colour(booth.cast(tenth / 10))
            pictures.append(weakref.ref(picture))
            report = follower.see(Frame(tenth / 10, picture, Lens.of(picture, CAMERA.fov)))
            del picture
            faces = max(faces, len(report.sightings))
            held = max(held, sum(picture() is not None for picture in pictures))
    return faces, held


def test_no_picture_outlives_its_frame(images):
    # MediaPipe is only ever loaded in a process that has given up the network.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        faces, held = apart.submit(follow, images).result()
    assert faces >= 2
    assert held == 0
