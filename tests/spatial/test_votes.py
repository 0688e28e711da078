"""Whitened cells, their votes, and the tracks that follow them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.lab.rendering.acoustics import from_all_around
from edge.spatial.cells import BINS, HERTZ, Whitening
from edge.spatial.stft import Stft
from edge.spatial.vote_tracks import VoteTracks
from edge.spatial.votes import Ballot
from tests.support.sound import CENTRE, degrees_apart, grid, head_at, heard, line, ring

ARRAYS = [ring(4, 0.032), ring(7, 0.1), line(4, 0.2), line(19, 0.9), grid(3, 3, 0.05)]


def ticks(whitening, audio):
    stft = Stft(audio.shape[1], BINS)
    chunks = audio[: len(audio) // 2048 * 2048].reshape(-1, 2048, audio.shape[1])
    return [cells for chunk in chunks if (cells := whitening.cells(stft.push(chunk.T)))]


def follow(mics, audio):
    whitening, tracks = Whitening(CENTRE + mics), VoteTracks(CENTRE + mics)
    ballot = Ballot(whitening, tracks.grid)
    for n, cells in enumerate(ticks(whitening, audio)):
        tracks.tidy(n * 0.128, [], [])
        tracks.hear(n * 0.128, ballot.count(cells, np.zeros_like(cells.energy)), [])
    return tracks


@pytest.mark.parametrize("mics", ARRAYS)
def test_a_crowd_gives_each_beam_the_coherence_that_it_expects(mics):
    noise = np.random.default_rng(0).standard_normal((len(mics), 96_000), np.float32)
    whitening = Whitening(CENTRE + mics)
    beams = whitening.steer(np.array([head_at(30), head_at(90)]))
    cells = ticks(whitening, 0.01 * from_all_around(noise, mics).T)
    found = np.mean([beams.coherence(each.vectors).mean(1) for each in cells], axis=0)
    assert np.abs(found - beams.chance)[:, HERTZ > 1500].mean() < 0.03


def test_a_talker_is_coherent_at_their_own_place_whatever_the_microphones_gains():
    mics = CENTRE + ring(4, 0.032)
    audio = heard(mics, [(head_at(60), 0.5, 4)], 4, noise=1e-5) * np.float32([1, 1.5, 0.7, 1.2])
    whitening = Whitening(mics)
    beams = whitening.steer(np.array([head_at(60), head_at(150)]))
    own, other = np.median(beams.coherence(ticks(whitening, audio)[-1].vectors), axis=(1, 2))
    assert own > 0.97
    assert other < 0.3


@settings(max_examples=15)
@given(st.integers(0, len(ARRAYS) - 1), st.floats(30, 80), st.floats(30, 70), st.floats(0.9, 2))
def test_two_who_talk_at_once_get_a_track_each(array, first, apart, distance):
    places = np.array([head_at(first, distance), head_at(first + apart)])
    audio = heard(CENTRE + ARRAYS[array], [(place, 0.5, 3) for place in places], 3)
    tracks = follow(ARRAYS[array], audio)
    strongest = sorted(tracks.attended, key=lambda track: -track.peaks)[:2]
    found = sorted(track.azimuth for track in strongest)
    assert degrees_apart(found, tracks.bearings(places)).max() < 4
    # A line hears a cone, so its bearings may lean a little towards broadside.
    is_line = not ARRAYS[array][:, 1].any()
    assert tracks.bearings(places) == pytest.approx(
        [first, first + apart], abs=5 if is_line else 1e-6
    )


@pytest.mark.parametrize("distance", [0.9, 3.3])
def test_a_long_line_hears_how_far_away_a_talker_is(distance):
    mics = line(19, 0.9)
    tracks = follow(mics, heard(CENTRE + mics, [(head_at(70, distance), 0.5, 3)], 3))
    place = tracks.place(max(tracks.attended, key=lambda track: track.peaks))
    assert np.linalg.norm((place - CENTRE)[:2]) == pytest.approx(distance, rel=0.2)
