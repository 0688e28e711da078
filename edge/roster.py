"""Who is at the board: the people that a camera sees, and those who are only heard."""

import math
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from edge.config import Config
from edge.spatial.geometry import azimuth_of, direction
from edge.spatial.listener import Sound, typical_position
from edge.spatial.tracks import DirectionTracks, is_near
from edge.turns.roles import besideness
from edge.units import Floats
from edge.vision.heads import Head
from edge.vision.presence import Presence

MAX_PEOPLE = 12
# A voice is in the zone if the zone reaches any of these distances in its direction.
REACHES_METRES = np.array([[0.7], [1.4], [2.1]])
# A peak belongs to a seen person whose own spectrum reaches this share of it.
EXPLAINED_SHARE = 0.7
# While the presenter is in view, an unseen voice is most likely a neighbour's, and needs this many
# times the evidence.
UNSEEN_DOUBT = 5.0


@dataclass(frozen=True)
class Participant:
    name: str
    position: Floats
    placed: bool  # by a camera; otherwise only the azimuth is known, and `position` is typical
    head: Head | None  # unless unseen just now
    azimuth: float  # from the array
    beside: float
    last_seen: float | None


class Roster:
    def __init__(self, config: Config, max_heard: int | None = None) -> None:
        self._zone, self._poster = config.zone, config.poster
        self._knows_front = config.knows_front
        self._centre: Floats = config.require_array().positions().mean(0)
        self._presence = Presence(config.zone)
        self._tracks = DirectionTracks(max_heard)
        self._sightings: deque[Head] = deque()
        self._members: dict[str, float] = {}
        self._outsiders: list[float] = []
        # Who was only heard until this tick, and the name under which a camera now sees them.
        self.renamed: dict[str, str] = {}
        self._people: tuple[Participant, ...] = ()

    def see(self, heads: Iterable[Head]) -> None:
        """Queue sightings, in order of time. Each takes effect in the tick that holds its time."""
        self._sightings.extend(heads)

    def call(self, now: float, speakers: Collection[str]) -> tuple[Participant, ...]:
        """Everyone at the end of a tick, by name. `speakers` stay even if they are not seen."""
        due = []
        # A sighting on the tick's very end may still be on its way, so it waits for the next.
        while self._sightings and self._sightings[0].time < now - 1e-4:
            due.append(self._sightings.popleft())
        self._presence.update(now, due, speakers)
        visits = self._presence.visits
        seen = [
            self._participant(name, visit.position(), visit.head(now), visit.path[-1].time)
            for name, visit in visits.items()
        ]
        people = [person for person in seen if visits[person.name].joined]
        self._outsiders = [p.azimuth for p in seen if p.head and not visits[p.name].joined]
        before, self._members = self._members, {person.name: person.azimuth for person in people}
        for name, azimuth in before.items():
            if name not in visits:
                self._tracks.remember(now, name, azimuth)
        self.renamed = {
            heard: name
            for name, azimuth in self._members.items()
            if name not in before and (heard := self._tracks.hand_over(azimuth)) and heard != name
        }
        self._tracks.tidy(now, [*self._members.values()], self._members)

        people += [
            self._participant(name, typical_position(self._centre, azimuth))
            for name, azimuth in self._tracks.people.items()
        ]
        # In a crush, those in view come before those who may have left.
        people.sort(key=lambda person: person.placed and person.head is None)
        self._people = tuple(sorted(people[:MAX_PEOPLE], key=lambda person: person.name))
        return self._people

    def hear(self, now: float, sound: Sound, presenter: str | None) -> None:
        """Follow the tick's strongest sound, unless it is from outside or from someone seen."""
        reaches = self._centre + REACHES_METRES * direction(sound.peak_azimuth)
        if self._knows_front and not any(self._zone.holds(x, y) for x, y, _ in reaches.tolist()):
            return
        if is_near(sound.peak_azimuth, [*self._members.values()]):
            return
        # A line places a near head at another angle than the scan does, so compare heights too.
        doubt = 1.0
        for person, height in zip(self._people, sound.heights, strict=True):
            if person.placed and height >= EXPLAINED_SHARE * sound.peak_height:
                return
            if person.placed and person.name == presenter and person.beside > 0.5:
                doubt = UNSEEN_DOUBT
        # The voice of someone seen passing by, or outside the zone, is nobody new.
        if is_near(sound.peak_azimuth, self._outsiders):
            doubt = math.inf
        self._tracks.hear(now, sound.peak_azimuth, sound.peak_height, doubt)

    def _participant(
        self, name: str, position: Floats, head: Head | None = None, last_seen: float | None = None
    ) -> Participant:
        placed = last_seen is not None
        azimuth, bearing = azimuth_of(position - [self._centre, self._poster.centre]).tolist()
        beside = besideness(bearing) if placed or self._knows_front else 0.0
        return Participant(name, position, placed, head, azimuth, beside, last_seen)
