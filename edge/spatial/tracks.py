"""People who are only heard: directions that keep their names through silences."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count, islice

from edge.spatial.geometry import azimuth_of, turn_between, typical_position
from edge.units import Floats

# A silent person is listened for this long. Their name waits for them for longer.
ATTEND_SECONDS = 120.0
REMEMBER_SECONDS = 35 * 60.0
MAX_ATTENDED = 8
MAX_TRACKS = 24


@dataclass(eq=False)
class Track:
    azimuth: float
    last_peak: float
    name: str | None = None
    attended: bool = False
    lent_name: str | None = None  # which it takes back if it speaks again
    was_seen: bool = False  # a camera gave the name
    peaks: float = 0  # how much has been heard from here
    evidence: float = 0.0  # how much of late
    rung_votes: Floats | None = None  # what is known of its range and height


class Tracks:
    """What the ways of following directions share: names, and when a track ends."""

    merge_degrees = 11.0
    # What a place where someone was seen counts for, in `Track.peaks`.
    seen_peaks = 20

    def __init__(self, centre: Floats, max_names: int | None = None) -> None:
        """Once `max_names` are given out, a new direction takes the least used of them."""
        self._centre = centre
        self._max_names = max_names
        self._tracks: list[Track] = []
        self._named = 0
        self._taken: Collection[str] = ()

    @property
    def attended(self) -> list[Track]:
        return [track for track in self._tracks if track.attended]

    def place(self, track: Track) -> Floats:
        return typical_position(self._centre, track.azimuth)

    def bearings(self, points: Floats) -> Floats:
        """The azimuths that tracks would have for talkers at `points` (n, 3)."""
        return azimuth_of(points - self._centre)

    def give_name(self, track: Track | None) -> None:
        """Unless it has ended, or has one."""
        if not track or track not in self._tracks or track.name:
            return
        if track.lent_name and track.lent_name not in self._taken:
            self._take_name(track, track.lent_name)
        else:
            track.name = self._spare_name()

    def pass_name(self, track: Track, name: str) -> None:
        """The person of this name seems to be at `track` now."""
        for former in self._take_name(track, name):
            former.lent_name = name

    def _take_name(self, track: Track, name: str) -> list[Track]:
        """Returns the track that had it, if any."""
        formers = [other for other in self._tracks if other.name == name]
        for former in formers:
            former.name = None
        track.name, track.lent_name = name, None
        return formers

    def remember(self, now: float, name: str, azimuth: float) -> None:
        """Someone has gone out of view here. A voice from this direction will get their name."""
        self._tracks.append(Track(azimuth, now, name, was_seen=True, peaks=self.seen_peaks))

    def hand_over(self, azimuth: float) -> str | None:
        """Someone has come into view here. Ends the track that was them, and returns its name."""
        if (track := self._nearest(azimuth, self.merge_degrees)) is None:
            return None
        self._tracks.remove(track)
        return track.name if track.attended else None

    def tidy(self, now: float, seen: Sequence[float], taken_names: Collection[str]) -> None:
        """Drop stale tracks and the lesser of two that have met. Rest those behind someone seen."""
        self._taken = taken_names
        kept: list[Track] = []
        self._tracks.sort(key=lambda t: (not t.name, not t.attended, -t.peaks, -t.last_peak))
        for track in self._tracks:
            silence = now - track.last_peak
            stale = silence > (REMEMBER_SECONDS if track.name else self._patience(track))
            met = is_near(track.azimuth, [other.azimuth for other in kept], self.merge_degrees)
            if not (stale or met or track.name in taken_names):
                hidden = is_near(track.azimuth, seen, self.merge_degrees)
                track.attended &= silence <= ATTEND_SECONDS and not hidden
                kept.append(track)
        kept.sort(key=lambda track: -self._claim(track))
        for track in [track for track in kept if track.attended][MAX_ATTENDED:]:
            track.attended = False
        self._tracks = kept[:MAX_TRACKS]

    def _patience(self, track: Track) -> float:
        """The seconds of silence that end a track with no name."""
        return 3.0

    def _claim(self, track: Track) -> float:
        """Where there are too many tracks, those with the highest stay."""
        return track.last_peak

    def _nearest(self, azimuth: float, degrees: float) -> Track | None:
        near = [track for track in self._tracks if gap(track.azimuth, azimuth) < degrees]
        return min(near, key=lambda track: gap(track.azimuth, azimuth), default=None)

    @staticmethod
    def _move(track: Track, azimuth: float, share: float) -> None:
        track.azimuth = (track.azimuth + share * float(turn_between(track.azimuth, azimuth))) % 360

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


def is_near(azimuth: float, others: Sequence[float], degrees: float) -> bool:
    return any(gap(azimuth, other) < degrees for other in others)


def gap(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)
