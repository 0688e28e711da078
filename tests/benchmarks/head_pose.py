"""Heads found and yaw error on Pointing'04, beside the stock landmarker.

Each person is measured with a pose model that was fitted to the other nine.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from edge.vision.faces.frame import shrunk
from tests.support.faces import (
    held_out_models,
    landmarker,
    mediapipe_image,
    peer_landmarker,
    see_still,
)
from tests.support.pictures import labels

BANDS = {"0 to 30": (0, 30), "45 to 60": (45, 60), "75 to 90": (75, 90), "All": (0, 90)}


def our_yaw(faces, model, picture):
    sightings = see_still(faces, model, picture, None).sightings
    x, y, _ = sightings[0].nose if sightings else (np.nan,) * 3
    return np.degrees(np.arctan2(x, -y))


def peer_yaw(peer, picture):
    poses = peer.detect(mediapipe_image(picture)).facial_transformation_matrixes
    return np.degrees(np.arctan2(poses[0][0, 2], poses[0][2, 2])) if poses else np.nan


def measure(folder):
    """Each image's true yaw, and for each method what it read, or NaN."""
    models, rows = held_out_models(folder), []
    with landmarker() as faces, peer_landmarker(False) as stock, peer_landmarker(True) as full:
        for (person, pan, _), row in labels(folder).items():
            picture = cv2.imread(str(folder / row["file"]))
            ours = [our_yaw(faces, models[person], shrunk(picture, n)) for n in (1, 3)]
            rows.append([-pan, *ours, peer_yaw(stock, picture), peer_yaw(full, picture)])
    truth, *found = np.transpose(rows)
    return truth, dict(
        zip(("ours", "ours, a third the size", "stock", "full-range"), found, strict=True)
    )


if __name__ == "__main__":
    truth, found = measure(Path(sys.argv[1]) / "pointing04")
    print("| Turned |", " | ".join(found), "|")
    for band, (low, high) in ({str(n): (n, n) for n in range(0, 91, 15)} | BANDS).items():
        errors = [
            np.abs(yaw - truth)[(abs(truth) >= low) & (abs(truth) <= high)]
            for yaw in found.values()
        ]
        cells = [f"{np.isfinite(each).mean():.1%}, {np.nanmean(each):.2f}" for each in errors]
        print(f"| {band} |", " | ".join(cells), "|")
