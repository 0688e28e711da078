"""The faces in a stream of frames, at a fraction of the cost of running the networks on each.

Every frame, each face is followed by correlation. Its mesh is fitted again when its picture has
changed or the last one is old, and new faces are sought where something else has changed.
"""

import math
from collections import deque
from dataclasses import dataclass, replace

from edge.units import Point
from edge.vision.faces.depth import read_depth
from edge.vision.faces.frame import Frame
from edge.vision.faces.landmarker import CELLS, Landmarker
from edge.vision.faces.life import Life, Lives, is_alive
from edge.vision.faces.patch import Patch
from edge.vision.faces.pose import Box, Face, PoseModel
from edge.vision.faces.search import Search
from edge.vision.faces.sighting import colours, sighting
from edge.vision.faces.view import View
from edge.vision.sightings import NO_COLOURS, Report, Sighting

MAX_FACES = 16
# Below these likenesses the head has turned; the match may be another face; and it may be anything.
TURNED, DOUBTFUL, LOST = 0.93, 0.84, 0.6
# A walker moves about one face in a frame. Once their pace is known, they stray less from it.
FIRST_REACH_FACES, REACH_FACES = 1.2, 0.45
MESH_SECONDS, PICTURE_MESH_SECONDS = 2.0, 5.0
# The networks rest after a call, and longer for each mesh. A turn is then mostly over by the next
# call, and several faces share it.
REST_SECONDS, REST_FOR_A_MESH_SECONDS = 0.26, 0.03
GIVE_UP_SECONDS, SAME_FACE_SECONDS = 0.7, 3.0
# A face whose size jumps by this factor is someone else's, or none, and must be confirmed again.
OTHER_SIZE = 1.25
DEPTH_VOTES = 3


@dataclass(eq=False)
class _Followed:
    box: Box
    patch: Patch
    seen: float
    velocity: complex | None = None  # pixels a second
    likeness: float = 1.0
    steady: bool = True  # in the frame before
    face: Face | None = None  # until a mesh confirms it
    colours: tuple[Point | None, ...] = NO_COLOURS
    meshed: float = -math.inf
    tried: float = -math.inf
    fresh: bool = False  # whether `face` is still to be reported
    mirrored: bool = False
    life: Life | None = None
    solid_votes: int = 0
    pictured: bool = False

    def follow(self, view: View) -> None:
        elapsed = view.time - self.seen
        step = (self.velocity or 0j) * min(elapsed, 0.3)
        expected = Box(self.box.x + step.real, self.box.y + step.imag, self.box.size)
        reach = FIRST_REACH_FACES if self.velocity is None else REACH_FACES
        self.steady = self.likeness >= TURNED
        found, self.likeness = self.patch.find(view.picture, expected, reach)
        if self.likeness > LOST and elapsed > 0:
            moved = complex(found.x - self.box.x, found.y - self.box.y)
            self.box, self.seen, self.velocity = found, view.time, moved / elapsed

    def standing(self) -> tuple[float, float]:
        """Of two that overlap, the one with the higher standing is kept."""
        return self.seen, self.likeness + 0.2 * math.log(self.box.size) + 0.1 * bool(self.face)

    def urgency(self, now: float) -> float:
        """A mesh is due from one."""
        waited = now - self.tried
        if self.face is None or self.likeness < TURNED:
            # A picture that has only just begun to change is in the middle of a turn.
            return 0.99 if self.steady and self.face else 1 + waited
        return waited / self.interval

    @property
    def interval(self) -> float:
        return PICTURE_MESH_SECONDS if self.pictured else MESH_SECONDS


