"""What `calibrate` leaves of a random mount's error, on rendered sound and modelled heads."""

from itertools import product

import numpy as np

from edge.audio.presets import PRESETS
from edge.calibration.solve import solve
from edge.calibration.spots import Spots
from edge.config import Array, Camera
from edge.errors import InputError
from tests.support import calibration
from tests.support.sound import line

ARRAYS = [Array(preset=name, pitch=90 * (name == "minidsp-uma16")) for name in PRESETS]
ARRAYS.append(Array(mics=line(19, 0.9).tolist()))
WIRINGS = "as described", "mirrored", "reordered"


def trial(array, wiring, rng):
    """The errors of pitch, height and direction, and whether the wiring was named."""
    array = array.model_copy(update={"position": array.position})
    wide = array.preset and "respeaker" in array.preset
    true = array.model_copy(
        update={"yaw": rng.uniform(-180, 180) if wide else rng.uniform(-25, 25)}
        | {"roll": 180 * (wiring == "mirrored")}
    )
    mics = true.positions()
    if wiring == "reordered":
        mics[[1, 2]] = mics[[2, 1]]
    camera = Camera(position=(0, 0.05, rng.uniform(1.7, 2.2)), pitch=rng.uniform(-25, 0))
    spots = Spots(array, Camera(), 16_000)
    spots.push(calibration.sound(mics, rng), calibration.misplaced_heads(camera, Camera(), rng))
    found = solve(array, Camera(), spots, calibration.HEIGHT, (87, 58), False)

    # A symmetric array has several right answers, so the mics are compared and not the angles.
    placed = found.array.positions()
    level = [(each - each.mean(0))[:, :2] @ [1, 1j] for each in (placed, mics)]
    return (
        abs(found.camera.pitch - camera.pitch),
        1e3 * abs(found.camera.position[2] - camera.position[2]),
        abs(np.degrees(np.angle(np.vdot(*level)))),
        found.wiring == wiring,
    )


if __name__ == "__main__":
    results = []
    for seed, (array, wiring, _) in enumerate(product(ARRAYS, WIRINGS, range(2))):
        try:
            results.append(trial(array, wiring, np.random.default_rng(seed)))
        except InputError as error:
            print(f"{array.preset}, {wiring}: refused: {error}")
            continue
        if not results[-1][3]:
            print(f"{array.preset}, {wiring}: misnamed")
    *errors, named = np.transpose(results)
    for name, each in zip(("pitch, degrees", "height, mm", "yaw, degrees"), errors, strict=True):
        print(f"{name}: mean {each.mean():.1f}, worst {each.max():.1f}")
    print(f"wiring named in {named.sum():.0f} of {seed + 1}")
