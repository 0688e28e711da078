"""Quick free-field sound for tests. It shares no acoustics with the product or its simulator."""

from functools import cache

import numpy as np
import soundfile
import soxr

from edge.lab.rendering.voices import synthetic_voice

RATE = 16_000
CENTRE = np.array([0, 0.08, 1.95])


def ring(count, radius):
    angles = 2 * np.pi * np.arange(count) / count
    return radius * np.c_[np.cos(angles), np.sin(angles), np.zeros(count)]


def line(count, length):
    return np.c_[np.linspace(-length / 2, length / 2, count), np.zeros((count, 2))]


def grid(columns, rows, spacing):
    places = np.indices((columns, rows, 1)).reshape(3, -1).T * spacing
    return places - places.mean(0)


def towards(azimuth, distance, rise=0.0):
    angle = np.radians(azimuth)
    return np.array([distance * np.cos(angle), distance * np.sin(angle), rise])


def head_at(azimuth, distance=1.4):
    return CENTRE + towards(azimuth, distance, -0.35)


def degrees_apart(one, other):
    return np.abs((np.subtract(one, other) + 180) % 360 - 180)


@cache
def voice(number):
    return synthetic_voice(np.random.default_rng(100 + number), seconds=12)


def heard(mics, talks, seconds, noise=1e-3, seed=0):
    """(samples, mics) of `talks`, each (place, start, end), over noise of its own in each mic."""
    audio = np.random.default_rng(seed).normal(0, noise, (round(seconds * RATE), len(mics)))
    for number, (place, start, end) in enumerate(talks):
        first, last = round(start * RATE), round(end * RATE)
        dry = np.resize(voice(number % 3), last - first)
        paths = np.linalg.norm(mics - place, axis=1)
        delays = np.outer(np.fft.rfftfreq(len(dry), 1 / RATE), paths - paths.mean()) / 343
        spectrum = np.fft.rfft(dry)[:, None] * np.exp(-2j * np.pi * delays)
        audio[first:last] += 0.03 * np.fft.irfft(spectrum, len(dry), axis=0)
    return audio.astype(np.float32)


def array_toml(mics, extra=""):
    return f"[array]\nmics = {np.round(mics, 5).tolist()}\nposition = {CENTRE.tolist()}\n{extra}\n"


def write_recording(folder, mics, audio, heads=(), rate=RATE, subtype="PCM_16"):
    """A recording folder. `mics` are relative to CENTRE."""
    folder.mkdir(parents=True, exist_ok=True)
    samples = audio if rate == RATE else soxr.resample(audio, RATE, rate)
    soundfile.write(folder / "audio.wav", samples, rate, subtype)
    (folder / "board.toml").write_text(array_toml(mics))
    if heads:
        rows = "".join(",".join(map(str, head)) + "\n" for head in heads)
        (folder / "heads.csv").write_text("time,person,x,y,z,facing,pitch\n" + rows)
    return folder


def write_voices(folder, count, seconds):
    """A folder for each synthetic reader, as `simulate --voices` takes them."""
    for n in range(count):
        (folder / f"{n}").mkdir(parents=True)
        sound = 0.05 * synthetic_voice(np.random.default_rng(n), seconds)
        soundfile.write(folder / f"{n}/take.flac", sound, RATE)
