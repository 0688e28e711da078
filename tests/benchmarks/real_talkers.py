"""Whom the default model finds in real array recordings, with no camera."""

import sys
from pathlib import Path

from tests.support.arrays import real_recordings, talkers_in


def main(data):
    for path, mics, truth in real_recordings(data):
        found = talkers_in(path, mics)
        told = ", ".join(f"{azimuth:.0f} for {seconds:.1f} s" for azimuth, seconds in found)
        print(f"{path.stem:22} truly {truth!s:16} found {told}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
