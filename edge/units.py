"""The core's clock and array types. Its time is the sample count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Point = tuple[float, float, float]

RATE = 16_000
SOUND_SPEED = 343.0
# A larger time in a user's file is a clock time, or not in seconds.
LONGEST_SECONDS = 30 * 86_400

FRAME_SAMPLES = 512
HOP_SAMPLES = 256
HOP_SECONDS = HOP_SAMPLES / RATE
# MUSIC's correlation matrix is taken over this many frames.
BLOCK_FRAMES = 5

# People are scored and decoded once a step.
STEP_HOPS = 2
STEP_SECONDS = STEP_HOPS * HOP_SECONDS

# The core works a whole tick at a time, so its arithmetic cannot depend on the caller's blocks.
TICK_STEPS = 4
TICK_HOPS = TICK_STEPS * STEP_HOPS
TICK_SECONDS = TICK_HOPS * HOP_SECONDS
