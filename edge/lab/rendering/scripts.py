"""What happens in a rendered scene: who speaks when and who looks where, from real meetings."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from edge.errors import InputError
from edge.formats.rttm import read_rttm
from edge.formats.table import read_table
from edge.lab.splits import is_left_out
from edge.turns.speech import Speech, by_talk, said_within

GAZE_COLUMNS = ("meeting", "speaker", "start", "end", "target")
# A stretch of a meeting stands in for a poster talk when one person has this share of the speech.
PRESENTER_SHARE = (0.5, 0.95)
LEAST_SPEECH_SHARE = 0.45
WINDOW_SHIFT_SECONDS = 3


class Look(NamedTuple):
    start: float
    end: float
    person: str
    target: str  # a person, or a thing as the labels name it


@dataclass(frozen=True)
class Script:
    source: str
    seconds: float
    people: list[str]  # the presenter first
    speech: list[Speech]
    looks: list[Look]

    def only(self, people: Collection[str], until: float) -> "Script":
        """The same with just these people, who fall silent after `until`."""
        return Script(
            self.source,
            self.seconds,
            [person for person in self.people if person in people],
            [each for each in self.speech if each.person in people and each.start < until],
            [look for look in self.looks if look.person in people],
        )

    def slowed(self, factor: float, seconds: float) -> "Script":
        """The first `seconds` of the same at another pace."""
        speech = [Speech(a * factor, b * factor, person) for a, b, person in self.speech]
        looks = [Look(a * factor, b * factor, *rest) for a, b, *rest in self.looks]
        return Script(self.source, seconds, self.people, said_within(speech, 0, seconds), looks)

    def with_double(self, visitor: str, since: float) -> "Script":
        """One more visitor, who looks where this one does and takes over their part at `since`."""
        double = f"{visitor} {len(self.people)}"
        speech = [
            each._replace(person=double) if each.person == visitor and each.start > since else each
            for each in self.speech
        ]
        looks = [
            look._replace(target=double) if look.target == visitor and look.start > since else look
            for look in self.looks
        ]
        looks += [look._replace(person=double) for look in looks if look.person == visitor]
        return replace(self, people=[*self.people, double], speech=speech, looks=looks)

    def joined_by(self, other: "Script") -> "Script":
        """With another talk's presenter, who pays this one no heed."""
        name = f"other {len(self.people)}"
        more = [s._replace(person=name) for s in other.speech if s.person == other.people[0]]
        return replace(self, people=[*self.people, name], speech=sorted(self.speech + more))


def read_scripts(
    rttm_folder: Path, gaze_file: Path, seconds: float, exclude: Collection[str]
) -> dict[str, list[Script]]:
    """For each meeting with both kinds of label, the stretches in which one person leads."""
    looks = defaultdict(list)
    for row in read_table(gaze_file, GAZE_COLUMNS):
        look = Look(row.number("start"), row.number("end"), row.name("speaker"), row.name("target"))
        looks[row.name("meeting")].append(look)
    scripts = {}
    for path in sorted(rttm_folder.glob("*.rttm")):
        wanted = path.stem in looks and not is_left_out(path.stem, exclude)
        if wanted and (found := _stretches(path.stem, read_rttm(path), looks[path.stem], seconds)):
            scripts[path.stem] = found
    if not scripts:
        raise InputError(
            f"no MEETING.rttm in {rttm_folder} has both gaze labels in {gaze_file} and "
            f"{seconds:g} s in which one person leads the talk; check the names, or lower --seconds"
        )
    return scripts


def _stretches(name: str, speech: list[Speech], looks: list[Look], seconds: float) -> list[Script]:
    everyone = list(by_talk(speech))
    found = []
    for start in range(0, int(max(look.end for look in looks) - seconds) + 1, WINDOW_SHIFT_SECONDS):
        said = said_within(speech, start, seconds)
        talk = by_talk(said)
        total = sum(talk.values())
        if total < LEAST_SPEECH_SHARE * seconds:
            continue
        if PRESENTER_SHARE[0] < max(talk.values()) / total < PRESENTER_SHARE[1]:
            seen = [
                look._replace(start=max(look.start - start, 0), end=look.end - start)
                for look in looks
                if look.end > start and look.start < start + seconds
            ]
            people = [*talk, *(person for person in everyone if person not in talk)]
            found.append(Script(f"{name} from {start} s", seconds, people, said, seen))
    return found
