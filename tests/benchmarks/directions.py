"""Errors of whole-file `locate` beside pyroomacoustics' NormMUSIC, in degrees."""

import sys
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile

from edge.spatial.front import FrontEnd
from edge.spatial.geometry import scan_azimuths
from edge.spatial.onsets import WIDE_BINS
from edge.spatial.survey import survey_directions
from tests.support.arrays import errors, real_recordings, rendered_case
from tests.support.sound import line, ring

COMPACT = [ring(4, 0.032), ring(8, 0.1), line(4, 0.2)]
WIDE = [ring(5, 0.4), line(4, 0.9), line(12, 1.1)]
TAKES = 8


def peer(audio, mics, sources):
    spectra = pra.transform.stft.analysis(audio, 512, 256, win=pra.hann(512)).transpose(2, 1, 0)
    azimuths = np.radians(scan_azimuths(mics))
    music = pra.doa.NormMUSIC(mics.T, 16_000, 512, num_src=sources, azimuth=azimuths)
    music.locate_sources(spectra, freq_range=[300, 4000])
    return np.degrees(music.azimuth_recon)


def compare(title, cases):
    ours, theirs = [], []
    for mics, audio, truth in cases:
        found = survey_directions(FrontEnd(mics, WIDE_BINS), [audio], 16_000, len(truth))
        ours += [*errors(truth, found)]
        theirs += [*errors(truth, peer(audio, mics, len(truth)))]
    figures = (f"{figure(each):8.1f}" for each in (ours, theirs) for figure in (np.mean, np.max))
    print(f"{title:26}{len(cases):5}", *figures)


def main(data):
    print(f"{'':26}files     mean    worst  (peer's)  (worst)")
    if data.is_dir():
        real = [(m, soundfile.read(path)[0], truth) for path, m, truth in real_recordings(data)]
        for count in (1, 2, 3):
            compare(f"real, {count} sources", [case for case in real if len(case[2]) == count])
    rng = np.random.default_rng(2027)
    for title, arrays in (("rendered, compact", COMPACT), ("rendered, widely spaced", WIDE)):
        compare(
            title, [(m, *rendered_case(m, 1 + n % 2, rng)) for m in arrays for n in range(TAKES)]
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
