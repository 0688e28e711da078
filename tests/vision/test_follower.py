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


def fill_and_empty(images):
    """Each frame's sightings from all frames, and from the needed ones, with None for the rest."""
    from tests.support.faces import Follower, PoseModel, landmarker

    room, every, needed = Room(images), [], []
    with landmarker() as networks:
        eager, thrifty = Follower(networks, PoseModel()), Follower(networks, PoseModel())
        for tenth in range(20, 120):
            time = tenth / 10
            picture = room.colour(booth.cast(time) if 5.1 < time < 9 else [])
            frame = Frame(time, picture, Lens.of(picture, CAMERA.fov))
            every.append(eager.see(frame).sightings)
            needed.append(thrifty.see(frame).sightings if thrifty.needs(time) else None)
    return every, needed


def apart(function, images):
    # MediaPipe is only ever loaded in a process that has given up the network.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, images).result()


def test_no_picture_outlives_its_frame(images):
    faces, held = apart(follow, images)
    assert faces >= 2
    assert held == 0


def test_an_empty_booth_needs_one_frame_in_three_and_nobody_is_found_later_for_it(images):
    every, needed = apart(fill_and_empty, images)
    assert max(map(len, every)) >= 2
    assert [sightings or [] for sightings in needed] == every
    assert needed[:30].count(None) == 20
    assert needed[-9:].count(None) == 6
