"""Rendered sound at an array: talkers in a room, by pyroomacoustics, and a crowd all around."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyroomacoustics as pra
from scipy import fft, signal

from edge.lab.rendering.staging import POSE_RATE, wander
from edge.lab.rendering.voices import excerpt
from edge.spatial.geometry import diffuse_mixing
from edge.units import RATE, Complexes, Floats

REFLECTION_ORDER = 18
# It moves the direct source too, so it is kept to what a mouth differs from a head's centre.
IMAGE_JITTER_METRES = 0.02
# A voice radiates all round at low frequencies and forwards at high ones.
CROSSOVER_HERTZ = 900
TREBLE_OMNI_SHARE = 0.62
# A moving talker gets a new room response this often.
PHRASE_SAMPLES = 2 * RATE
FADE_SAMPLES = 160
CROWD_VOICES = 5
MIXED_BANDS = 512

Mixing = Callable[[Floats, Floats], Floats | Complexes]


@dataclass(frozen=True)
class Room:
    size: Floats
    origin: Floats  # where the board's origin lies in the room
    absorption: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Room":
        width, ahead, behind = rng.uniform([8.5, 4, 0.25], [16, 10, 3.5])
        size = np.array([width, ahead + behind, rng.uniform(2.7, 5)])
        origin = np.array([rng.uniform(4.2, width - 4.2), behind, 0])
        absorption, _ = pra.inverse_sabine(rng.uniform(0.35, 0.95), size)
        return cls(size, origin, absorption)

    @classmethod
    def for_meetings(cls, rng: np.random.Generator) -> "Room":
        """A small room, with the origin under the middle of its table."""
        size = rng.uniform([4, 4, 2.5], [8, 6, 3.2])
        origin = (size / 2 + rng.uniform(-0.3, 0.3, 3)) * [1, 1, 0]
        return cls(size, origin, pra.inverse_sabine(rng.uniform(0.3, 0.7), size)[0])

    def response(
        self, mics: Floats, mouth: Floats, facing: float, pitch: float, seed: int
    ) -> Floats:
        """Impulse responses (mics, samples) from a talker who faces this way."""
        aim = pra.directivities.DirectionVector(facing % 360, float(np.clip(90 - pitch, 0, 180)))
        bands = []
        for pattern in (None, pra.directivities.CardioidFamily(aim, p=TREBLE_OMNI_SHARE)):
            # Jittered images avoid a perfect box's sweeping echoes; both bands need the same ones.
            pra.random.seed(numpy=seed, libroom=seed)
            room = pra.ShoeBox(
                self.size,
                fs=RATE,
                max_order=REFLECTION_ORDER,
                materials=pra.Material(self.absorption),
                use_rand_ism=True,
                max_rand_disp=IMAGE_JITTER_METRES,
            )
            room.add_microphone_array((mics + self.origin).T)
            inside = np.clip(mouth + self.origin, 0.1, self.size - 0.1)
            room.add_source(inside, directivity=pattern)
            room.compute_rir()
            bands.append([responses[0] for responses in room.rir])
        length = min(len(response) for band in bands for response in band)
        bass, treble = (np.array([response[:length] for response in band]) for band in bands)
        low_pass = signal.butter(2, CROSSOVER_HERTZ, fs=RATE, output="sos")
        return np.asarray(treble + signal.sosfiltfilt(low_pass, bass - treble), np.float32)


def phrases(length: int, longest: int = PHRASE_SAMPLES) -> list[slice]:
    """Pieces of so many samples of speech. They overlap by as much as `faded` takes off."""
    cuts = np.linspace(0, length, -(-length // longest) + 1).astype(int).tolist()
    return [slice(first, last + FADE_SAMPLES) for first, last in pairwise(cuts)]


def faded(samples: Floats) -> Floats:
    ramp = np.minimum(np.arange(len(samples)) / FADE_SAMPLES, 1)
    return np.asarray(samples * ramp * ramp[::-1])


def add_sound(mix: Floats, dry: Floats, response: Floats, start: int) -> None:
    """Add `dry`, heard through `response`, to `mix` (mics, samples) from sample `start`."""
    wet = signal.oaconvolve(response, dry[None].astype(np.float32), axes=1)
    wet = wet[:, : mix.shape[1] - start]
    mix[:, start : start + wet.shape[1]] += wet


def crowd(
    mics: Floats,
    length: int,
    voices: list[Floats],
    rng: np.random.Generator,
    talkers: int = CROWD_VOICES,
    mixing: Mixing = diffuse_mixing,
) -> Floats:
    """Babble (mics, samples) from all around, at about unit power, which slowly swells and ebbs."""
    babble = np.zeros((len(mics), length), np.float32)
    for channel in babble:
        for n in range(talkers):
            channel += excerpt(voices[n % len(voices)], length, rng)
    poses = length * POSE_RATE // RATE + 2
    decibels = rng.uniform(0.5, 3) * wander((1, poses), 2, rng)[0]
    swell = 10 ** (np.interp(np.arange(length) * POSE_RATE / RATE, range(poses), decibels) / 20)
    return np.asarray(from_all_around(babble, mics, mixing) * (swell / babble.std()), np.float32)


def any_mixing(rng: np.random.Generator, mics: Floats, hertz: Floats) -> Floats | Complexes:
    """Many matrices give the same coherence. Each leaves marks that no model may learn."""
    mixing = diffuse_mixing(mics, hertz)
    if rng.random() < 0.5:
        left, _, right = np.linalg.svd(mixing)
        return np.asarray(mixing @ (left @ right).swapaxes(1, 2))
    unrelated = rng.standard_normal((len(hertz), len(mics), 2 * len(mics))).view(complex)
    return np.asarray(mixing @ np.linalg.qr(unrelated).Q)


def from_all_around(signals: Floats, mics: Floats, mixing: Mixing = diffuse_mixing) -> Floats:
    """Mix unrelated `signals` (mics, samples) into what a diffuse field would put on the array."""
    size = fft.next_fast_len(-(-signals.shape[1] // 2 // MIXED_BANDS), real=True) * MIXED_BANDS
    spectra = fft.rfft(signals, 2 * size)
    bands = spectra[:, :size].reshape(len(mics), MIXED_BANDS, -1).swapaxes(0, 1)
    matrices = mixing(mics, (np.arange(MIXED_BANDS) + 0.5) * RATE / 2 / MIXED_BANDS)
    bands[:] = matrices.astype(bands.dtype) @ bands
    return np.asarray(fft.irfft(spectra)[:, : signals.shape[1]], np.float32)
