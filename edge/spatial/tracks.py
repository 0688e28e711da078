"""People who are only heard: MUSIC peaks, clustered in angle as they come.

This is the gaze paper's baseline made causal. Each cluster is one person and keeps its name through
silences. Its mean follows the peaks nearest to it, so a talker can drift.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count, islice

from edge.spatial.geometry import turn_between

# A peak this high continues a track; one this high starts or wakes one.
FOLLOW_HEIGHT = 0.06
START_HEIGHT = 0.13
GATE_DEGREES = 17.0
MERGE_DEGREES = 11.0
# The mean moves as if it were the average of this many peaks at the most.
MEMORY_PEAKS = 20
# A direction becomes a person once its peaks' heights add up to this. The sum halves each second.
EVIDENCE = 0.45
EVIDENCE_HALF_LIFE_SECONDS = 1.0
# A silent person is listened for this long. Their name waits for them for longer.
ATTEND_SECONDS = 120.0
REMEMBER_SECONDS = 35 * 60.0
MAX_ATTENDED = 8
MAX_TRACKS = 24


@dataclass(eq=False)
class _Track:
    azimuth: float
    last_peak: float
    name: str | None = None
    attended: bool = False
    peaks: int = 0
    evidence: float = 0.0


class DirectionTracks:
    def __init__(self, max_names: int | None = None) -> None:
        """Once `max_names` are given out, a new direction takes the least used of them."""
        self._max_names = max_names
        self._tracks: list[_Track] = []
        self._named = 0
        self._taken: Collection[str] = ()

    @property
    def people(self) -> dict[str, float]:
        return {t.name: t.azimuth for t in self._tracks if t.attended and t.name}

    def hear(self, now: float, azimuth: float, height: float, doubt: float = 1.0) -> None:
        """Take one tick's highest peak. A new person needs `doubt` times the usual evidence."""
        track = self._nearest(azimuth, GATE_DEGREES)
        if height < (FOLLOW_HEIGHT if track else START_HEIGHT):
            return
        if track is None:
            self._tracks.append(track := _Track(azimuth, now))
        track.peaks += 1
        move = float(turn_between(track.azimuth, azimuth)) / min(track.peaks, MEMORY_PEAKS)
        track.azimuth = (track.azimuth + move) % 360
        track.evidence *= 0.5 ** ((now - track.last_peak) / EVIDENCE_HALF_LIFE_SECONDS)
        track.evidence += height * (height >= START_HEIGHT)
        track.last_peak = now
        if not track.attended and track.evidence >= EVIDENCE * (1 if track.name else doubt):
            track.name = track.name or self._spare_name()
            track.attended = track.name is not None

    def remember(self, now: float, name: str, azimuth: float) -> None:
        """Someone has gone out of view here. A voice from this direction will get their name."""
        self._tracks.append(_Track(azimuth, now, name, peaks=MEMORY_PEAKS))

    def hand_over(self, azimuth: float) -> str | None:
        """Someone has come into view here. Ends the track that was them, and returns its name."""
        if (track := self._nearest(azimuth, MERGE_DEGREES)) is None:
            return None
        self._tracks.remove(track)
        return track.name if track.attended else None

    def tidy(self, now: float, seen: Sequence[float], taken_names: Collection[str]) -> None:
        """Drop stale tracks and the lesser of two that have met. Rest those behind someone seen."""
        self._taken = taken_names
        kept: list[_Track] = []
        for track in sorted(self._tracks, key=lambda t: (not t.name, not t.attended, -t.peaks)):
            silence = now - track.last_peak
            stale = silence > (REMEMBER_SECONDS if track.name else 3 * EVIDENCE_HALF_LIFE_SECONDS)
            met = is_near(track.azimuth, [other.azimuth for other in kept], MERGE_DEGREES)
            if not (stale or met or track.name in taken_names):
                hidden = is_near(track.azimuth, seen, MERGE_DEGREES)
                track.attended &= silence <= ATTEND_SECONDS and not hidden
                kept.append(track)
        kept.sort(key=lambda track: -track.last_peak)
        for track in [track for track in kept if track.attended][MAX_ATTENDED:]:
            track.attended = False
        self._tracks = kept[:MAX_TRACKS]

    def _nearest(self, azimuth: float, degrees: float) -> _Track | None:
        near = [track for track in self._tracks if _gap(track.azimuth, azimuth) < degrees]
        return min(near, key=lambda track: _gap(track.azimuth, azimuth), default=None)

    def _spare_name(self) -> str | None:
        named = {track.name: track for track in self._tracks if track.name}
        first = self._named + 1 if self._max_names is None else 1
        numbers = (n for n in count(first) if f"h{n}" not in self._taken)
        if self._max_names is None:
            self._named = next(n for n in numbers if f"h{n}" not in named)
            return f"h{self._named}"
        names = [f"h{n}" for n in islice(numbers, self._max_names)]
        name = min(names, key=lambda each: named[each].peaks if each in named else 0, default=None)
        if name in named:
            self._tracks.remove(named[name])
        return name


def is_near(azimuth: float, others: Sequence[float], degrees: float = GATE_DEGREES) -> bool:
    return any(_gap(azimuth, other) < degrees for other in others)


def _gap(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)
