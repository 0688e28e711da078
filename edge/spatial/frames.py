"""Directions frame by frame: the peaks of the far-field MUSIC spectrum every 16 ms."""

from collections.abc import Iterable, Iterator

from edge.audio.intake import Intake
from edge.spatial.front import FrontEnd
from edge.spatial.music import CircleScan
from edge.spatial.peaks import highest_peaks
from edge.spatial.stft import BLOCK_DELAY_HOPS
from edge.spatial.subspace import NO_ENERGY, signal_subspace
from edge.units import HOP_SAMPLES, HOP_SECONDS, Floats

# Long enough to hide NumPy's cost for each call, and short enough to stay in the cache.
CHUNK_HOPS = 64


def frame_directions(
    front: FrontEnd, blocks: Iterable[Floats], rate: int, sources: int
) -> Iterator[list[tuple[float, list[float]]]]:
    """In chunks: each block's central time, and up to `sources` azimuths, strongest first."""
    intake = Intake(len(front.mics), rate, CHUNK_HOPS)
    scan, scanned = CircleScan(front.mics, front.hertz), front.mics
    hop = -BLOCK_DELAY_HOPS
    for chunk in intake.chunks(blocks, pad_samples=(BLOCK_DELAY_HOPS + 1) * HOP_SAMPLES):
        found: list[list[float]] = [[]] * CHUNK_HOPS
        if (spectra := front.push(chunk)) is not None:
            if front.mics is not scanned:
                scan, scanned = CircleScan(front.mics, front.hertz), front.mics
            subspace = signal_subspace(spectra, sources)
            peaks = highest_peaks(scan.spectrum(subspace), sources, scan.circular)
            peaks[subspace.power.max(1) <= NO_ENERGY] = -1
            grid = scan.azimuths.tolist()
            found = [[grid[peak] for peak in row if peak >= 0] for row in peaks.tolist()]
        timed = ((n * HOP_SECONDS, azimuths) for n, azimuths in enumerate(found, hop))
        yield [(time, azimuths) for time, azimuths in timed if 0 <= time < intake.seconds]
        hop += CHUNK_HOPS