class Follower:
    def __init__(self, landmarker: Landmarker, pose: PoseModel) -> None:
        self._landmarker, self._pose = landmarker, pose
        self._followed: list[_Followed] = []
        self._dropped: deque[_Followed] = deque(maxlen=MAX_FACES)
        self._lives = Lives()
        self._search: Search | None = None
        self._shape: tuple[int, ...] = ()
        self._rested = -math.inf

    def needs(self, time: float) -> bool:
        """Whether a frame taken then would be used. With no face to follow, most would not."""
        return bool(self._followed) or not (self._search and self._search.is_resting(time))

    def see(self, frame: Frame) -> Report:
        view = View(frame)
        if fault := view.fault():
            self._shape = ()
            return Report(frame.time, [], [fault, *frame.faults])
        if self._search is None or frame.colour.shape != self._shape:
            self._search, self._shape, self._followed = Search(frame), frame.colour.shape, []
        for each in self._followed:
            each.follow(view)
        known = [each.box for each in self._followed if each.seen == view.time]
        for tile in self._search.due(view, known):
            for box in self._landmarker.detect(frame.colour, tile):
                # A small false face must not keep the head that it is part of from being found.
                if not any(box.overlaps(other) and box.size < 2 * other.size for other in known):
                    known.append(box)
                    self._followed.append(_Followed(box, Patch(view.picture, box), view.time))
        self._mesh(frame, view)
        self._prune(view.time)

        visible = [(e, e.face) for e in self._followed if e.face and e.likeness > DOUBTFUL]
        found = [self._sight(each, face, frame, view) for each, face in visible]
        sightings = [each for each in found if each]
        return Report(frame.time, sightings, [*frame.faults], len(found) - len(sightings))

    def _mesh(self, frame: Frame, view: View) -> None:
        now = view.time
        queue = sorted(self._followed, key=lambda each: -each.urgency(now))[: len(CELLS)]
        if now < self._rested or not queue or queue[0].urgency(now) < 1:
            return
        # Those who are nearly due share the detector's call.
        queue = [each for each in queue if each.urgency(now) >= 0.7]
        self._rested = now + REST_SECONDS + REST_FOR_A_MESH_SECONDS * len(queue)
        meshes = self._landmarker.meshes(frame, [(each.box, each.mirrored) for each in queue])
        for each, mesh in zip(queue, meshes, strict=True):
            # The mesh errs differently in a mirror, so taking turns averages that away.
            each.tried, each.mirrored = now, not each.mirrored
            if mesh is None:
                # What still looks just like a face that was confirmed gets another chance.
                if each.likeness < TURNED or now - each.meshed > 2 * each.interval:
                    self._followed.remove(each)
                    self._dropped.append(each)
                continue
            face = self._pose.face(mesh, frame.lens)
            if _same_size(face.box, each.box):
                each.face, each.fresh = face, True
            else:
                each.face, each.life, each.solid_votes, each.velocity = None, None, 0, None
            each.box, each.patch = face.box, Patch(view.picture, face.box)
            each.seen = each.meshed = now
            hidden = any(each.box.is_behind(other.box) for other in self._followed)
            each.likeness, each.colours = 1.0, NO_COLOURS if hidden else colours(frame.colour, face)

    def _prune(self, now: float) -> None:
        """Drop the lost, and the worse of two that follow one face. In a crowd, keep the near."""
        kept: list[_Followed] = []
        for each in sorted(self._followed, key=_Followed.standing, reverse=True):
            doubled = any(each.box.overlaps(other.box) for other in kept)
            if now - each.seen <= GIVE_UP_SECONDS and not doubled:
                kept.append(each)
            else:
                self._dropped.append(each)
        self._followed = sorted(kept, key=lambda each: -each.box.size)[:MAX_FACES]

    def _sight(self, each: _Followed, face: Face, frame: Frame, view: View) -> Sighting | None:
        """None for a picture of a face."""
        face = replace(face, box=each.box)
        reading = frame.depth and read_depth(frame.depth, frame.lens, each.box)
        if reading:
            # An undecided reading draws the votes back to zero.
            undecided = (each.solid_votes < 0) - (each.solid_votes > 0)
            vote = each.solid_votes + {True: 1, False: -1, None: undecided}[reading.solid]
            each.solid_votes = max(min(vote, DEPTH_VOTES), -DEPTH_VOTES)
        if each.solid_votes:
            each.pictured = each.solid_votes < 0
        else:
            everyone = [other.box for other in self._followed]
            each.life = self._lives.watch(
                each.life or self._former_life(each), face, view, everyone
            )
            each.pictured = not is_alive(each.life, view.time)
        if each.pictured:
            return None
        trusted = reading.ahead if reading and reading.solid is not False else None
        found = sighting(frame, face, trusted)
        fresh, each.fresh = each.fresh, False
        return found._replace(fresh=fresh, colours=each.colours)

    def _former_life(self, each: _Followed) -> Life | None:
        """A face that was lost in a quick turn, and found again, need not prove itself again."""
        for old in reversed(self._dropped):
            here = old.box.overlaps(each.box) and _same_size(old.box, each.box)
            if old.life and here and each.seen - old.seen < SAME_FACE_SECONDS:
                return old.life
        return None


def _same_size(one: Box, other: Box) -> bool:
    return 1 / OTHER_SIZE < one.size / other.size < OTHER_SIZE
