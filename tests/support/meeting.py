"""A short meeting of synthetic voices at one microphone, with a known answer."""

import numpy as np
import soundfile

from edge.formats.rttm import rttm_line
from edge.lab.rendering.voices import synthetic_voice
from edge.turns.speech import Speech

# These seeds give a low, a high and a middle voice.
SEEDS = {"Zoé": 3, "Ana": 4, "Ben": 1}
ROLES = {"Zoé": "PM", "Ana": "UI", "Ben": "ME"}
ORDER = ["Zoé", "Ana", "Zoé", "Ben"] * 3
SPEECH = [Speech(1 + 5 * n, 5 + 5 * n, name) for n, name in enumerate(ORDER)]
SECONDS = 62


def sound():
    mix = 1e-3 * np.random.default_rng(0).standard_normal(SECONDS * 16_000)
    for name, seed in SEEDS.items():
        voice = synthetic_voice(np.random.default_rng(seed), SECONDS)
        for start, end, _ in (each for each in SPEECH if each.person == name):
            span = slice(start * 16_000, end * 16_000)
            mix[span] += 0.05 * voice[span]
    return mix


def write_rttm(path, speech, name="meeting"):
    path.write_text("".join(rttm_line(name, Speech(*each)) for each in speech))
    return path


def write_meeting(folder):
    folder.mkdir(parents=True)
    soundfile.write(folder / "audio.wav", sound(), 16_000)
    write_rttm(folder / "reference.rttm", SPEECH)
    rows = [("speaker", "role"), *ROLES.items()]
    (folder / "roles.csv").write_text("".join(f"{name},{role}\n" for name, role in rows))
    return folder
