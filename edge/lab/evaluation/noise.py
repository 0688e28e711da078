"""A recording with a crowd added all around it (section 5.1 of the gaze paper)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
import soxr

from edge.lab.rendering.acoustics import CROWD_VOICES, crowd
from edge.lab.rendering.voices import find_voices, read_voice, synthetic_voice
from edge.recording import Recording
from edge.turns.speech import Speech, activity
from edge.units import RATE, Floats

# The crowd repeats after this long, so that memory does not grow with the recording.
LOOP_SECONDS = 60
LEVEL_BLOCK_SECONDS = 0.1


@dataclass(frozen=True, kw_only=True)
class Noisy(Recording):
    noise: Floats  # (samples, mics), at the file's rate

    def blocks(self, seconds: float) -> Iterator[Floats]:
        first = 0
        for block in super().blocks(seconds):
            yield block + self.noise.take(first + np.arange(len(block)), axis=0, mode="wrap")
            first += len(block)


def with_crowd(
    recording: Recording, speech: Sequence[Speech], snr_db: float, voices_folder: Path | None
) -> Noisy:
    """The crowd is `snr_db` under the recording's power while anyone speaks."""
    powers = np.array(
        [np.nan_to_num(b).var(0).mean() for b in recording.blocks(LEVEL_BLOCK_SECONDS)]
    )
    talk = [*activity(speech, (np.arange(len(powers)) + 0.5) * LEVEL_BLOCK_SECONDS).values()]
    power = np.mean(powers[np.any(talk, axis=0)] if np.any(talk) else powers)

    rng, array = np.random.default_rng(crc32(recording.name.encode())), recording.config.array
    if voices_folder:
        voices = [read_voice(files) for files in find_voices(voices_folder)[:CROWD_VOICES]]
    else:
        voices = [synthetic_voice(rng) for _ in range(CROWD_VOICES)]
    count = len(recording.channels)
    mics = array.positions() if array and count > 1 else np.zeros((1, 3))
    length = round(min(recording.audio.seconds + 1, LOOP_SECONDS) * RATE)
    noise = soxr.resample(crowd(mics, length, voices, rng).T, RATE, recording.audio.rate)
    noise *= np.sqrt(power) * 10 ** (-snr_db / 20) / noise.std()
    return Noisy(**vars(recording), noise=noise)
