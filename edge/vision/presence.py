"""Who, of the people that a camera reports, belongs to this board."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from edge.config import Zone
from edge.units import Floats
from edge.vision.heads import Head

# A person joins once they have been watched this long and are slower than a stroll.
WATCH_SECONDS = 0.25
PASSING_METRES_PER_SECOND = 0.5
PATH_SECONDS = 1.0
# Swaying on the zone's edge is not leaving.
LEAVING_MARGIN_METRES = 0.25
SEEN_FOR_SECONDS = 1.1
# Someone who has turned away or is hidden stays for this long after they were last seen or heard.
UNSEEN_SECONDS = 15.0
# Someone unseen has gone once another person stands this near to where they were.
SAME_PLACE_METRES = 0.3
# Positions are averaged over this long, against the camera's jitter.
STEADY_SECONDS = 0.25


@dataclass
class Visit:
    path: deque[Head] = field(default_factory=lambda: deque(maxlen=64))
    joined: bool = False
    last_sign: float = 0.0

    def position(self) -> Floats:
        since = self.path[-1].time - STEADY_SECONDS
        recent = [(head.x, head.y, head.z) for head in self.path if head.time >= since]
        return np.array([sum(axis) / len(recent) for axis in zip(*recent, strict=True)])

    def head(self, now: float) -> Head | None:
        """The latest sighting, unless it is stale."""
        return self.path[-1] if now - self.path[-1].time <= SEEN_FOR_SECONDS else None


class Presence:
    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self.visits: dict[str, Visit] = {}

    def update(self, now: float, heads: Iterable[Head], speakers: Iterable[str]) -> None:
        for head in heads:
            self._follow(self.visits.setdefault(head.person, Visit()), head)
        for name in speakers:
            if name in self.visits:
                self.visits[name].last_sign = now
        taken = [(h.x, h.y) for v in self.visits.values() if v.joined and (h := v.head(now))]
        self.visits = {
            name: visit
            for name, visit in self.visits.items()
            if now - visit.last_sign <= UNSEEN_SECONDS
            and (visit.head(now) or not _is_taken(visit.path[-1], taken))
        }

    def _follow(self, visit: Visit, head: Head) -> None:
        path = visit.path
        path.append(head)
        while len(path) > 2 and head.time - path[1].time >= PATH_SECONDS:
            path.popleft()
        visit.last_sign = max(visit.last_sign, head.time)
        if visit.joined:
            visit.joined = self._zone.holds(head.x, head.y, LEAVING_MARGIN_METRES)
        elif self._zone.holds(head.x, head.y):
            watched = head.time - path[0].time
            walked = math.hypot(head.x - path[0].x, head.y - path[0].y)
            slow = watched >= WATCH_SECONDS and walked < PASSING_METRES_PER_SECOND * watched
            # A neighbour who is mistaken for a passer-by seems to stand still, then step inside.
            visit.joined = slow and self._zone.holds(path[0].x, path[0].y)


def _is_taken(last: Head, places: list[tuple[float, float]]) -> bool:
    return any(math.dist((last.x, last.y), place) < SAME_PLACE_METRES for place in places)
