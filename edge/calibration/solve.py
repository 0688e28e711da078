"""From spots to the keys of board.toml."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edge.calibration.array import (
    ALL_TURNS,
    FINE_TURNS,
    Wiring,
    best_turn,
    heard_delays,
    solve_wiring,
)
from edge.calibration.camera import FACE_BELOW_CROWN_METRES, in_board_frame, level
from edge.calibration.spots import Spot, Spots
from edge.config import Array, Camera
from edge.errors import InputError
from edge.spatial.geometry import azimuth_of, turn_between
from edge.vision.cameras.job import has_depth

LEAST_SPOTS, WANTED_SPOTS = 3, 5
LEAST_DEPTH_METRES, LEAST_WIDTH_DEGREES = 0.6, 20.0
MOUTH_BELOW_FACE_METRES = 0.04
WORST_DEGREES, WORST_METRES = 7.0, 0.08
FOV_DEGREES, FINE_FOV_DEGREES = range(40, 131, 10), range(-6, 7, 2)
POSE_KEYS = ("mics", "position", "yaw", "pitch", "roll")


@dataclass(frozen=True)
class Calibration:
    array: Array
    camera: Camera
    wiring: Wiring
    view: tuple[float, float]
    # What is left: between voice and face, and in the face's height.
    degrees: float
    metres: float

    @property
    def errors(self) -> str:
        angle, height = f"{self.degrees:.1f} degrees", f"{self.metres * 1e3:.0f} mm"
        return f"{angle} between voice and face, and {height} in height"

    def array_keys(self, old: Array | None) -> dict[str, Any]:
        """What to change in a file that describes `old`. Giving `yaw` says that it is mounted."""
        new = {key: getattr(self.array, key) for key in POSE_KEYS}
        return {k: v for k, v in new.items() if k == "yaw" or v != getattr(old, k, None)}

    def camera_keys(self) -> dict[str, Any]:
        return self.camera.model_dump(
            include={"position", "yaw", "pitch", "fov"}, exclude_none=True
        )


def lacking(spots: list[Spot], count: int) -> str | None:
    """What the talker should still do, if anything."""
    places = np.array([spot.place for spot in spots])
    if len(spots) >= 2 and np.ptp(places[:, 1]) < LEAST_DEPTH_METRES:
        return "talk from a spot well nearer to the camera, or farther from it"
    if len(spots) >= 2 and np.ptp(azimuth_of(places)) < LEAST_WIDTH_DEGREES:
        return "talk from a spot well to one side"
    return "stand still and talk at another spot" if len(spots) < count else None


def solve(
    array: Array,
    camera: Camera,
    gathered: Spots,
    height: float,
    view: tuple[float, float],
    turn_camera: bool,
) -> Calibration:
    """The array is turned to agree with the camera, or with `turn_camera` the other way round."""
    spots = gathered.done
    broken = [fault for fault in gathered.front.faults_so_far if "clipping" not in fault]
    if broken:
        raise InputError(f"the array has a fault to mend first: {'; '.join(broken)}")
    if not gathered.anyone_seen:
        raise InputError("the camera saw nobody; face it, 1 to 3 m away, and see that it is lit")
    if advice := lacking(spots, LEAST_SPOTS):
        raise InputError(
            f"{len(spots)} spots were seen and heard, which is not enough; also {advice}"
        )

    face_height, hertz = height - FACE_BELOW_CROWN_METRES, gathered.front.hertz
    seen, heard = np.array([spot.place for spot in spots]), heard_delays(array, hertz, spots)
    tangents = np.tan(np.radians(view) / 2)

    def attempt(across: float) -> Calibration:
        # Without depth, a longer lens than was thought puts every face farther ahead.
        longer = tangents[0] / math.tan(math.radians(across) / 2)
        places = seen * [1, longer, 1]
        found = level(places, camera, face_height)
        faces = in_board_frame(places, found)
        mouths = faces - [0, 0, MOUTH_BELOW_FACE_METRES]
        turned: Array = array
        wiring: Wiring = "as described"
        if turn_camera:
            turn, misses = best_turn(array, hertz, spots, mouths, found.position, ALL_TURNS)
            found = found.model_copy(update={"yaw": _degrees(found.yaw + turn)})
        else:
            turned, wiring = solve_wiring(_beside(array, found), heard, mouths)
            turn, misses = best_turn(turned, hertz, spots, mouths, turned.position, FINE_TURNS)
            turned = turned.model_copy(update={"yaw": _degrees(turned.yaw - turn)})
        up = 2 * math.degrees(math.atan(tangents[1] / longer))
        errors = float(np.abs(misses).mean()), float(np.abs(faces[:, 2] - face_height).mean())
        return Calibration(turned, found, wiring, (across, up), *errors)

    if camera.fov or has_depth(camera.source):
        best = attempt(view[0])
    else:
        rough = min(map(attempt, FOV_DEGREES), key=lambda each: each.degrees).view[0]
        best = min((attempt(rough + n) for n in FINE_FOV_DEGREES), key=lambda each: each.degrees)
        best = replace(best, camera=best.camera.model_copy(update={"fov": best.view[0]}))
    if best.degrees > WORST_DEGREES or best.metres > WORST_METRES:
        raise InputError(
            f"the spots do not agree ({best.errors}), so nothing was changed; check [array] mics "
            "and [[camera]] fov, and have one person stand upright and talk in a quiet moment"
        )
    return best


def _beside(array: Array, camera: Camera) -> Array:
    """An array that has not been placed is taken to be on top of the camera."""
    if "position" in array.model_fields_set:
        return array
    above = np.subtract(array.position, Camera().position)
    return array.model_copy(update={"position": tuple((camera.position + above).round(3).tolist())})


def _degrees(angle: float) -> float:
    return round(float(turn_between(0, angle)), 1)
