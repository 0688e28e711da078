"""`models fetch` from a web server on loopback, and finding the files."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from edge.updates.downloads import FACE, VOICE
from tests.support.command import output, posterboard, refusal
from tests.support.pictures import write_video

NAMES = [pin.name for pin in FACE.pins]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FACE.variable, str(tmp_path / "my models"))
    return tmp_path / "my models"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (root := tmp_path / "mirror").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield root, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_they_are_fetched_once_for_every_user_and_mended_if_damaged(images, folder, mirror):
    (root, url), still = mirror, next(images.glob("img/*.jpg"))
    for name in NAMES:
        shutil.copy(images.with_name("face-models") / name, root)
    assert output("models", "fetch", "face", "--mirror", url).splitlines() == [
        str(folder / n) for n in NAMES
    ]
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o644}

    (root / NAMES[0]).unlink()
    (folder / NAMES[1]).write_bytes(b"cut")
    assert f"{NAMES[1]} is damaged" in refusal("heads", still)
    output("models", "fetch", "face", "--mirror", url)
    assert len(output("heads", still).splitlines()) == 2


def test_a_download_that_is_missing_or_has_another_hash_is_not_kept(folder, mirror):
    root, url = mirror
    assert "404" in refusal("models", "fetch", "face", "--mirror", url)
    (root / NAMES[0]).write_text("<html>Accept the venue's terms</html>")
    line = refusal("models", "fetch", "face", "--mirror", url)
    assert all(part in line for part in ("does not match", *NAMES, str(folder)))
    assert list(folder.iterdir()) == []


def test_one_model_that_cannot_be_had_does_not_keep_the_other_away(folder, mirror, voice_model):
    root, url = mirror
    shutil.copy(voice_model, root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(VOICE.variable, str(folder))
        result = posterboard("models", "fetch", "--mirror", url)
    assert (result.returncode, result.stdout) == (2, f"{folder / voice_model.name}\n")
    assert NAMES[0] in result.stderr


def test_without_them_the_message_says_which_two_files_to_put_where(folder, recording, tmp_path):
    copy = shutil.copytree(recording, tmp_path / "copy", ignore=shutil.ignore_patterns("*.csv"))
    video = write_video(copy / "video.mp4", np.zeros((3, 48, 64, 3), "u1"))
    for line in (refusal("heads", video), refusal("diarize", copy)):
        assert all(part in line for part in (*NAMES, str(folder), "models fetch"))
    assert output("diarize", copy, "--no-camera")


def test_the_service_is_not_told_to_keep_them_in_its_state(monkeypatch):
    for name in FACE.variable, "XDG_DATA_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", "/var/lib/posterboard")
    monkeypatch.setattr(os, "getuid", lambda: 999)
    assert " in /usr/local/share/posterboard/face-models " in FACE.by_hand()
    assert FACE.command() == "sudo posterboard models fetch"


def test_a_server_that_is_away_is_named_in_few_words(folder):
    line = refusal("models", "fetch", "face", "--mirror", "http://127.0.0.1:1")
    assert f"{NAMES[0]} ([Errno 111] Connection refused); put " in line
