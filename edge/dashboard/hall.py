"""What each board has said last. One thread writes it, and replaces what others may be reading."""

import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edge.mqtt.messages import ModelState, People, Result, Speaking, Status, Timed
from edge.updates.releases import ASKED_FOR

MOST_BOARDS = 5000
# Three of a box's `status` periods, and some more.
SILENT_SECONDS = 35.0
STALE_SECONDS = 3.0
RESULTS, VOICES = 5, 30


class Voice(NamedTuple):
    """Speech as `speaking` tells it, before its segment has come."""

    start: float
    end: float | None
    person: str
    role: str


@dataclass
class Board:
    name: str
    is_online: bool | None = None
    status: Status | None = None
    model: ModelState | None = None
    people: People | None = None
    heard: float = field(default_factory=time.monotonic)
    people_heard: float = 0.0
    people_time: float = 0.0  # Unix time, on the clock of its segments
    voices: tuple[Voice, ...] = ()  # the latest
    results: tuple[Result, ...] = ()

    def take(self, message: Timed, unix_time: float) -> None:
        self.heard = time.monotonic()
        match message:
            case Status():
                self.status = message
            case ModelState():
                self.model = message
            case Result():
                self.results = (*self.results[1 - RESULTS :], message)
            case Speaking():
                self._hush(lambda voice: voice.person == message.person, unix_time)
                if message.speaking:
                    begun = Voice(unix_time, None, message.person, message.role)
                    self.voices = (*self.voices[1 - VOICES :], begun)
            case People():
                self.people, self.people_heard, self.people_time = message, self.heard, unix_time
                # The word that someone has stopped may be lost.
                talking = {each.person for each in message.people if each.probability > 0.1}
                since = unix_time - STALE_SECONDS
                self._hush(
                    lambda voice: voice.person not in talking and voice.start < since, unix_time
                )

    def _hush(self, has_stopped: Callable[[Voice], bool], unix_time: float) -> None:
        self.voices = tuple(
            voice._replace(end=unix_time) if voice.end is None and has_stopped(voice) else voice
            for voice in self.voices
        )

    @property
    def present(self) -> People | None:
        is_fresh = time.monotonic() - self.people_heard < STALE_SECONDS
        return self.people if is_fresh and self.state in ("listening", "unknown") else None

    @property
    def state(self) -> str:
        if self.is_online is False:
            return "offline"
        if time.monotonic() - self.heard > SILENT_SECONDS:
            return "silent"
        return self.status.state if self.status else "unknown"

    def troubles(self) -> list[str]:
        if self.state == "offline":
            return ["the box is offline; check its power and its network"]
        if self.state == "silent":
            return ["the box has stopped reporting; check its power and its network"]
        faults = [*self.status.faults] if self.status else []
        if self.status and not faults:
            faults = [fault for each in self.status.sensors.values() for fault in each.faults]
        if (last := self.model and self.model.last_update) and last.error not in (None, ASKED_FOR):
            faults.append(f"the model update is {last.result.replace('_', ' ')}: {last.error}")
        return faults + ([self.model.warning] if self.model and self.model.warning else [])

    def card(self) -> dict[str, Any]:
        people = self.present.people if self.present else []
        return {
            "board": self.name,
            "state": self.state,
            "paused_by": self.status and self.status.paused_by,
            "troubles": self.troubles(),
            "visitors_now": sum(each.role == "audience" for each in people),
            "talking": sorted({each.role for each in people if each.probability > 0.5}),
            "model": self.model.version if self.model else self.status and self.status.model,
            "updates": self.model is not None and self.model.updates == "on",
            "results": [each.model_dump(include={"id", "ok", "error"}) for each in self.results],
        }


class Hall:
    def __init__(self) -> None:
        self.boards: dict[str, Board] = {}
        self.skipped: Counter[str] = Counter()
        self.is_connected = False
        self.faults: list[str] = []

    def board(self, name: str) -> Board | None:
        """None once there are too many."""
        if name not in self.boards and len(self.boards) < MOST_BOARDS:
            self.boards = self.boards | {name: Board(name)}
        return self.boards.get(name)

    def remove(self, name: str) -> None:
        self.boards = {key: board for key, board in self.boards.items() if key != name}

    def cards(self) -> list[dict[str, Any]]:
        """Those in trouble first, and the unreachable first among those."""
        cards = [board.card() for board in self.boards.values()]
        return sorted(
            cards,
            key=lambda c: (
                c["state"] not in ("offline", "silent"),
                not c["troubles"],
                _natural(c["board"]),
            ),
        )


def _natural(name: str) -> list[str]:
    """a-2 before a-10."""
    return [
        part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())
    ]
