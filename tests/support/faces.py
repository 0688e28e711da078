"""MediaPipe in this very process, which loses the network on import as a camera's process does."""

from contextlib import closing

from edge.vision.cameras.sandbox import deny_network

deny_network()

import cv2  # noqa: E402
import mediapipe  # noqa: E402

from edge.lab.pose import collect, fit  # noqa: E402
from edge.vision.face_models import find_face_models  # noqa: E402
from edge.vision.faces.follower import Follower  # noqa: E402, F401
from edge.vision.faces.landmarker import Landmarker, with_detector  # noqa: E402
from edge.vision.faces.pose import PoseModel  # noqa: E402
from edge.vision.faces.stills import see_still  # noqa: E402, F401

cv2.setNumThreads(1)


def landmarker():
    return closing(Landmarker(find_face_models()))


def held_out_models(folder):
    """For each person of Pointing'04, a pose model that has never seen them."""
    examples = collect(folder)
    return {
        int(person): PoseModel(fit([each for each in examples if each.person != person]))
        for person in {each.person for each in examples}
    }


def peer_landmarker(full_range, faces=1, mode="IMAGE"):
    """MediaPipe's landmarker as it comes, or with the full-range detector put into it."""
    detector, task = (path.read_bytes() for path in find_face_models())
    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(
            model_asset_buffer=with_detector(task, detector) if full_range else task
        ),
        running_mode=vision.RunningMode[mode],
        num_faces=faces,
        min_face_presence_confidence=0 if full_range else 0.5,
        output_facial_transformation_matrixes=True,
    )
    return vision.FaceLandmarker.create_from_options(options)


def mediapipe_image(picture):
    return mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
