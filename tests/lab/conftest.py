import pytest

from tests.support.command import output
from tests.support.meeting import write_rttm
from tests.support.sound import write_voices

ROUND = [("A", 0.5, 5), ("B", 5.5, 8), ("A", 8.5, 11), ("C", 11.5, 14), ("A", 14.5, 17.5)]


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder, gaze = tmp_path_factory.mktemp("corpus"), "meeting,speaker,start,end,target\n"
    write_voices(folder / "voices", 9, seconds=6)
    for meeting in ("first", "second", "IS1008a"):
        speech = [(a + t, b + t, name) for t in (0, 20, 40) for name, a, b in ROUND]
        write_rttm(folder / f"{meeting}.rttm", speech, meeting)
        gaze += f"{meeting},A,0,30,B\n{meeting},A,30,60,table\n{meeting},B,10,50,A\n"
    (folder / "gaze.csv").write_text(gaze)
    return ["--voices", folder / "voices", "--rttm", folder, "--gaze", folder / "gaze.csv"]


@pytest.fixture(scope="session")
def scenes(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    output("simulate", folder, *corpus, "--scenes", 30, "--seconds", 20)
    return folder
