"""A poster talk in pictures and sound, with a known answer.

Zoe presents from beside the poster, where only the second camera sees her. Ana asks a question, and
Ben says nothing. A portrait hangs behind them, someone walks past, and a neighbour stands by.
"""

import numpy as np
import soundfile

from edge.config import Camera
from edge.spatial.geometry import azimuth_of, elevation_of
from tests.support import talk
from tests.support.pictures import CAMERA, Actor, Room, camera_toml, film, swaying
from tests.support.sound import CENTRE, array_toml, heard

SECONDS = 18
# In Pointing'04: Zoe, Ana, Ben, the passer-by, the neighbour and the portrait.
PEOPLE = 3, 2, 1, 4, 5, 6
SIDE_CAMERA = Camera(source="side.mp4", position=(-0.5, 0.05, 1.9), yaw=-55, pitch=-12, fov=70)
PLACES = {"zoe": (1.15, 0.6, 1.6), "ana": (0.35, 1.55, 1.52), "ben": (-0.65, 1.4, 1.7)}
TARGETS = {"poster": (0, 0, 1.4), **PLACES}
SPEECH = [("zoe", 3.5, 7.5), ("ana", 8.5, 11.5), ("zoe", 12.3, 16.5)]
# From when each person faces what.
LOOKS = {
    "zoe": [(0, "ana"), (4, "poster"), (7, "ana"), (14, "poster")],
    "ana": [(0, "poster"), (6, "zoe"), (13, "poster")],
    "ben": [(0, "poster"), (5, "zoe"), (9, "ana"), (12, "poster")],
}


def target(name, time):
    return [look for since, look in LOOKS[name] if since <= max(time, 0)][-1]


def cast(time, people=PEOPLE):
    actors = []
    for person, (name, place) in zip(people, PLACES.items(), strict=False):
        # A turn takes 0.3 s.
        rays = [np.subtract(TARGETS[target(name, time + lag)], place) for lag in (-0.1, 0, 0.1)]
        nose = sum(ray / np.linalg.norm(ray) for ray in rays)
        actors.append(Actor(person, place, azimuth_of(nose), elevation_of(nose)))
    passer = Actor(people[3], (-3.5 + (time - 6) * 1.1, 2.4, 1.65), 335)
    neighbour = Actor(people[4], (-2.2, 2.9, 1.6), 280)
    portrait = Actor(people[5], (-0.35, 2.7, 1.65), 275, printed=1)
    return [*(swaying(actor, time) for actor in (*actors, passer, neighbour)), portrait]


def audio():
    talks = [(np.subtract(PLACES[name], [0, 0, 0.04]), start, end) for name, start, end in SPEECH]
    return heard(CENTRE + talk.MICS, talks, SECONDS)


def write_booth(folder, images, people=PEOPLE, seed=0):
    folder.mkdir(parents=True)
    soundfile.write(folder / "audio.wav", audio(), 16_000)
    cameras = CAMERA, SIDE_CAMERA
    for camera in cameras:
        room = Room(images, camera, seed=seed)
        film(folder / camera.source, room, lambda time: cast(time, people), SECONDS)
    (folder / "board.toml").write_text(array_toml(talk.MICS) + "".join(map(camera_toml, cameras)))
    return folder


def who(position):
    """The name of whoever stands nearest, or None if nobody of the three is near."""
    name = min(PLACES, key=lambda each: np.linalg.norm(np.subtract(PLACES[each], position)))
    return name if np.linalg.norm(np.subtract(PLACES[name], position)) < 0.4 else None


def right_share(looks):
    """The share of the three people's time in which `looks` (name, target, start, end) is right."""
    moments = np.arange(0.05, SECONDS, 0.1)
    right = sum(
        look == target(name, time)
        for name, look, start, end in looks
        for time in moments[(moments >= start) & (moments < end)]
    )
    return right / len(moments) / len(PLACES)
