"""Composes real head images (Pointing'04) into a room, as a colour and a depth camera see it.

Each head is a cut-out that faces the camera, chosen for the angle from which it is seen. In depth
it is a ball whose nearest point is the middle of the face. Bodies, room and noise are drawn.
"""

import csv
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from edge.config import Camera
from edge.spatial.geometry import direction, rotation
from edge.vision.heads import Head
from tests.support.command import output

PIXELS_PER_METRE = 860
HEAD_RADIUS = 0.1
WALL_METRES = 5.5
DEPTH_SIZE, DEPTH_FOCAL, BASELINE = (848, 480), 425.0, 0.059
SHIRTS = [
    (40, 40, 150),
    (140, 70, 30),
    (50, 120, 50),
    (35, 35, 35),
    (200, 200, 200),
    (30, 150, 190),
]
CAMERA = Camera(source="video.mp4", position=(0, 0.05, 1.9), pitch=-12, fov=87)


class Actor(NamedTuple):
    person: int  # in Pointing'04
    position: tuple
    facing: float = 270.0
    pitch: float = 0.0
    shirt: int | None = None
    printed: float = 0.0  # the scale of a print on an upright board, in place of a person


@cache
def labels(folder):
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {(int(r["person"]), int(r["pan_deg"]), int(r["tilt_deg"])): r for r in rows}


@cache
def cutout(folder, person, pan, tilt):
    """The head with its alpha on a square of 0.42 m, with the labelled face in the middle."""
    row = labels(folder)[person, pan, tilt]
    image = cv2.imread(str(folder / row["file"]))
    lab = cv2.cvtColor(cv2.blur(image, (3, 3)), cv2.COLOR_BGR2Lab).astype(float)
    wall = np.median(lab[:120, np.r_[:20, -20:0]], axis=(0, 1))
    head = (lab[..., 0] < wall[0] - 55) | (np.hypot(*(lab - wall)[..., 1:].transpose(2, 0, 1)) > 6)
    x, y = int(row["face_cx"]), int(row["face_cy"])
    head = cv2.ellipse(head.astype("u1"), (x, y), (int(row["face_w"]) // 3, 50), 0, 0, 360, 1, -1)
    head[y + 95 :] = head[:, :9] = head[:, -9:] = 0
    head = cv2.morphologyEx(binary_fill_holes(head).astype("u1"), cv2.MORPH_OPEN, np.ones((7, 7)))
    move = np.array([[1.0, 0, 180 - x], [0, 1, 180 - y]])
    return cv2.warpAffine(np.dstack([image, 255 * head]), move, (361, 361))


@dataclass
class Room:
    folder: object
    camera: Camera = CAMERA
    size: tuple = (1280, 720)
    seed: int = 0

    def __post_init__(self):
        self.rng = rng = np.random.default_rng(self.seed)
        self.focal = self.size[0] / 2 / np.tan(np.radians(self.camera.fov) / 2)
        self.matrix = _matrix(self.size, self.focal)
        # From the board's frame to right, down and ahead.
        turn = rotation(self.camera.yaw, self.camera.pitch, 0).T
        self.turn = np.array([turn[0], -turn[2], turn[1]])
        self.wall = cv2.resize(rng.integers(110, 190, (4, 6, 3), "u1"), self.size)
        for _ in range(40):
            corner = rng.integers(0, self.size)
            shade = (rng.integers(70, 210) + rng.integers(-25, 25, 3)).tolist()
            cv2.rectangle(self.wall, corner, corner + rng.integers(15, 160, 2), shade, -1)
        self.grain = rng.integers(0, 6, (self.size[1] + 64, *self.wall.shape[1:]), "u1")

    def point(self, actor):
        return self.turn @ np.subtract(actor.position, self.camera.position)

    def colour(self, actors):
        picture = self.wall.copy()
        for actor in sorted(actors, key=lambda each: -self.point(each)[2]):
            if self.point(actor)[2] > 0.3:
                self._draw(picture, actor)
        return cv2.add(picture, self.grain[self.rng.integers(64) :][: len(picture)])

    def depth(self, actors):
        """Millimetres from a sensor BASELINE to the left, with noise and holes."""
        columns, rows = np.meshgrid(*map(np.arange, DEPTH_SIZE))
        inverse = np.linalg.inv(_matrix(DEPTH_SIZE, DEPTH_FOCAL)).astype("f4")
        rays = np.dstack([columns, rows, np.ones_like(rows)]).astype("f4") @ inverse.T
        metres = np.full(rows.shape, WALL_METRES, "f4")
        for actor in actors:
            face = self.point(actor)
            centre = face * (1 + HEAD_RADIUS / np.linalg.norm(face)) + [BASELINE, 0, 0]
            if actor.printed:
                normal, middle = self.turn @ direction(actor.facing), np.add(face, [BASELINE, 0, 0])
                with np.errstate(divide="ignore"):
                    hit = (middle @ normal) / (rays @ normal)
                inside = (np.abs(rays * hit[..., None] - middle) < 0.45 * actor.printed).all(2)
                metres = np.minimum(metres, np.where(inside, hit, np.inf))
                continue
            along, length = rays @ centre, (rays**2).sum(2)
            reach = along**2 - length * (centre @ centre - HEAD_RADIUS**2)
            ball = np.where(reach > 0, (along - np.sqrt(reach.clip(0))) / length, np.inf)
            across, down = (rays[..., n] * centre[2] - centre[n] for n in (0, 1))
            body = np.where((np.abs(across) < 0.22) & (down > 0.14), centre[2], np.inf)
            metres = np.minimum(metres, np.minimum(ball, body))
        noise, holes = (
            cv2.resize(self.rng.standard_normal((120, 212), "f4"), DEPTH_SIZE) for _ in range(2)
        )
        return ((metres + 0.003 * metres**2 * noise) * (holes < 0.9) * 1000).round().astype("u2")

    def _draw(self, picture, actor):
        face = self.point(actor)
        ray = face / np.linalg.norm(face)
        if actor.printed:
            ray = -self.turn @ direction(actor.facing)
        right = np.cross(self.turn @ [0, 0, -1], ray)
        right /= np.linalg.norm(right)
        down = np.cross(ray, right)
        nose = np.array([right, down, ray]) @ self.turn @ direction(actor.facing, actor.pitch)
        pan, tilt = -np.degrees([np.arctan2(nose[0], -nose[2]), np.arcsin(nose[1])])
        angles = np.clip(15 * np.round(np.divide([pan, tilt], 15)), [-90, -30], [90, 30])
        head = cutout(self.folder, actor.person, *angles.astype(int).tolist())
        if abs(pan) > 100:
            hair = cutout(self.folder, actor.person, 0, 0)[85, 180].tolist()
            head = cv2.ellipse(head * 0, (180, 150), (75, 110), 0, 0, 360, [*hair[:3], 255], -1)

        def project(points):
            seen = (face + (actor.printed or 1) * np.array(points) @ [right, down]) @ self.matrix.T
            return (seen[:, :2] / seen[:, 2:]).astype("f4")

        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        if actor.printed:
            cv2.fillConvexPoly(picture, project(0.45 * square).astype(int), (235, 235, 235))
        shirt = SHIRTS[(actor.person if actor.shirt is None else actor.shirt) % len(SHIRTS)]
        hem = 0.4 if actor.printed else 1.4
        body = [(-0.08, 0.1), (0.08, 0.1), (0.22, 0.16), (0.22, hem), (-0.22, hem), (-0.22, 0.16)]
        behind = [0.08 * np.sin(np.radians(pan)), 0]
        outline = (16 * project(np.add(body, behind))).astype(int)
        cv2.fillConvexPoly(picture, outline, shirt, cv2.LINE_AA, 4)

        corners = project(square * 180 / PIXELS_PER_METRE)
        low = np.maximum(corners.min(0).astype(int), 0)
        high = np.minimum(corners.max(0).astype(int), self.size)
        if (high > low).all():
            warp = cv2.getPerspectiveTransform(
                (180 + 180 * square).astype("f4"), corners - low.astype("f4")
            )
            head = cv2.GaussianBlur(head, (0, 0), max(0.4 * 360 / np.ptp(corners[:, 1]), 0.3))
            head = cv2.warpPerspective(head, warp, (high - low).tolist())
            part, alpha = (
                picture[low[1] : high[1], low[0] : high[0]],
                head[..., 3:] / np.float32(255),
            )
            part[:] = part * (1 - alpha) + head[..., :3] * alpha


def _matrix(size, focal):
    return np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])


