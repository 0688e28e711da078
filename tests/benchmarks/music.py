"""`locate --frames` and `diarize` beside pyroomacoustics' NormMUSIC, in CPU seconds per second.

Ours is the whole command, with start-up, reading, the STFT and printing. Theirs is only the calls
to `locate_sources`, on the first seconds of the same file. Both use 512/256, blocks of 5, 118 bins
and two sources. They scan 181 angles; for a ring we scan 360. The machine's speed drifts, so the
three take turns, and the least of each counts.
"""

import tempfile
import time

import numpy as np
import pyroomacoustics as pra
import soundfile

from tests.benchmarks.measure import ARRAYS, cost, long_recording

TARGETS = {4: 20, 8: 25, 19: 60}
PEER_SECONDS = 4
TURNS = 3


def peer_cost(folder, mics):
    audio, rate = soundfile.read(folder / "audio.wav", frames=PEER_SECONDS * 16_000)
    spectra = pra.transform.stft.analysis(audio, 512, 256, win=pra.hann(512)).transpose(2, 1, 0)
    music = pra.doa.NormMUSIC(mics.T, rate, 512, num_src=2, azimuth=np.radians(np.arange(181)))
    blocks, began = spectra.shape[2] - 4, time.process_time()
    for first in range(blocks):
        music.locate_sources(spectra[:, :, first : first + 5], freq_bins=np.arange(10, 128))
    return (time.process_time() - began) / (blocks * 256 / rate)


def one_turn(folder, seconds, mics):
    return (
        peer_cost(folder, mics),
        cost("locate", folder, "--frames", "--sources", "2", repeats=1)[0] / seconds,
        cost("diarize", folder, repeats=1)[0] / seconds,
    )


def main():
    print("channels  seconds  pyroomacoustics  posterboard  times less  target  diarize")
    with tempfile.TemporaryDirectory() as scratch:
        for channels, mics in ARRAYS.items():
            for rounds in (1, 4, 20):
                folder, seconds = long_recording(scratch, channels, rounds)
                turns = [one_turn(folder, seconds, mics) for _ in range(TURNS)]
                theirs, ours, whole = np.min(turns, axis=0)
                print(
                    f"{channels:8}  {seconds:7}  {theirs:15.3f}  {ours:11.4f}  "
                    f"{theirs / ours:10.1f}  {TARGETS[channels]:6}  "
                    f"{whole:.4f} ({theirs / whole:.1f} times less)"
                )


if __name__ == "__main__":
    main()
