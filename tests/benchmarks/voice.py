"""CPU and memory of `ib` and `voice` on 10, 60 and 120 minutes of rendered meetings."""

import sys
import tempfile
from pathlib import Path

import soundfile

from tests.benchmarks.measure import cost


def main(meetings):
    """`meetings` is a folder of ten-minute recordings, which are joined end to end."""
    takes = sorted(meetings.glob("*/audio.wav"))
    print("method  minutes  CPU s  peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        for count in (1, 6, 12):
            with soundfile.SoundFile(path := Path(scratch, "long.wav"), "w", 16_000, 1) as file:
                for take in takes[:count]:
                    file.write(soundfile.read(take, dtype="int16")[0])
            minutes = soundfile.info(path).duration / 60
            for method in ("ib", "voice"):
                cpu, memory = cost("diarize", path, "--method", method, repeats=1)
                print(f"{method:6}  {minutes:7.0f}  {cpu:5.1f}  {memory:7.0f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
