"""`posterboard heads` on stills and videos of real heads, with the real MediaPipe."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.support import booth
from tests.support.command import COMMAND, output, posterboard, refusal, rttm_rows, wait_until
from tests.support.pictures import (
    CAMERA,
    Actor,
    Room,
    film,
    labels,
    read_heads,
    seen_heads,
    swaying,
    write_video,
)
from tests.support.scenes import SCENES, keeps_names, names_of, walking
from tests.support.sound import degrees_apart


def test_stills_are_read_to_full_profile(images):
    rows = {key: row for key, row in labels(images).items() if key[0] in (3, 7) and key[2] == 0}
    heads = read_heads(output("heads", *(images / row["file"] for row in rows.values())))
    assert [(head.time, head.person) for head in heads] == [(n, "p1") for n in range(len(rows))]
    # These people were in the fit, so this guards the path and is no measure of accuracy.
    assert degrees_apart([h.facing for h in heads], [270 - pan for _, pan, _ in rows]).mean() < 8
    up, down = (images / labels(images)[3, 0, tilt]["file"] for tilt in (30, -30))
    raised, lowered = read_heads(output("heads", up, down))
    assert raised.pitch > 15 > -15 > lowered.pitch


def test_a_still_of_a_group_is_placed_by_the_cameras_pose_however_it_was_saved(images, tmp_path):
    group = [
        Actor(1, (-0.9, 1.5, 1.7), 330),
        Actor(2, (0, 3.2, 1.2)),
        Actor(4, (0.5, 0.9, 1.6), 200),
    ]
    picture = Room(images).colour(group)
    versions = {
        "plain.png": picture,
        "GREY.JPG": cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY),
        "deep é, 1.png": cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA).astype("u2") * 257,
        "large.jpg": cv2.resize(picture, None, fx=4, fy=4),
    }
    for name, version in versions.items():
        cv2.imwrite(str(tmp_path / name), version)
        for head, actor in zip(seen_heads(tmp_path / name), group, strict=True):
            assert head[2:5] == pytest.approx(actor.position, abs=0.12 * actor.position[1])
            assert degrees_apart(head.facing, actor.facing) < 20


def test_a_still_without_a_face_has_no_row_but_keeps_its_index(images, tmp_path):
    cv2.imwrite(str(tmp_path / "room.png"), Room(images).colour([]))
    cv2.imwrite(str(tmp_path / "dot.png"), np.zeros((1, 1), "u1"))
    face = images / labels(images)[1, 0, 0]["file"]
    heads = read_heads(output("heads", tmp_path / "room.png", tmp_path / "dot.png", face))
    assert [head.time for head in heads] == [2]


def test_a_face_that_fills_its_still_is_found(images, tmp_path):
    for person in range(1, 11):
        row = labels(images)[person, 15, 0]
        x, y, width, height = (int(row[f"face_{key}"]) for key in ("cx", "cy", "w", "h"))
        crop = cv2.getRectSubPix(cv2.imread(str(images / row["file"])), (width, height), (x, y))
        cv2.imwrite(str(tmp_path / f"{person}.png"), crop)
    heads = read_heads(output("heads", *tmp_path.glob("*.png")))
    assert [head.time for head in heads] == [*range(10)]
    assert degrees_apart([head.facing for head in heads], 255).mean() < 10


@pytest.mark.parametrize(
    "cast",
    [
        lambda t: [Actor(2, (0, 1.5, 1.6), 270 + 45 * (t // 2 % 2))],
        lambda t: [Actor(2, (0, 0.05 + (2.6 - t / 4) * 0.978, 1.9 - (2.6 - t / 4) * 0.208))],
    ],
    ids=["only turns", "only comes nearer"],
)
def test_any_one_kind_of_movement_shows_that_a_face_is_alive(images, tmp_path, cast):
    heads = seen_heads(film(tmp_path / "one.mp4", Room(images), cast, 8))
    assert sum(head.time >= 3 for head in heads) >= 40
    assert {head.person for head in heads} == {"p1"}


def test_eight_people_standing_and_seated_near_and_far(images, tmp_path):
    spots = [
        (2.7, 1.7),
        (1.6, 1.2),
        (3.3, 1.6),
        (2.2, 1.6),
        (0.7, 1.6),
        (3.4, 1.75),
        (1.9, 1.6),
        (2.6, 1.2),
    ]

    def cast(time):
        return [
            swaying(Actor(n + 1, (y * np.tan(np.radians(10.3 * n - 36)), y, z), 300 - 10 * n), time)
            for n, (y, z) in enumerate(spots)
        ]

    heads = seen_heads(film(tmp_path / "eight.mp4", Room(images), cast, 6))
    assert len({head.person for head in heads}) == 8
    assert min(Counter(head.person for head in heads if head.time >= 3).values()) >= 27


@pytest.mark.parametrize("scene", SCENES)
def test_two_people_dressed_alike_keep_their_names(images, tmp_path, scene):
    assert keeps_names(images, tmp_path, scene, people=(7, 9, 4), shirt=3)


def test_portraits_stay_pictures_as_people_pass_the_light_changes_and_the_board_shakes(
    images, tmp_path
):
    portraits = [Actor(1, (0.3, 2.2, 1.6), printed=1), Actor(2, (-1, 2, 1.5), 280, printed=0.5)]

    def cast(time):
        return [*portraits, walking(3, time, (2, -2, 1.5, 300), (6, 2, 1.5, 300))]

    def pictures(room):
        for time in np.arange(100) / 10:
            picture = room.colour(cast(time)) * (1 - 0.25 * (time > 6.5))
            shake = 5 * np.sin(9 * time) * (time > 7.5) * np.array([0.5, 1])
            move = np.c_[np.eye(2), shake]
            yield cv2.warpAffine(
                picture.astype("u1"), move, room.size, borderMode=cv2.BORDER_REFLECT
            )

    found = names_of(seen_heads(write_video(tmp_path / "wall.mp4", pictures(Room(images)))), cast)
    assert found.pop(3).total() > 10
    assert found == {}

    result = posterboard(
        "heads", film(tmp_path / "still.mp4", Room(images), lambda _: portraits, 2)
    )
    assert (result.returncode, read_heads(result.stdout)) == (0, [])
    assert "taken for a picture" in result.stderr


@pytest.mark.parametrize(
    ("name", "rate", "codec", "size"),
    [
        ("a.avi", 30, "MJPG", (640, 360)),
        ("B:1.MKV", 5, "FFV1", (1280, 720)),
        ("c.mov", 24, "mp4v", (2560, 1440)),
    ],
)
def test_a_videos_rate_size_and_coding_do_not_change_the_answer(
    images, tmp_path, name, rate, codec, size
):
    def cast(time):
        return [walking(4, time, (1.9, 0, 1.5, 270), (2, 0, 1.5, 315))]

    room = Room(images, size=size)
    pictures = (room.colour(cast(n / rate)) for n in range(3 * rate))
    heads = seen_heads(write_video(tmp_path / name, pictures, rate, codec))
    assert min(head.time for head in heads if head.facing > 295) == pytest.approx(2.1, abs=0.21)
    assert heads[-1][2:5] == pytest.approx((0, 1.5, 1.6), abs=0.12)


def test_two_cameras_merge_whether_they_are_given_as_a_folder_or_as_files(filmed):
    text = output("heads", filmed)
    files = filmed / "side.mp4", filmed / "video.mp4"
    assert output("heads", *files, "--config", filmed / "board.toml") == text
    inside = {(head.person, booth.who(head[2:5])) for head in read_heads(text)}
    assert sorted(name for _, name in inside if name) == ["ana", "ben", "zoe"]
    assert "more videos" in refusal("heads", *files)


def test_a_process_that_is_killed_takes_the_video_up_where_it_was(filmed, tmp_path):
    with (tmp_path / "heads.csv").open("w") as file:
        command = subprocess.Popen(
            [COMMAND, "heads", filmed / "video.mp4"],
            stdout=file,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
        )
    wait_until(lambda: "p1" in (tmp_path / "heads.csv").read_text(), "the first rows")
    (child,) = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
    os.kill(int(child), 9)
    assert command.wait(60) == 0
    times = [h.time for h in read_heads((tmp_path / "heads.csv").read_text()) if h.person == "p1"]
    assert (np.diff(times) > 0).all()
    assert times[-1] == pytest.approx(booth.SECONDS - 0.1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", None, "cannot read"),
        ("a.mp4", b"", "is empty"),
        ("a.mp4", bytes(range(256)) * 99, "is not a video, or is damaged"),
        ("a.csv", b"time,person\n" * 99, "is not a video, or is damaged"),
        ("a.jpg", None, "cannot read"),
        ("a.jpg", b"\xff\xd8\xff\xe0 cut", "is not a picture, or is damaged"),
    ],
    ids=["no video", "empty", "noise", "text", "no still", "cut still"],
)
def test_a_bad_file_gets_one_line(images, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    line = refusal("heads", tmp_path / name)
    assert message in line
    assert name in line


def test_a_video_that_breaks_off_is_named_and_diarize_goes_on_by_sound(images, filmed, tmp_path):
    folder = tmp_path / "cut"
    folder.mkdir()
    shutil.copy(filmed / "audio.wav", folder)
    (folder / "board.toml").write_text(
        (filmed / "board.toml").read_text().rpartition("[[camera]]")[0]
    )
    room = Room(images, CAMERA, (640, 360))
    video = write_video(
        folder / "take.avi", (room.colour(booth.cast(n / 10)) for n in range(180)), codec="MJPG"
    )
    os.truncate(video, video.stat().st_size // 6)

    result = posterboard("heads", video)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "take.avi breaks off at" in result.stderr
    for message in ("breaks off", "is not a video"):
        result = posterboard("diarize", folder)
        assert (result.returncode, message in result.stderr) == (0, True)
        assert max(end for *_, end in rttm_rows(result.stdout)) > 16
        os.truncate(video, 100)


def test_video_works_without_a_realsense_wheel(filmed, tmp_path, monkeypatch):
    (tmp_path / "pyrealsense2.py").write_text("raise ModuleNotFoundError(name='pyrealsense2')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert read_heads(output("heads", filmed / "video.mp4"))
    assert "pip install '.[realsense]'" in refusal("heads", tmp_path / "take.db3")
