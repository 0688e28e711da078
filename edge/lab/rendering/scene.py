"""Renders one script as a recording folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from edge.config import Config, Zone
from edge.formats.board import layout_text
from edge.formats.heads import HeadsWriter
from edge.formats.rttm import rttm_line
from edge.formats.text import writing
from edge.lab.rendering.acoustics import (
    FADE_SAMPLES,
    Room,
    add_sound,
    any_mixing,
    crowd,
    faded,
    from_all_around,
    phrases,
)
from edge.lab.rendering.arrays import as_mounted, through_microphones
from edge.lab.rendering.halls import Hall
from edge.lab.rendering.noises import coloured, random_noise
from edge.lab.rendering.scripts import Script
from edge.lab.rendering.staging import POSE_RATE, Staging, sightings, stage, true_heads
from edge.lab.rendering.voices import excerpt
from edge.recording import AUDIO_NAMES, CONFIG_NAME, HEADS_NAME, REFERENCE_NAME, TRUE_HEADS_NAME
from edge.spatial.geometry import direction
from edge.units import RATE, Floats

MOUTH_BELOW_EYES = np.array([0, 0, 0.05])
PHRASE_SAMPLES = RATE


@dataclass(frozen=True)
class Setting:
    config: Config  # until its array is placed, people sit all round it
    snr_db: float  # the presenter over the crowd
    # Other boards' talk. Their first person presents, beside this board, across from it or behind.
    neighbours: Sequence[Script] = ()
    noises: int = 0  # sounds that are not speech
    view_degrees: float = 180  # none, for no camera
    restless: bool = False  # people may come, go, change places and be hidden for long
    steady: bool = False  # ventilation or hiss in place of the crowd


def render(
    folder: Path,
    script: Script,
    setting: Setting,
    room: Room | Hall,
    voices: list[Floats],
    rng: np.random.Generator,
) -> None:
    """The script's people take the first `voices`; the rest are neighbours and the crowd."""
    config = setting.config
    all_round = not (config.knows_front or setting.view_degrees)
    staging = stage(script, config, rng, setting.restless, all_round)
    sound = _Soundstage(room, as_mounted(config.require_array(), rng), script.seconds, rng)
    strangers = voices[len(script.people) :] or voices

    # Visitors mostly speak lower than the presenter.
    decibels = np.append(0, rng.uniform(-9, 1, len(script.people) - 1))
    for n, person in enumerate(script.people):
        sound.talk(script, person, voices[n % len(voices)], decibels[n], staging, n)
    level = sound.level(staging.positions[0, 0], staging.facing[0, 0])
    for n, other in enumerate(setting.neighbours):
        place, quieter = _neighbours_place(config.zone, rng)
        own = Staging.still(place, staging.facing.shape[1], rng)
        sound.talk(other, other.people[0], strangers[n % len(strangers)], quieter, own)
    for _ in range(setting.noises):
        sound.noise(rng.uniform([-3, 0.4, 0.1], [3, 3.5, 2.2]), rng.uniform(-14, 2))
    mix = sound.mix + level * 10 ** (-setting.snr_db / 20) * sound.bed(setting.steady, strangers)
    mix = through_microphones(mix, rng) * np.float32(10 ** (rng.uniform(-46, -26) / 20) / level)
    mix += np.float32(rng.uniform(2e-5, 2e-4)) * rng.standard_normal(mix.shape, np.float32)

    # Names are dealt at random, so that nothing can learn who presents from them.
    names = [f"p{n + 1}" for n in rng.permutation(len(script.people))]
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / AUDIO_NAMES[0], mix.T.clip(-1, 1), RATE, "PCM_16")
    with writing(folder / CONFIG_NAME) as file:
        file.write(f"# Rendered from {script.source}.\n{layout_text(config)}")
    with writing(folder / TRUE_HEADS_NAME) as file:
        HeadsWriter(file).write(true_heads(staging, names))
    if setting.view_degrees:
        with writing(folder / HEADS_NAME) as file:
            seen = sightings(staging, names, setting.view_degrees, rng, setting.restless)
            HeadsWriter(file).write(seen)
    with writing(folder / REFERENCE_NAME) as file:
        for speech in script.speech:
            name = names[script.people.index(speech.person)]
            file.write(rttm_line(folder.name, speech._replace(person=name)))


