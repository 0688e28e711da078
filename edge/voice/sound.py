"""A whole recording as one channel in memory."""

import math

import numpy as np

from edge.audio.intake import Intake
from edge.errors import InputError
from edge.recording import BLOCK_SECONDS, Recording
from edge.units import RATE, Floats

CHUNK_HOPS = 256
# The sound alone takes 230 MB for each hour.
LONGEST_HOURS = 12


def one_channel(recording: Recording) -> Floats:
    """At 16 kHz and unit power: one of an array's microphones, or else the channels' mean."""
    audio = recording.audio
    if audio.seconds > LONGEST_HOURS * 3600:
        raise InputError(f"{audio.path} is over {LONGEST_HOURS} hours long; split it")
    chosen = _channels(recording) if len(recording.channels) > 1 else slice(None)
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


def _channels(recording: Recording) -> slice:
    with_mean = (np.nan_to_num(np.c_[b, b.mean(1)]) for b in recording.blocks(BLOCK_SECONDS))
    *powers, of_mean = np.sum([block.var(0, float) for block in with_mean], axis=0)
    ranked = np.argsort(powers)
    if recording.config.array:
        # A mean would favour one direction. The middle one by level is neither dead nor buzzing.
        one = ranked[len(ranked) // 2]
    elif of_mean < max(powers) / (2 * len(powers)) ** 2:
        # Channels that are wired in opposite phase cancel.
        one = ranked[-1]
    else:
        return slice(None)
    return slice(one, one + 1)
