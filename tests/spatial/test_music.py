from itertools import chain

import numpy as np
import pytest

from edge.lab.rendering.acoustics import Room, add_sound
from edge.spatial.frames import frame_directions
from edge.spatial.front import FrontEnd
from edge.spatial.music import CircleScan, Scan
from edge.spatial.peaks import highest_peaks
from edge.spatial.stft import SPEECH_BINS, Stft, hertz
from edge.spatial.subspace import signal_subspace
from tests.support.sound import CENTRE, degrees_apart, grid, heard, line, ring, towards, voice

ARRAYS = {
    "pair": line(2, 0.08),
    "ring4": ring(4, 0.032),
    "ring8": ring(8, 0.1),
    "line19": line(19, 0.9),
    "grid32": grid(8, 4, 0.04),
}


def equation_1(audio, mics, azimuths, sources):
    """The paper's formula as written: each block's M x M correlation matrix and noise subspace."""
    frames = np.lib.stride_tricks.sliding_window_view(audio.astype(float), 512, axis=0)[::256]
    spectra = np.fft.rfft(frames * np.sin(np.pi * np.arange(512) / 512) ** 2)[..., 10:128]
    leads = mics @ np.array([towards(azimuth, 1) for azimuth in azimuths]).T / 343
    t = np.exp(2j * np.pi * np.arange(10, 128)[:, None, None] * 16_000 / 512 * leads)
    for first in range(len(spectra) - 4):
        block = spectra[first : first + 5].T
        noise = np.linalg.eigh(block @ block.conj().swapaxes(1, 2))[1][..., :-sources]
        p = len(mics) / (np.abs(noise.conj().swapaxes(1, 2) @ t) ** 2).sum(1)
        yield (p / p.max(1, keepdims=True)).mean(0)


def two_talkers_in_a_room(mics):
    rng = np.random.default_rng(1)
    room, mix = Room.random(rng), rng.normal(0, 0.02, (len(mics), 150 * 256)).astype(np.float32)
    for n, azimuth in enumerate((50, 115)):
        response = room.response(CENTRE + mics, CENTRE + towards(azimuth, 1.8), azimuth + 180, 0, n)
        add_sound(mix, voice(n), response, 0)
    return mix


@pytest.mark.parametrize("name", ARRAYS)
def test_peaks_agree_with_a_direct_evaluation_of_equation_1(name):
    mics = ARRAYS[name]
    audio, sources = two_talkers_in_a_room(mics), min(2, len(mics) - 1)
    scan = CircleScan(mics, hertz(SPEECH_BINS))
    # The first five blocks reach into the silence before the recording.
    ours = scan.spectrum(signal_subspace(Stft(len(mics)).push(audio), sources))[5:]
    direct = np.array(list(equation_1(audio.T, mics, scan.azimuths, sources)))

    peaks = [np.sort(highest_peaks(each, sources, scan.circular)) for each in (ours, direct)]
    assert (degrees_apart(*peaks) <= 1).all(1).mean() >= 0.99
    assert np.quantile(np.abs(ours - direct), 0.99) < 0.01


def test_a_near_head_below_a_long_line_needs_its_3d_position():
    mics, head = line(19, 0.9), towards(40, 1.0, -0.45)
    spectra = Stft(19).push(heard(mics, [(head, 0, 0.512)], 0.512).T)
    scan = Scan.at(mics, hertz(SPEECH_BINS), np.array([head, towards(40, 1.0), towards(40, 100)]))
    at_head, level, far = scan.spectrum(signal_subspace(spectra, 1)).mean(0)
    assert at_head > 0.9
    assert max(level, far) < 0.3


def test_frames_are_stamped_with_the_moment_they_describe():
    mics = ring(6, 0.05)
    audio = heard(mics, [(towards(200, 50), 0, 1), (towards(310, 50), 1, 2)], 2, noise=1e-4)
    times, azimuths = zip(
        *chain(*frame_directions(FrontEnd(mics), [audio], 16_000, 1)), strict=True
    )
    np.testing.assert_allclose(times, np.arange(125) * 0.016)
    azimuths = np.ravel(azimuths)
    assert np.median(azimuths[:55]) == 200
    assert np.median(azimuths[70:]) == 310
    assert times[np.flatnonzero(azimuths > 255)[0]] == pytest.approx(1, abs=0.06)


def test_peaks_wrap_round_a_circle_and_fold_at_the_ends_of_a_line():
    spectrum = np.array([[5.0, 1, 3, 2, 6]])
    assert highest_peaks(spectrum, 3, circular=True).tolist() == [[4, 2, -1]]
    assert highest_peaks(spectrum, 3, circular=False).tolist() == [[4, 0, 2]]
