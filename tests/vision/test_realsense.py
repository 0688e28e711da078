"""Composed RGB-D frames, through the real pyrealsense2 from a software device."""

import os
import time
from collections import Counter

import numpy as np
import pytest

rs = pytest.importorskip("pyrealsense2", reason="pyrealsense2 has no wheel for this system")

from edge.errors import InputError  # noqa: E402
from edge.vision.cameras.realsense import NO_DEPTH, USB2, live_frames  # noqa: E402
from edge.vision.faces.frame import Lens  # noqa: E402
from tests.support.command import posterboard, refusal  # noqa: E402
from tests.support.pictures import (  # noqa: E402
    BASELINE,
    DEPTH_FOCAL,
    DEPTH_SIZE,
    Actor,
    Room,
    read_heads,
    seen_heads,
    swaying,
)
from tests.support.realsense import SERIAL, SoftwareCamera, film_depth  # noqa: E402

GROUP = [
    Actor(1, (-0.42, 0.65, 1.65), 300),
    Actor(2, (-0.3, 2.0, 1.2), 320),
    Actor(3, (0.25, 1.4, 1.55), 200),
    Actor(4, (1.5, 2.8, 1.7), 250),
]


def test_positions_are_within_twelve_millimetres(images, tmp_path):
    def cast(time):
        return [swaying(actor, time) for actor in GROUP]

    heads = seen_heads(film_depth(tmp_path / "group.db3", Room(images), cast, 3, rate=15))
    errors = [
        min(np.linalg.norm(np.subtract(actor.position, head[2:5])) for actor in cast(head.time))
        for head in heads
    ]
    counts = Counter(head.person for head in heads if head.time > 1)
    assert (len(counts), min(counts.values()) >= 17) == (4, True)
    assert np.mean(errors) < 0.012


def test_depth_knows_a_still_person_from_a_face_that_moves_on_a_screen(images, tmp_path):
    def cast(time):
        screens = [
            Actor(5, (0.6 + 0.05 * np.sin(3 * time), 2, 1.6), 240, printed=1),
            Actor(6, (0.1 + 0.02 * np.sin(3 * time), 0.9, 1.5), printed=0.3),
        ]
        return [Actor(2, (-0.6, 1.5, 1.6)), *screens]

    heads = seen_heads(film_depth(tmp_path / "screens.db3", Room(images), cast, 3))
    assert len(heads) > 25
    assert {(head.person, round(head.x, 1)) for head in heads} == {("p1", -0.6)}


@pytest.mark.parametrize(("half_width", "half_height"), [(0.105, 0.148), (0.26, 0.13)])
def test_a_portrait_on_a_small_panel_is_no_person(images, tmp_path, half_width, half_height):
    room, portrait = Room(images), Actor(7, (0, 1.5, 1.6), printed=1)
    centre = room.point(portrait)
    scale = DEPTH_FOCAL / centre[2]
    column, row = (np.array(DEPTH_SIZE) - 1) / 2 + scale * np.add(centre[:2], [BASELINE, 0])
    rows, columns = np.abs(np.indices(DEPTH_SIZE[::-1]) - [[[row]], [[column]]]) / scale
    depth = np.where((rows < half_height) & (columns < half_width), room.depth([portrait]), 5_500)
    frames = [(room.colour([portrait]), depth.astype("u2"))] * 15
    path = SoftwareCamera(room.size, room.focal).record(tmp_path / "a.db3", frames)
    assert "taken for a picture" in posterboard("heads", path).stderr


def test_holes_and_the_wall_behind_do_not_move_a_face(images, tmp_path):
    room, actor = Room(images), Actor(7, (0.1, 1.5, 1.6))
    depth = room.depth([actor])
    depth[::3], depth[:, ::3] = 0, 5_500
    frames = [(room.colour([actor]), depth)] * 8
    heads = seen_heads(SoftwareCamera(room.size, room.focal).record(tmp_path / "a.db3", frames))
    assert heads[-1][2:5] == pytest.approx(actor.position, abs=0.015)


@pytest.mark.parametrize("has_stream", [True, False])
def test_with_no_depth_it_says_so_and_goes_by_face_size(images, tmp_path, has_stream):
    room, blind = Room(images), np.zeros(DEPTH_SIZE[::-1], "u2")
    frames = ((room.colour([swaying(GROUP[2], n / 15)]), blind) for n in range(40))
    camera = SoftwareCamera(room.size, room.focal, depth=has_stream)
    result = posterboard("heads", camera.record(tmp_path / "a.db3", frames))
    assert (result.returncode, result.stderr.count(NO_DEPTH)) == (0, 1)
    assert read_heads(result.stdout)[-1].y == pytest.approx(1.4, abs=0.2)


def test_a_damaged_recording_gets_one_line(images, tmp_path):
    path = film_depth(tmp_path / "a.db3", Room(images), lambda _: GROUP, 0.5)
    os.truncate(path, path.stat().st_size // 2)
    assert "a.db3 is not a RealSense recording, or is damaged" in refusal("heads", path)


@pytest.mark.parametrize(("usb", "faults"), [("3.2", ()), ("2.1", (USB2,))])
def test_a_live_camera_gives_its_lens_its_moments_and_its_usb_speed(tmp_path, usb, faults):
    pictures = np.full((720, 1280, 3), (9, 0, 0), "u1"), np.full(DEPTH_SIZE[::-1], 1500, "u2")
    path = SoftwareCamera((1280, 720), 640, usb).record(tmp_path / "a.db3", [pictures] * 30)
    # Loaded into a context, a recording is listed and streams as a connected camera does.
    context = rs.context()
    _listed_while_held = context.load_device(str(path))
    with pytest.raises(InputError, match=f"no RealSense is connected but {SERIAL}"):
        next(live_frames("7", context))
    began = time.monotonic()
    frame = next(each for each in live_frames("", context) if each.depth)
    assert began - 0.1 < frame.time < time.monotonic()
    assert (frame.faults, frame.lens.focal, frame.colour[0, 0].tolist()) == (faults, 640, [9, 0, 0])
    assert frame.depth.picture[0, 0] * frame.depth.unit_metres == pytest.approx(1.5)


def test_rays_undo_distortion_as_the_library_does():
    own = rs.intrinsics()
    own.width, own.height, own.fx, own.fy, own.ppx, own.ppy = 1280, 720, 640, 638, 645, 365
    own.model, own.coeffs = rs.distortion.inverse_brown_conrady, [-0.055, 0.065, 1e-3, -1e-3, -0.02]
    lens = Lens(np.array([[640, 0, 645], [0, 638, 365], [0, 0, 1.0]]), (*own.coeffs,))
    pixels = np.random.default_rng(0).uniform(0, [1280, 720], (50, 2))
    expected = [rs.rs2_deproject_pixel_to_point(own, pixel, 1) for pixel in pixels.tolist()]
    np.testing.assert_allclose(lens.rays(pixels), expected, atol=1e-3)
