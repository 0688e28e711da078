"""People who are only heard: MUSIC peaks, clustered in angle as they come.

This is the gaze paper's baseline made causal. Each cluster is one person and keeps its name through
silences. Its mean follows the peaks nearest to it, so a talker can drift.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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


@dataclass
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

    @property
    def people(self) -> dict[str, float]:
        return {
            track.name: track.azimuth for track in self._tracks if track.attended and track.name
        }

    def hear(
        self, now: float, azimuth: float, height: float, seen: Sequence[float], doubt: float = 1.0
    ) -> None:
        """Take one tick's highest peak.

        `seen` are the azimuths of people whom a camera knows. A new person needs `doubt` times the
        usual evidence.
        """
        if height < FOLLOW_HEIGHT or any(_gap(azimuth, other) < GATE_DEGREES for other in seen):
            return
        near = [track for track in self._tracks if _gap(track.azimuth, azimuth) < GATE_DEGREES]
        track = min(near, key=lambda each: _gap(each.azimuth, azimuth), default=None)
        if track is None:
            if height < START_HEIGHT:
                return
            self._tracks.append(track := _Track(azimuth, now))
        track.peaks += 1
        move = float(turn_between(track.azimuth, azimuth)) / min(track.peaks, MEMORY_PEAKS)
        track.azimuth = (track.azimuth + move) % 360
        track.evidence *= 0.5 ** ((now - track.last_peak) / EVIDENCE_HALF_LIFE_SECONDS)
        track.evidence += height * (height >= START_HEIGHT)
        track.last_peak = now
        if not track.attended and track.evidence >= EVIDENCE * doubt:
            track.name = track.name or self._spare_name()
            track.attended = track.name is not None

    def _spare_name(self) -> str | None:
        named = {track.name: track for track in self._tracks if track.name}
        if self._max_names is None:
            self._named += 1
            return f"h{self._named}"
        names = [f"h{n + 1}" for n in range(self._max_names)]
        name = min(names, key=lambda each: named[each].peaks if each in named else 0, default=None)
        if name in named:
            self._tracks.remove(named[name])
        return name

    def tidy(self, now: float, seen: Sequence[float], taken_names: Collection[str]) -> None:
        """Let go of tracks that are stale, have run into a busier one, or are someone seen."""
        kept: list[_Track] = []
        for track in sorted(self._tracks, key=lambda t: (not t.name, -t.peaks)):
            silence = now - track.last_peak
            if silence > (REMEMBER_SECONDS if track.name else 3 * EVIDENCE_HALF_LIFE_SECONDS):
                continue
            rivals = [*seen, *(other.azimuth for other in kept)]
            if track.name not in taken_names and all(
                _gap(track.azimuth, rival) >= MERGE_DEGREES for rival in rivals
            ):
                track.attended &= silence <= ATTEND_SECONDS
                kept.append(track)
        kept.sort(key=lambda track: -track.last_peak)
        for track in [track for track in kept if track.attended][MAX_ATTENDED:]:
            track.attended = False
        self._tracks = kept[:MAX_TRACKS]


def _gap(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)
