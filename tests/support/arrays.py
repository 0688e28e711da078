"""Recordings with known directions, real and rendered, for tests and benchmarks."""

from collections import defaultdict
from itertools import permutations

import numpy as np

from edge.config import Array, Config
from edge.diarization import diarize
from edge.diarization.request import Request
from edge.formats.results import Utterance
from edge.lab.rendering.acoustics import Room, add_sound
from edge.spatial.geometry import aperture, scan_azimuths
from tests.support.sound import degrees_apart, towards, voice

RESPEAKER = 0.02285 * np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
KINECT = np.outer([-0.113, 0.036, 0.076, 0.113], [1, 0, 0])


def real_recordings(data):
    """Each labelled file, with its microphones and true azimuths."""
    yield data / "arrays/kinect/75.flac", KINECT, [75]
    paths = sorted((data / "arrays/respeaker4").glob("*.flac"))
    assert paths, f"{data} has no recordings of the ReSpeaker"
    for path in paths:
        yield path, RESPEAKER, [int(part) for part in path.stem.split("_at_")[0].split("_")]


def talkers_in(path, mics):
    """The azimuth and the seconds of talk of each person whom `diarize` finds."""
    request, talk = Request(config=Config(array=Array(mics=mics.tolist()))), defaultdict(list)
    for result in diarize(request.open(path), request):
        if isinstance(result, Utterance):
            talk[result.person].append((result.azimuth, result.end - result.start))
    columns = (np.transpose(rows) for rows in talk.values())
    return sorted((np.average(a, weights=seconds), seconds.sum()) for a, seconds in columns)


def rendered_case(mics, count, rng):
    """Five seconds of `count` people talking at once in a room, and their azimuths."""
    is_line = len(scan_azimuths(mics)) < 360
    first, gap = rng.uniform(25, 80) if is_line else rng.uniform(0, 360), rng.uniform(25, 70)
    azimuths = (first + gap * np.arange(count)) % 360
    room = Room(
        np.array([8.0, 7.0, 3.2]), rng.uniform([3.5, 3, 0], [4.5, 4, 0]), rng.uniform(0.2, 0.5)
    )
    centre, mix = np.array([0, 0, 1.2]), np.zeros((len(mics), 80_000), np.float32)
    for n, azimuth in enumerate(azimuths):
        distance = rng.uniform(max(1.2, 1.5 * aperture(mics)), 2.5)
        mouth = centre + towards(azimuth, distance, 0 if is_line else rng.uniform(0, 0.6))
        add_sound(mix, voice(n), room.response(centre + mics, mouth, azimuth + 180, 0, n), 0)
    mix = 0.03 * (mix / mix.std() + rng.normal(0, 0.05, mix.shape))
    return mix.T.astype(np.float32), azimuths


def errors(truth, found):
    """Degrees off for each true source. Too few answers are reused, and none is 180 off."""
    if not len(found):
        return np.full(len(truth), 180.0)
    padded = np.resize(found, len(truth))
    return min((degrees_apart(truth, order) for order in permutations(padded)), key=sum)


def worst_error(truth, found):
    return errors(truth, found).max()
