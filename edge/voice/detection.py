"""Speech or not, from the level alone."""

import numpy as np
from scipy import ndimage

from edge.units import Bools, Floats
from edge.voice.mfcc import FRAME_RATE

SMOOTHING_FRAMES = 9
# The noise floor is the least level within this many frames, so it can follow a fan or a crowd.
FLOOR_FRAMES = 30 * FRAME_RATE
# Speech is this share of the way from the floor to the loudest level near it, and clear of hiss.
RISE_SHARE, LEAST_RISE_DECIBELS = 0.12, 3.0
MUTED_DECIBELS = -55.0
GATED_SHARE, GATED_RANGE_DECIBELS = 0.1, 40.0
LONGEST_PAUSE_FRAMES, SHORTEST_SPEECH_FRAMES = 41, 17


def detect_speech(decibels: Floats) -> Bools:
    if not len(decibels):
        return np.zeros(0, bool)
    level = ndimage.uniform_filter1d(decibels, SMOOTHING_FRAMES)
    loudest = ndimage.maximum_filter1d(level, FLOOR_FRAMES)
    lulls = ndimage.maximum_filter1d(level, SHORTEST_SPEECH_FRAMES)
    # Next to digital silence the level says nothing of the room's noise.
    muted = ndimage.maximum_filter1d(
        decibels < MUTED_DECIBELS, SHORTEST_SPEECH_FRAMES + SMOOTHING_FRAMES
    )
    floor = np.minimum(
        ndimage.minimum_filter1d(np.where(muted, np.inf, lulls), FLOOR_FRAMES), loudest
    )
    # But where a noise gate mutes every pause, the quietest of what is left is speech too.
    gated = ndimage.uniform_filter1d(muted.astype(float), FLOOR_FRAMES) > GATED_SHARE
    floor = np.where(gated, np.maximum(loudest - GATED_RANGE_DECIBELS, MUTED_DECIBELS), floor)
    loud = level > floor + np.maximum(RISE_SHARE * (loudest - floor), LEAST_RISE_DECIBELS)
    bridged = ndimage.grey_closing(loud, LONGEST_PAUSE_FRAMES, mode="nearest")
    return np.asarray(ndimage.grey_opening(bridged, SHORTEST_SPEECH_FRAMES, mode="constant"))
