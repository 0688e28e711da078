"""Who is at the board: the people that a camera sees, and those who are only heard."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from edge.config import Config
from edge.spatial.geometry import azimuth_of, direction, ray_span
from edge.spatial.tracks import Track, Tracks
from edge.turns.roles import besideness
from edge.units import Bools, Floats
from edge.vision.heads import Head
from edge.vision.presence import Presence

MAX_PEOPLE = 12
NEAREST_METRES = 0.7
Slot = str | Track


@dataclass(frozen=True)
class Participant:
    name: str  # empty for a direction that is not known to be anybody
    position: Floats
    track: Track | None  # unless a camera has placed them
    head: Head | None  # unless unseen just now
    azimuth: float  # from the array
    bearing: float  # the azimuth that their voice seems to have
    beside: float
    last_seen: float | None

    @property
    def placed(self) -> bool:
        return self.track is None

    @property
    def slot(self) -> Slot:
        """The same from tick to tick, even before they have a name."""
        return self.track or self.name


class Roster:
    def __init__(self, config: Config, tracks: Tracks) -> None:
        self._knows_front = config.knows_front
        self._origins = np.array([config.require_array().positions().mean(0), config.poster.centre])
        self._zone = np.array([config.zone.x, config.zone.y]) - self._origins[0, :2, None]
        self._presence = Presence(config.zone)
        self._tracks, self._now = tracks, 0.0
        self._sightings: deque[Head] = deque()
        # The bearings of those whom a camera has placed, and of those it sees passing or outside.
        self.members: dict[str, float] = {}
        self.outsiders: list[float] = []
        # Who was only heard until this tick, and the name under which a camera now sees them.
        self.renamed: dict[str, str] = {}

    def see(self, heads: Iterable[Head]) -> None:
        """Queue sightings, in order of time. Each takes effect in the tick that holds its time."""
        self._sightings.extend(heads)

    def call(self, now: float, speakers: Collection[str]) -> tuple[Participant, ...]:
        """Everyone at the end of a tick, by name. `speakers` stay even if they are not seen."""
        self._now, due = now, []
        # A sighting on the tick's very end may still be on its way, so it waits for the next.
        while self._sightings and self._sightings[0].time < now - 1e-4:
            due.append(self._sightings.popleft())
        self._presence.update(now, due, speakers)
        visits = self._presence.visits
        seen = self._locate(
            [(name, v.position(), None, v.head(now), v.path[-1].time) for name, v in visits.items()]
        )
        people = [person for person in seen if visits[person.name].joined]
        self.outsiders = [p.bearing for p in seen if p.head and not visits[p.name].joined]
        before, self.members = self.members, {person.name: person.bearing for person in people}
        for name, bearing in before.items():
            if name not in visits:
                self._tracks.remember(now, name, bearing)
        self.renamed = {
            heard: name
            for name, bearing in self.members.items()
            if name not in before and (heard := self._tracks.hand_over(bearing)) and heard != name
        }
        self._tracks.tidy(now, [*self.members.values()], self.members)

        people += self._locate(
            [(t.name or "", self._tracks.place(t), t, None, None) for t in self._tracks.attended]
        )
        # In a crush, those in view come before those who may have left.
        people.sort(key=lambda person: (not person.name, person.placed and person.head is None))
        return tuple(sorted(people[:MAX_PEOPLE], key=lambda person: person.name))

    def move(self, name: str, track: Track) -> bool:
        """Someone out of view turns out to be where this track is. False, if that cannot be."""
        visit = self._presence.visits.get(name)
        if (
            (visit and visit.head(self._now))
            or track.was_seen
            or track not in self._tracks.attended
        ):
            return False
        self._presence.visits.pop(name, None)
        if name in self.members:
            self._tracks.remember(self._now, name, self.members.pop(name))
        self._tracks.pass_name(track, name)
        return True

    def is_within_reach(self, azimuths: ArrayLike) -> Bools:
        """Whether the zone has room for a talker in these directions. Unplaced, it always has."""
        enters, leaves = ray_span(self._zone, direction(azimuths)[..., :2])
        return np.asarray((leaves > np.maximum(enters, NEAREST_METRES)) | (not self._knows_front))

    def _locate(
        self, known: list[tuple[str, Floats, Track | None, Head | None, float | None]]
    ) -> list[Participant]:
        if not known:
            return []
        positions = np.array([position for _, position, *_ in known])
        azimuths = azimuth_of(positions[:, None] - self._origins).tolist()
        bearings = self._tracks.bearings(positions).tolist()
        people = []
        for row, (azimuth, from_poster), bearing in zip(known, azimuths, bearings, strict=True):
            name, position, track, head, last_seen = row
            beside = besideness(from_poster) if self._knows_front or not track else 0.0
            people.append(
                Participant(name, position, track, head, azimuth, bearing, beside, last_seen)
            )
        return people