def swaying(actor, time):
    """A centimetre or two, as someone standing does."""
    phases = actor.person * np.array([1.0, 2.3, 0.7]) + time * np.array([1.1, 0.7, 1.7])
    return actor._replace(position=(*(actor.position + [0.02, 0.02, 0.006] * np.sin(phases)),))


def write_video(path, pictures, rate=10, codec="mp4v"):
    writer = None
    for picture in pictures:
        size = picture.shape[1::-1]
        writer = writer or cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, size)
        writer.write(picture)
    writer.release()
    return path


def film(path, room, cast, seconds, rate=10):
    """A video of `cast(time)`, a list of actors."""
    return write_video(
        path, (room.colour(cast(n / rate)) for n in range(round(seconds * rate))), rate
    )


def camera_toml(camera):
    return (
        f'[[camera]]\nsource = "{camera.source}"\nposition = {list(camera.position)}\n'
        f"yaw = {camera.yaw}\npitch = {camera.pitch}\nfov = {camera.fov}\n"
    )


def read_heads(text):
    rows = list(csv.reader(text.splitlines()))
    assert rows[0] == list(Head._fields)
    return [Head(float(time), name, *map(float, rest)) for time, name, *rest in rows[1:]]


def seen_heads(path, camera=CAMERA):
    """What `posterboard heads` finds in a file from this camera."""
    config = path.with_suffix(".toml")
    config.write_text(camera_toml(camera))
    return read_heads(output("heads", path, "--config", config))
