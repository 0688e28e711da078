"""One conversation's arrivals, departures and finished looks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from edge.events import Arrival, Departure, Leaving, Look, Opening, Person

# A shorter glance, or a shorter loss of sight, is part of the look around it.
SHORTEST_LOOK_SECONDS = 0.3

News = list[Arrival | Departure | Look]


@dataclass
class _Guest:
    latest: Person
    last_sign: float
    target: str | None
    since: float
    glance: str | None  # the latest target, which may not last
    glance_since: float


class Attendance:
    def __init__(self, conversation: Opening) -> None:
        self._conversation = conversation
        self._guests: dict[str, _Guest] = {}

    def step(
        self, start: float, end: float, people: Mapping[str, Person], speaking: Collection[str]
    ) -> News:
        news: News = []
        for name in [name for name in self._guests if name not in people]:
            news += self.leave(name, "gone")
        for name, person in people.items():
            guest = self._guests.get(name)
            if guest is None:
                if not (person.seen or name in speaking):
                    continue
                guest = self._guests[name] = _Guest(person, start, None, start, None, start)
                news.append(Arrival(self._conversation, person, start))
            guest.latest = person
            sign = end if name in speaking else min(person.last_seen or 0.0, end)
            guest.last_sign = max(guest.last_sign, sign)
            if person.gaze_target != guest.glance:
                guest.glance, guest.glance_since = person.gaze_target, start
            if guest.glance != guest.target and end - guest.glance_since >= SHORTEST_LOOK_SECONDS:
                news += self._finish_look(guest, guest.glance_since)
                guest.target, guest.since = guest.glance, guest.glance_since
        return news

    def leave(self, name: str, reason: Leaving) -> News:
        if (guest := self._guests.pop(name, None)) is None:
            return []
        departure = Departure(self._conversation, guest.latest, guest.last_sign, reason)
        return [*self._finish_look(guest, guest.last_sign), departure]

    def finish(self) -> News:
        return [event for name in list(self._guests) for event in self.leave(name, "closed")]

    def _finish_look(self, guest: _Guest, end: float) -> News:
        # A head counts as seen for a moment after its last sighting, but a look does not last on.
        person = guest.latest
        end = min(end, person.last_seen or end)
        if guest.target is None or end <= guest.since:
            return []
        return [
            Look(self._conversation, person.person, person.role, guest.target, guest.since, end)
        ]
