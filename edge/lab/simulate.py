"""Renders training and development recordings that share no voice and no meeting."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.audio.presets import PRESETS
from edge.config import Array, Poster
from edge.errors import InputError
from edge.formats.text import require_empty_folder
from edge.lab.scene import Setting, render
from edge.lab.scripts import Script, read_scripts
from edge.lab.splits import SPLITS, share
from edge.lab.voices import find_voices, read_voice
from edge.lab.workers import Workers
from edge.spatial.geometry import direction

VOICES_IN_A_SCENE = 10


@dataclass(frozen=True)
class _Job:
    parent: Path
    number: int
    script: Script
    voices: list[list[Path]]
    seed: tuple[int, ...]


def simulate(
    out: Path,
    voices_folder: Path,
    rttm_folder: Path,
    gaze_file: Path,
    *,
    scenes: int,
    seconds: float,
    seed: int,
    exclude: Collection[str],
) -> list[Path]:
    """Write `scenes` recordings under out/train and out/dev, and return their folders."""
    require_empty_folder(out)
    voices = find_voices(voices_folder)
    meetings = list(read_scripts(rttm_folder, gaze_file, seconds, exclude).values())
    if len(voices) < 2 or len(meetings) < 2:
        raise InputError(
            f"found {len(voices)} voices and {len(meetings)} usable meetings; "
            "separate training and development splits need at least two of each"
        )
    jobs = []
    for n, split in enumerate(SPLITS):
        own_voices = share(voices, split)
        scripts = [script for meeting in share(meetings, split) for script in meeting]
        order = np.random.default_rng((seed, n)).permutation(len(scripts))
        jobs += [
            _Job(out / split, k, scripts[order[k % len(order)]], own_voices, (seed, n, k))
            for k in range(len(share(range(scenes), split)))
        ]
    with closing(Workers()) as workers:
        return workers.map(_render, jobs, "Rendering")


def _render(job: _Job) -> Path:
    rng = np.random.default_rng(job.seed)
    presenter, *visitors = job.script.people
    staying = [visitor for visitor in visitors if rng.random() < 0.85]
    cast = rng.permutation(len(job.voices))[:VOICES_IN_A_SCENE]
    shape = ("ring", "line", "preset", "line", "ring")[job.number % 5]
    array = random_array(shape, rng)
    snr_db = rng.uniform(1, 14) if rng.random() < 0.65 else rng.uniform(14, 35)
    setting = Setting(
        array,
        snr_db,
        neighbours=int(snr_db < 14 and rng.random() < 0.5),
        view_degrees=90 if rng.random() < 0.15 else 180,
        poster=Poster(width=round(rng.uniform(0.85, 1.6), 2), height=0.9),
    )
    folder = job.parent / f"{job.number:03}-{shape}{len(array.mics)}-{snr_db:.0f}dB"
    voices = [read_voice(job.voices[n]) for n in cast]
    # A booth is often silent for long stretches, which a meeting never is.
    until = job.script.seconds * (rng.uniform(0.5, 0.8) if rng.random() < 0.3 else 1)
    render(folder, job.script.only([presenter, *staying], until), setting, voices, rng)
    return folder


def random_array(shape: str, rng: np.random.Generator) -> Array:
    """A ring, a line or one of the presets, on top of the board."""
    yaw = pitch = 0.0
    if shape == "ring":
        count = int(rng.integers(3, 9))
        mics = rng.uniform(0.028, 0.03 + 0.01 * count) * direction(np.arange(count) * 360 / count)
        mics = np.vstack([mics, np.zeros((int(rng.random() < 0.3), 3))])
        yaw = float(rng.integers(360))
    elif shape == "line":
        count = int(rng.choice([2, 4, 6, 8, 12, 16, 19]))
        places = np.arange(count) * rng.uniform(0.035, 0.06 + 0.2 / count**2)
        mics = np.outer(places - places.mean(), [1, 0, 0])
    else:
        name = str(rng.choice(list(PRESETS)))
        mics = np.array(PRESETS[name].mics)
        pitch = 90.0 if name == "minidsp-uma16" else 0.0
    x, y, z = np.round(rng.uniform([-0.15, 0.03, 1.85], [0.15, 0.12, 2.1]), 3).tolist()
    return Array(mics=mics.round(5).tolist(), position=(x, y, z), yaw=yaw, pitch=pitch)
