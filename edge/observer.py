"""The first half of the core: who is at the board, and each one's features, a tick at a time."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from edge.config import Config
from edge.fusion.gaze import GazeFeatures
from edge.spatial.front import FrontEnd
from edge.spatial.geometry import azimuth_of, direction
from edge.spatial.listener import Listener
from edge.spatial.tracks import DirectionTracks
from edge.turns.roles import besideness
from edge.units import TICK_SECONDS, TICK_STEPS, Floats, Point
from edge.vision.gaze import ELSEWHERE, POSTER, UNSEEN, gaze_targets
from edge.vision.heads import Head
from edge.vision.presence import Presence

MAX_PEOPLE = 12
# A voice is in the zone if the zone reaches any of these distances in its direction.
REACHES_METRES = np.array([[0.7], [1.4], [2.1]])
# A peak belongs to a seen person whose own spectrum reaches this share of it.
EXPLAINED_SHARE = 0.6
UNSEEN_DOUBT = 5.0
THINGS = {POSTER: "poster", ELSEWHERE: "elsewhere", UNSEEN: None}


@dataclass(frozen=True)
class Participant:
    name: str
    seen: bool
    position: Point | None
    azimuth: float
    gaze_target: str | None
    beside: float


@dataclass(frozen=True)
class Observation:
    # Step n lasts from n to n + 1 times STEP_SECONDS. MUSIC's blocks are centred before their newest
    # frame, so the first tick starts with step -1.
    first_step: int
    people: tuple[Participant, ...]
    acoustic: Floats | None  # (people, steps, window), unless the microphones give no sound
    gaze: Floats  # (people, features)
    mics: int  # how many work


class Observer:
    def __init__(self, config: Config, max_heard: int | None = None) -> None:
        self._config = config
        self._knows_front = config.knows_front
        self.front = FrontEnd(config.require_array().positions())
        self._listener = Listener(self.front)
        self._presence = Presence(config.zone)
        self._tracks = DirectionTracks(max_heard)
        self._gaze = GazeFeatures()
        self._sightings: deque[Head] = deque()
        self._ticks = 0

    def see(self, heads: Iterable[Head]) -> None:
        """Queue sightings, in order of time. Each takes effect in the tick that holds its time."""
        self._sightings.extend(heads)

    def tick(self, chunk: Floats, presenter: str | None, speakers: Collection[str]) -> Observation:
        """Take one tick of sound, with the latest word on who presents and who has just spoken."""
        first_step = self._ticks * TICK_STEPS - 1
        self._ticks += 1
        now = self._ticks * TICK_SECONDS
        due = []
        # A sighting on the tick's very end may still be on its way, so it waits for the next.
        while self._sightings and self._sightings[0].time < now - 1e-4:
            due.append(self._sightings.popleft())
        self._presence.update(now, due, speakers)

        listener, visits = self._listener, self._presence.visits
        everyone = {name: visit.position() for name, visit in visits.items()}
        seen_azimuths = [float(azimuth_of(p - listener.centre)) for p in everyone.values()]
        self._tracks.tidy(now, seen_azimuths, everyone)
        joined = {name: position for name, position in everyone.items() if visits[name].joined}
        heard = {name: listener.typical_position(a) for name, a in self._tracks.people.items()}
        places = dict(sorted([*joined.items(), *heard.items()][:MAX_PEOPLE]))

        sound = listener.hear(chunk, places)
        if sound and self._faces_zone(sound.peak_azimuth):
            # A line places a near head at another angle than the scan does, so compare heights too.
            known = [h for name, h in zip(places, sound.heights, strict=True) if name in joined]
            if max(known, default=0) < EXPLAINED_SHARE * sound.peak_height:
                doubt = UNSEEN_DOUBT if presenter in joined and besideness(float(azimuth_of(joined[presenter]))) > .5 else 1.0
                self._tracks.hear(now, sound.peak_azimuth, sound.peak_height, seen_azimuths, doubt)

        names = list(places)
        positions = np.array([*places.values()]).reshape(-1, 3)
        heads = [visits[name].head(now) if name in joined else None for name in names]
        targets = gaze_targets(heads, positions, self._config.poster)
        azimuths = azimuth_of(positions - listener.centre).tolist()
        bearings = azimuth_of(positions - self._config.poster.centre).tolist()
        people = tuple(
            Participant(
                name,
                seen=heads[n] is not None,
                position=tuple(positions[n].tolist()) if name in joined else None,
                azimuth=azimuths[n],
                gaze_target=names[targets[n]] if targets[n] >= 0 else THINGS[targets[n]],
                beside=besideness(bearings[n]) if name in joined or self._knows_front else 0.0,
            )
            for n, name in enumerate(names)
        )
        gaze = self._gaze.update(names, targets, presenter)
        acoustic = sound.windows if sound else None
        return Observation(first_step, people, acoustic, gaze, len(self.front.mics))

    def _faces_zone(self, azimuth: float) -> bool:
        points = self._listener.centre + REACHES_METRES * direction(azimuth)
        return not self._knows_front or any(self._config.zone.holds(x, y) for x, y, _ in points)