class _Soundstage:
    """What the microphones get from the sources that are added to a room."""

    def __init__(
        self, room: Room | Hall, mics: Floats, seconds: float, rng: np.random.Generator
    ) -> None:
        self.mix = np.zeros((len(mics), round(seconds * RATE)), np.float32)
        self._room, self._mics, self._rng = room, mics, rng
        self._sources = 0

    def talk(
        self,
        script: Script,
        person: str,
        voice: Floats,
        decibels: float,
        staging: Staging,
        row: int = 0,
    ) -> None:
        self._sources += 1
        for start, end, _ in (each for each in script.speech if each.person == person):
            first = round(start * RATE)
            length = min(round(end * RATE), self.mix.shape[1]) - first
            # Anyone's short remarks are lower.
            gain = decibels + self._rng.normal(0, 2) - 4 * max(1.2 - (end - start), 0)
            dry = excerpt(voice, length, self._rng) * 10 ** (gain / 20)
            for phrase in phrases(length, PHRASE_SAMPLES):
                middle = first + (phrase.start + phrase.stop - FADE_SAMPLES) // 2
                at = row, middle * POSE_RATE // RATE
                mouth = staging.positions[at] - MOUTH_BELOW_EYES
                response = self._response(mouth, staging.facing[at], staging.pitch[at])
                add_sound(self.mix, faded(dry[phrase]), response, first + phrase.start)

    def noise(self, place: Floats, decibels: float) -> None:
        self._sources += 1
        dry = faded(random_noise(self._rng)) * 10 ** (decibels / 20)
        start = max(int(self._rng.integers(-len(dry) // 2, self.mix.shape[1])), 0)
        response = self._response(place, self._rng.uniform(0, 360))
        add_sound(self.mix, dry[: self.mix.shape[1] - start], response, start)

    def level(self, mouth: Floats, facing: float) -> float:
        """What someone who talks most of the time from here would give."""
        return float(np.sqrt(0.7 * (self._response(mouth, facing) ** 2).sum(1).mean()))

    def bed(self, steady: bool, voices: list[Floats]) -> Floats:
        """Unit power that belongs to no place: a crowd, ventilation, or each microphone's hiss."""
        rng, length = self._rng, self.mix.shape[1]
        if steady:
            hiss = coloured(self.mix.shape, rng)
            return hiss if rng.random() < 0.4 else from_all_around(hiss, self._mics)
        talkers = int(rng.integers(3, 12))
        bed = crowd(self._mics, length, voices, rng, talkers, partial(any_mixing, rng))
        # A crowd is not the same in every direction: some of it is near enough to stand out.
        for _ in range(rng.integers(1, 4) * (rng.random() < 0.35)):
            self._sources += 1
            place = rng.uniform(4, 7) * direction(rng.uniform(0, 180)) + [0, 0, 1.6]
            response = self._response(place, rng.uniform(0, 360))
            response *= rng.uniform(0.2, 0.6) / np.sqrt((response**2).sum(1).mean())
            add_sound(bed, excerpt(voices[rng.integers(len(voices))], length, rng), response, 0)
        return bed

    def _response(self, mouth: Floats, facing: float, pitch: float = 0) -> Floats:
        return self._room.response(self._mics, mouth, facing, pitch, seed=self._sources)


def _neighbours_place(zone: Zone, rng: np.random.Generator) -> tuple[Floats, float]:
    """A head outside the zone, and its level in decibels. A board muffles the one behind it."""
    side, height, kind = rng.choice([-1, 1]), rng.uniform(1.4, 1.85), rng.random()
    if kind < 0.65:
        aside = zone.x[1] + 0.2 + 2.2 * rng.random() ** 1.5
        return np.array([side * aside, rng.uniform(0.3, 2.3), height]), rng.normal(-0.5, 2)
    if kind < 0.75:
        ahead = zone.y[1] + rng.uniform(0.5, 1.5)
        return np.array([rng.uniform(-3, 3), ahead, height]), rng.normal(-0.5, 2)
    behind = np.array([side * rng.uniform(0, 1.5), -rng.uniform(0.4, 1.8), height])
    return behind, rng.uniform(-13, -3)
