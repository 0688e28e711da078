"""How often two people of one height keep their names, in composed webcam videos."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.support.scenes import SCENES, keeps_names

SEEDS = range(300, 315)

if __name__ == "__main__":
    images = Path(sys.argv[1]) / "pointing04"
    casts = [(seed, (np.random.default_rng(seed).permutation(10) + 1).tolist()) for seed in SEEDS]
    print(f"| Scene, of {len(casts)} | In their own shirts | In the same |")
    with tempfile.TemporaryDirectory() as folder:
        for scene in SCENES:
            counts = [
                sum(keeps_names(images, Path(folder), scene, cast, shirt, n) for n, cast in casts)
                for shirt in (None, 3)
            ]
            print(f"| {scene} | {counts[0]} | {counts[1]} |", flush=True)
