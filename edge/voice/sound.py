"""A whole recording as one channel in memory."""

import math

import numpy as np

from edge.audio.intake import Intake
from edge.errors import InputError
from edge.recording import Recording
from edge.units import RATE, Floats

BLOCK_SECONDS = 4.0
CHUNK_HOPS = 256
# The sound alone takes 230 MB for each hour.
LONGEST_HOURS = 12


def one_channel(recording: Recording) -> Floats:
    """At 16 kHz and unit power: one of an array's microphones, or else the channels' mean."""
    audio = recording.audio
    if audio.seconds > LONGEST_HOURS * 3600:
        raise InputError(f"{audio.path} is over {LONGEST_HOURS} hours long; split it")
    chosen = slice(None)
    if recording.config.array and len(recording.channels) > 1:
        # A mean would favour one direction. The middle one by level is neither dead nor buzzing.
        powers = sum(
            np.nan_to_num(block).var(0, float) for block in recording.blocks(BLOCK_SECONDS)
        )
        middle = np.argsort(powers)[len(recording.channels) // 2]
        chosen = slice(middle, middle + 1)

    samples = np.zeros(math.floor(audio.seconds * RATE), np.float32)
    blocks = (block[:, chosen].mean(1, keepdims=True) for block in recording.blocks(BLOCK_SECONDS))
    filled, energy = 0, 0.0
    for (chunk,) in Intake(1, audio.rate, CHUNK_HOPS).chunks(blocks):
        chunk = chunk[: len(samples) - filled]
        samples[filled : filled + len(chunk)] = chunk
        filled += len(chunk)
        energy += len(chunk) and len(chunk) * chunk.var(dtype=float)
    if energy:
        samples -= samples.mean()
        samples /= math.sqrt(energy / len(samples))
    else:
        samples[:] = 0
    return samples
