"""What `calibrate` tells the operator."""

from edge.calibration.camera import FACE_BELOW_CROWN_METRES, floor_in_view
from edge.calibration.solve import Calibration
from edge.config import Camera, Config

WIRINGS = {
    "as described": "The channels are in the order described.",
    "mirrored": "The array was mirrored: left and right were swapped. That is corrected.",
    "reordered": "The channels were in another order than described. [array] mics now follows it.",
}


def findings(
    found: Calibration, config: Config, before: Camera, height: float, spots: int
) -> list[str]:
    camera, array = found.camera, config.require_array()
    lines = [
        f"The camera is {camera.position[2]:.2f} m up (was {before.position[2]:.2f}), with pitch "
        f"{camera.pitch:g} (was {before.pitch:g}) and yaw {camera.yaw:g} (was {before.yaw:g}), "
        f"for a talker {height:.2f} m tall. It sees {found.view[0]:.0f} degrees across."
    ]
    if found.array is not array:
        lines += [
            f"The array has yaw {found.array.yaw:g} (was {array.yaw:g}).",
            WIRINGS[found.wiring],
        ]
    return [
        *lines,
        f"The remaining error over {spots} spots is {found.errors}.",
        _floor(config, camera, found.view, height - FACE_BELOW_CROWN_METRES),
    ]


def _floor(config: Config, camera: Camera, view: tuple[float, float], face_height: float) -> str:
    seen, share = floor_in_view(camera, view, config.zone, face_height)
    if not share:
        return "It sees none of the floor in [zone]; turn it, or correct the zone."
    (left, near), (right, far) = seen.min(0), seen.max(0)
    return (
        f"It sees a standing face over {share:.0%} of the zone's floor: y from {near:.1f} to "
        f"{far:.1f} m, and at the widest x from {left:.1f} to {right:.1f} m."
    )
