"""Position error of `heads` on composed RGB-D frames, played through the real pyrealsense2."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.support.pictures import CAMERA, Actor, Room, film, seen_heads, swaying
from tests.support.realsense import film_depth

DISTANCES = (0.6, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5)
SECONDS, SETTLED_SECONDS = 3, 1


def trial(images, scratch, person, distance, rng, source):
    """Errors in metres of one person, turned up to 60 degrees, standing or seated."""
    azimuth = rng.uniform(62, 118)
    height = 1.2 if distance > 1.4 and rng.random() < 0.3 else rng.uniform(1.58, 1.78)
    reach = np.sqrt(distance**2 - (CAMERA.position[2] - height) ** 2)
    place = reach * np.cos(np.radians(azimuth)), 0.05 + reach * np.sin(np.radians(azimuth)), height
    actor = Actor(person, place, azimuth + 180 + rng.uniform(-60, 60))
    write, suffix = {"depth": (film_depth, "db3"), "face size": (film, "mp4")}[source]
    path = scratch / f"{person}-{distance}.{suffix}"
    write(path, Room(images, seed=person), lambda time: [swaying(actor, time)], SECONDS)
    heads = [head for head in seen_heads(path) if head.time >= SETTLED_SECONDS]
    path.unlink()
    return [np.linalg.norm(np.subtract(h[2:5], swaying(actor, h.time).position)) for h in heads]


def row(source, distance, means):
    print(f"| {source} | {distance} | {len(means)} | {np.mean(means):.1f} | {max(means):.1f} |")


if __name__ == "__main__":
    images = Path(sys.argv[1]) / "pointing04"
    print("| Source | Distance | People found | Mean error, mm | Worst person's |")
    with tempfile.TemporaryDirectory() as folder:
        for source in ("depth", "face size"):
            rng, everyone = np.random.default_rng(0), []
            for distance in DISTANCES:
                runs = [trial(images, Path(folder), n, distance, rng, source) for n in range(1, 11)]
                means = [1e3 * np.mean(errors) for errors in runs if errors]
                everyone += means
                row(source, distance, means)
            row(source, "all", everyone)
