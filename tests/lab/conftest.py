import numpy as np
import pytest
import soundfile

from edge.formats.rttm import rttm_line
from edge.lab.rendering.voices import synthetic_voice
from edge.turns.speech import Speech
from tests.support.command import output

ROUND = [("A", 0.5, 5), ("B", 5.5, 8), ("A", 8.5, 11), ("C", 11.5, 14), ("A", 14.5, 17.5)]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder, gaze = tmp_path_factory.mktemp("corpus"), "meeting,speaker,start,end,target\n"
    for n in range(9):
        (folder / f"voices/{n}").mkdir(parents=True)
        sound = 0.05 * synthetic_voice(np.random.default_rng(n), 6)
        soundfile.write(folder / f"voices/{n}/take.flac", sound, 16_000)
    for meeting in ("first", "second", "IS1008a"):
        speech = [Speech(a + t, b + t, name) for t in (0, 20, 40) for name, a, b in ROUND]
        (folder / f"{meeting}.rttm").write_text("".join(rttm_line(meeting, s) for s in speech))
        gaze += f"{meeting},A,0,30,B\n{meeting},A,30,60,table\n{meeting},B,10,50,A\n"
    (folder / "gaze.csv").write_text(gaze)
    return ["--voices", folder / "voices", "--rttm", folder, "--gaze", folder / "gaze.csv"]


@pytest.fixture(scope="session")
def scenes(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    output("simulate", folder, *corpus, "--scenes", 30, "--seconds", 20)
    return folder
