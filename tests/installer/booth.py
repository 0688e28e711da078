"""What the installed box hears and sees: FOLDER, from the pictures in DATA."""

import sys
from pathlib import Path

import numpy as np

from tests.support import booth
from tests.support.alsa import encode
from tests.support.devices import LIVE
from tests.support.pictures import CAMERA, Room, camera_toml, film

if __name__ == "__main__":
    folder, data = map(Path, sys.argv[1:])
    (folder / "card").mkdir(parents=True)
    (folder / "card/sound.raw").write_bytes(encode(np.tile(booth.audio(), (20, 1)), "S16_LE"))
    (folder / "card/layout").write_text("6 16000")
    film(folder / "video.mp4", Room(data / "pointing04"), booth.cast, booth.SECONDS)
    camera = CAMERA.model_copy(update={"source": "/srv/booth/video.mp4"})
    (folder / "board.toml").write_text(LIVE + camera_toml(camera))
