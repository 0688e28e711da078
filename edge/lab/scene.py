"""Renders one script as a recording folder."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile

from edge.config import Array, Poster
from edge.formats.heads import HeadsWriter
from edge.formats.rttm import rttm_line
from edge.formats.text import writing
from edge.lab.acoustics import FADE_SAMPLES, Room, add_sound, crowd, faded, phrases
from edge.lab.scripts import Script
from edge.lab.staging import POSE_RATE, Staging, sightings, stage
from edge.lab.voices import excerpt
from edge.recording import AUDIO_NAMES, CONFIG_NAME, HEADS_NAME, REFERENCE_NAME
from edge.units import RATE, Floats

MOUTH_BELOW_EYES = np.array([0, 0, 0.05])


@dataclass(frozen=True)
class Setting:
    array: Array
    snr_db: float  # the conversation over the crowd
    neighbours: int = 0
    view_degrees: float = 180
    poster: Poster = field(default_factory=Poster)


def render(
    folder: Path, script: Script, setting: Setting, voices: list[Floats], rng: np.random.Generator
) -> None:
    """The script's people take the first `voices`; the rest are neighbours and the crowd."""
    staging, room = stage(script, setting.poster, rng), Room.random(rng)
    mics = setting.array.positions()
    mics = mics + rng.normal(0, 0.0005, mics.shape)
    strangers = voices[len(script.people) :] or voices

    mix = _conversation(script, staging, room, mics, voices, rng)
    last_word = max((speech.end for speech in script.speech), default=script.seconds)
    level = float(mix[:, : round(last_word * RATE)].std()) or 1.0
    for n in range(setting.neighbours):
        _add_neighbour(mix, room, mics, strangers[n % len(strangers)], rng)
    mix += level * 10 ** (-setting.snr_db / 20) * crowd(mics, mix.shape[1], strangers, rng)
    mix *= 10 ** (rng.uniform(-44, -28) / 20) / level * rng.lognormal(0, 0.08, (len(mics), 1))
    mix += rng.uniform(3e-5, 2e-4) * rng.standard_normal(mix.shape, np.float32)

    # Names are dealt at random, so that nothing can learn who presents from them.
    names = [f"p{n + 1}" for n in rng.permutation(len(script.people))]
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / AUDIO_NAMES[0], mix.T.clip(-1, 1), RATE, "PCM_16")
    with writing(folder / CONFIG_NAME) as file:
        file.write(_board_toml(script, setting))
    with writing(folder / HEADS_NAME) as file:
        HeadsWriter(file).write(sightings(staging, names, setting.view_degrees, rng))
    with writing(folder / REFERENCE_NAME) as file:
        for speech in script.speech:
            name = names[script.people.index(speech.person)]
            file.write(rttm_line(folder.name, speech._replace(person=name)))


def _conversation(
    script: Script,
    staging: Staging,
    room: Room,
    mics: Floats,
    voices: list[Floats],
    rng: np.random.Generator,
) -> Floats:
    mix = np.zeros((len(mics), round(script.seconds * RATE)), np.float32)
    # Visitors speak lower than the presenter, and anyone's short remarks are lower still.
    decibels = np.append(0, rng.uniform(-8, 0, len(script.people) - 1))
    for start, end, person in script.speech:
        n, first = script.people.index(person), round(start * RATE)
        length = min(round(end * RATE), mix.shape[1]) - first
        gain = decibels[n] + rng.normal(0, 2) - 4 * max(1.2 - (end - start), 0)
        dry = excerpt(voices[n % len(voices)], length, rng) * 10 ** (gain / 20)
        for phrase in phrases(length):
            pose = (first + (phrase.start + phrase.stop - FADE_SAMPLES) // 2) * POSE_RATE // RATE
            mouth = staging.positions[n, pose] - MOUTH_BELOW_EYES
            aim = staging.facing[n, pose], staging.pitch[n, pose]
            response = room.response(mics, mouth, *aim, seed=n)
            add_sound(mix, faded(dry[phrase]), response, first + phrase.start)
    return mix


def _add_neighbour(
    mix: Floats, room: Room, mics: Floats, voice: Floats, rng: np.random.Generator
) -> None:
    """The presenter at the next board."""
    mouth = rng.uniform([2.3, 0.4, 1.45], [4, 2.2, 1.75]) * [rng.choice([-1, 1]), 1, 1]
    response = room.response(mics, mouth, rng.uniform(0, 360), 0, seed=0)
    start = int(rng.uniform(0, 5) * RATE)
    while start < mix.shape[1]:
        length = int(rng.uniform(1, 9) * RATE)
        add_sound(mix, faded(excerpt(voice, length, rng)), response, start)
        start += length + int(rng.exponential(2) * RATE)


def _board_toml(script: Script, setting: Setting) -> str:
    array, poster = setting.array, setting.poster
    return (
        f"# Rendered from {script.source}: speech {setting.snr_db:.0f} dB over the crowd, "
        f"{setting.neighbours} neighbours, a view of {setting.view_degrees:.0f} degrees.\n"
        f"[array]\nmics = {np.round(array.mics, 5).tolist()}\n"
        f"position = {list(array.position)}\nyaw = {array.yaw}\npitch = {array.pitch}\n\n"
        f"[poster]\ncentre = {list(poster.centre)}\n"
        f"width = {poster.width}\nheight = {poster.height}\n"
    )
