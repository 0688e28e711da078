"""From spots to the keys of board.toml, and what to tell the operator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edge.calibration.array import FINE_TURNS, TURNS, best_turn, solve_wiring
from edge.calibration.camera import FACE_BELOW_CROWN_METRES, floor_in_view, in_board_frame, level
from edge.calibration.spots import Spot, Spots
from edge.config import Array, Camera, Config
from edge.errors import InputError
from edge.spatial.geometry import azimuth_of, turn_between

LEAST_SPOTS, WANTED_SPOTS = 3, 5
LEAST_DEPTH_METRES, LEAST_WIDTH_DEGREES = 0.6, 20.0
MOUTH_BELOW_FACE_METRES = 0.04
WORST_DEGREES, WORST_METRES = 7.0, 0.08
WIRINGS = {
    "as described": "The channels are in the order described.",
    "mirrored": "The array was mirrored: left and right were swapped. That is corrected.",
    "reordered": "The channels were in another order than described. [array] mics now follows it.",
}


@dataclass(frozen=True)
class Calibration:
    array: dict[str, Any]
    camera: dict[str, Any]
    findings: list[str]


def lacking(spots: list[Spot], count: int) -> str | None:
    """What the talker should still do, if anything."""
    places = np.array([spot.place for spot in spots])
    if len(spots) >= 2 and np.ptp(places[:, 1]) < LEAST_DEPTH_METRES:
        return "talk from a spot well nearer to the camera, or farther from it"
    if len(spots) >= 2 and np.ptp(azimuth_of(places)) < LEAST_WIDTH_DEGREES:
        return "talk from a spot well to one side"
    return "stand still and talk at another spot" if len(spots) < count else None


def solve(
    config: Config,
    camera: Camera,
    gathered: Spots,
    height: float,
    view: tuple[float, float],
    turn_camera: bool,
) -> Calibration:
    """The array is turned to agree with the camera, or with `turn_camera` the other way round."""
    spots, hertz, array = gathered.done, gathered.front.hertz, config.require_array()
    broken = [fault for fault in gathered.front.faults_so_far if "clipping" not in fault]
    if broken:
        raise InputError(f"the array has a fault to mend first: {'; '.join(broken)}")
    if not gathered.anyone_seen:
        raise InputError("the camera saw nobody; face it, 1 to 3 m away, and see that it is lit")
    if advice := lacking(spots, LEAST_SPOTS):
        raise InputError(
            f"{len(spots)} spots were seen and heard, which is not enough; also {advice}"
        )

    places, face_height = np.array([spot.place for spot in spots]), height - FACE_BELOW_CROWN_METRES
    found = level(places, camera, face_height)
    mouths = in_board_frame(places, found) - [0, 0, MOUTH_BELOW_FACE_METRES]
    findings = []
    if turn_camera:
        pivot, around = np.array(found.position), np.arange(TURNS[0], -TURNS[0], 0.5)
        turn, misses = best_turn(array, hertz, spots, mouths, pivot, around)
        found = found.model_copy(update={"yaw": _degrees(found.yaw + turn)})
        turned = array
    else:
        turned, wiring = solve_wiring(_beside(array, found), hertz, spots, mouths)
        turn, misses = best_turn(
            turned, hertz, spots, mouths, np.array(turned.position), FINE_TURNS
        )
        turned = turned.model_copy(update={"yaw": _degrees(turned.yaw - turn)})
        findings += [f"The array has yaw {turned.yaw:g} (was {array.yaw:g}).", WIRINGS[wiring]]

    degrees = float(np.abs(misses).mean())
    metres = float(np.abs(in_board_frame(places, found)[:, 2] - face_height).mean())
    errors = f"{degrees:.1f} degrees between voice and face, and {metres * 1e3:.0f} mm in height"
    if degrees > WORST_DEGREES or metres > WORST_METRES:
        raise InputError(
            f"the spots do not agree ({errors}), so nothing was changed; check [array] mics and "
            "[[camera]] fov, and have one person stand upright and talk in a quiet moment"
        )
    return Calibration(
        {key: new for key, new in turned if new != getattr(array, key) or key == "yaw"},
        found.model_dump(include={"position", "yaw", "pitch"}),
        [
            f"The camera is {found.position[2]:.2f} m up (was {camera.position[2]:.2f}), with "
            f"pitch {found.pitch:g} (was {camera.pitch:g}) and yaw {found.yaw:g} "
            f"(was {camera.yaw:g}), for a talker {height:.2f} m tall.",
            *findings,
            f"The remaining error over {len(spots)} spots is {errors}.",
            _floor(config, found, view, face_height),
        ],
    )


def _beside(array: Array, camera: Camera) -> Array:
    """An array that has not been placed is taken to be on top of the camera."""
    if "position" in array.model_fields_set:
        return array
    above = np.subtract(array.position, Camera().position)
    return array.model_copy(update={"position": tuple((camera.position + above).round(3).tolist())})


def _floor(config: Config, camera: Camera, view: tuple[float, float], face_height: float) -> str:
    seen, share = floor_in_view(camera, view, config.zone, face_height)
    if not share:
        return "It sees none of the floor in [zone]; turn it, or correct the zone."
    (left, near), (right, far) = seen.min(0), seen.max(0)
    return (
        f"It sees a standing face over {share:.0%} of the zone's floor: y from {near:.1f} to "
        f"{far:.1f} m, and at the widest x from {left:.1f} to {right:.1f} m."
    )


def _degrees(angle: float) -> float:
    return round(float(turn_between(0, angle)), 1)
