"""Gives the faces that one or two cameras see their places in the board's frame, and names.

A track follows one head while it is in sight. Once it has lasted, it takes the name of someone who
went out of sight and fits it in place, height, pace and colours, or else a new name.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from edge.config import Camera
from edge.spatial.geometry import azimuth_of, elevation_of, rotation
from edge.units import Floats
from edge.vision.filters import Place
from edge.vision.heads import Head
from edge.vision.sightings import Sighting
from edge.vision.track import Seen, Track, colour_costs, distance_costs

NAMING_SIGHTINGS = 3
MISSED_SECONDS, LOST_SECONDS, SLOWEST_SECONDS = 0.15, 0.75, 2.1
# Colours stay in memory, and go with the name.
FORGET_SECONDS = 300.0
MAX_LOST = 32
# A match must cost less than a new person does.
NEW_TRACK_COST, NEW_NAME_COST = 8.0, 7.0
# A face this far from a track starts its own, as it may be that of someone lost.
JUMP_COST = 3.5
# However far off someone comes back, the same colours can still say that it is them.
ELSEWHERE_COST = 8.0
SAME_PLACE_METRES, BODY_METRES = 0.3, 0.5
# Whoever stood still when last seen is unlikely to be the one who walks by a while later.
WALKING_METRES_PER_SECOND, SETTING_OFF_SECONDS = 0.45, 1.2


class Tracker:
    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._poses = [(rotation(c.yaw, c.pitch, 0), np.array(c.position)) for c in cameras]
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._named = 0

    def update(self, camera: int, time: float, sightings: Sequence[Sighting]) -> list[Head]:
        """Take one camera's frame, and give the heads whose positions it has moved on."""
        self._retire(time)
        seen = [self._place(camera, each) for each in sightings]
        costs: Floats = np.zeros((len(seen), 0))
        if seen and self._tracks:
            colours = colour_costs(self._tracks, camera, [each.colours for each in seen])
            far = distance_costs(self._tracks, camera, time, seen)
            costs = np.where(far < JUMP_COST, far + colours.clip(max=JUMP_COST), np.inf)
        matched = []
        for each, match in zip(seen, _match(costs, NEW_TRACK_COST), strict=True):
            if match is None:
                place = Place(time, each.position, each.noise())
                self._tracks.append(Track(place, camera, each, each))
            matched.append(self._tracks[-1 if match is None else match])
            matched[-1].take(camera, time, each)
        matched = [track for track in matched if track.lead == camera]
        self._name([track for track in matched if not track.name], camera, time)

        heads = []
        for track in matched:
            if track.name and time > track.reported:
                track.reported = time
                x, y, z = track.place.position.tolist()
                aim = track.facing.degrees % 360, track.pitch.degrees
                heads.append(Head(time, track.name, x, y, z, *aim))
        return heads

    def still(self, time: float, sightings: Sequence[Sighting]) -> list[Head]:
        """The first camera's faces in a picture that stands alone, numbered as they come."""
        return [
            Head(time, f"p{number}", x, y, z, float(azimuth_of(nose)), float(elevation_of(nose)))
            for number, seen in enumerate((self._place(0, each) for each in sightings), 1)
            for (x, y, z), nose in [(seen.position.tolist(), seen.nose)]
        ]

    def _place(self, camera: int, sighting: Sighting) -> Seen:
        turn, origin = self._poses[camera]
        ray, nose = turn @ sighting.position, turn @ sighting.nose
        colours = np.array([part or (math.nan,) * 3 for part in sighting.colours])
        return Seen(origin + ray, ray, nose, sighting.by_depth, sighting.fresh, colours)

    def _retire(self, now: float) -> None:
        for track in list(self._tracks):
            # In a video with few frames, time alone would end every track.
            if now - track.seen > LOST_SECONDS and (
                track.missed or now - track.seen > SLOWEST_SECONDS
            ):
                self._tracks.remove(track)
                self._lost += [track] * bool(track.name)
            track.missed += 1
        self._lost = [t for t in self._lost if now - t.seen <= FORGET_SECONDS]
        if len(self._lost) > MAX_LOST:
            # A stream of passers-by must not push out someone who stayed.
            self._lost.remove(min(self._lost, key=lambda track: track.sightings))

    def _name(self, tracks: list[Track], camera: int, now: float) -> None:
        missed = [t for t in self._tracks if t.name and now - t.seen > MISSED_SECONDS]
        absent = [*self._lost, *missed]
        # With depth to vouch for a head, and nobody to mistake it for, there is no need to wait.
        tracks = [
            track
            for track in tracks
            if track.sightings >= NAMING_SIGHTINGS or (track.anchor.by_depth and not absent)
        ]
        costs: Floats = np.zeros((len(tracks), 0))
        if tracks and absent:
            costs = _return_costs(absent, camera, now, tracks, [*map(self._is_crowded, tracks)])
        for track, match in zip(tracks, _match(costs, NEW_NAME_COST), strict=True):
            if match is None:
                self._named += 1
                track.name = f"p{self._named}"
                continue
            gone = absent[match]
            if gone.pace < WALKING_METRES_PER_SECOND < track.pace and (
                now - gone.seen > SETTING_OFF_SECONDS
            ):
                continue  # until it stops here, or has walked on
            (self._lost if gone in self._lost else self._tracks).remove(gone)
            track.name, track.reported = gone.name, gone.reported
            track.colours |= gone.colours
            track.sightings += gone.sightings

    def _is_crowded(self, track: Track) -> bool:
        """Whether someone stands between its camera and it, and so may hide a part of it."""
        ray = track.anchor.ray[:2]
        along = ray / np.linalg.norm(ray)
        gaps = [(other.place.position - track.place.position)[:2] for other in self._tracks]
        return any(
            gap @ along < 0 and math.dist(gap, along * (gap @ along)) < BODY_METRES for gap in gaps
        )


def _return_costs(
    absent: list[Track], camera: int, now: float, tracks: list[Track], crowded: list[bool]
) -> Floats:
    """(tracks, absent). The longer someone has been away, the better the rest must fit."""
    firsts = [track.first for track in tracks]
    away = np.array([max(now - gone.seen, 0) for gone in absent])
    far = distance_costs(absent, camera, now, firsts).clip(max=ELSEWHERE_COST)
    colours = colour_costs(absent, camera, [track.colours[camera][0] for track in tracks])
    # Colours count for less if a face shows up just where one was lost, and soon; and for little
    # if it comes out from behind someone, whose colours it then has in part.
    doubt = np.where(crowded, 0.8, 3.3)[:, None]
    moved = [[math.dist(each.position, gone.place.position) for gone in absent] for each in firsts]
    colours = colours.clip(max=doubt + away / 5 + (np.array(moved) / SAME_PLACE_METRES) ** 2)
    return np.asarray(far + colours + 1.5 * np.log1p(away / 5))


def _match(costs: Floats, unmatched: float) -> list[int | None]:
    """For each row its column, or None, at the least total cost."""
    matches: list[int | None] = [None] * len(costs)
    for row, column in zip(*linear_sum_assignment(costs.clip(max=unmatched)), strict=True):
        matches[row] = int(column) if costs[row, column] < unmatched else None
    return matches
