"""The core's events as MQTT payloads. docs/mqtt.md describes each."""

import json
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from edge.events import (
    Arrival,
    Conversation,
    Departure,
    Look,
    Opening,
    People,
    Person,
    Segment,
    Speaking,
    Talk,
)

SCHEMA = 1
Fields = dict[str, Any]


class Payloads:
    def __init__(self, board: str, model: int, clock: Callable[[float], float]) -> None:
        """`clock` turns seconds from the first sample into Unix time."""
        self._board = board
        self._model = model
        self._clock = clock
        self._opening: Opening | None = None
        self._conversation_id = ""
        self._conversation_began = 0.0

    def people(self, event: People) -> str:
        people = [_person(person) for person in event.people]
        return self._json(time=_utc(self._clock(event.time)), people=people)

    def speaking(self, event: Speaking) -> str:
        return self._json(
            **self._place(event.conversation, event.time),
            person=event.person,
            role=event.role,
            speaking=event.speaking,
            at=round(event.time - event.conversation.start, 3),
            azimuth=_degrees(event.azimuth),
        )

    def segment(self, event: Segment) -> str:
        return self._json(
            id=uuid.uuid4().hex,
            **self._place(event.conversation, event.start),
            person=event.person,
            role=event.role,
            kind=event.kind,
            **_span(event.conversation, event.start, event.end),
            azimuth=_degrees(event.azimuth),
            confidence=round(event.confidence, 3),
            model=self._model,
        )

    def gaze(self, event: Look) -> str:
        return self._json(
            id=uuid.uuid4().hex,
            **self._place(event.conversation, event.start),
            person=event.person,
            role=event.role,
            target=event.target,
            **_span(event.conversation, event.start, event.end),
        )

    def presence(self, event: Arrival | Departure) -> str:
        who = _person(event.who)
        return self._json(
            id=uuid.uuid4().hex,
            **self._place(event.conversation, event.time),
            event="arrival" if isinstance(event, Arrival) else "departure",
            reason=None if isinstance(event, Arrival) else event.reason,
            at=round(event.time - event.conversation.start, 3),
            **{key: who[key] for key in ("person", "role", "position", "azimuth")},
        )

    def conversation(self, event: Conversation) -> str:
        opening, roles = event.conversation, event.roles
        place = self._place(opening, opening.start)
        turns = [
            {"person": turn.person, "role": roles[turn.person]}
            | _span(opening, turn.start, turn.end)
            for turn in event.turns
        ]
        people = {
            name: {
                "talk_seconds": round(talk.seconds, 3),
                "segments": talk.segments,
                "backchannels": talk.backchannels,
                "turns": sum(turn.person == name for turn in event.turns),
            }
            for name in roles
            for talk in [event.talk.get(name, Talk())]
        }
        return self._json(
            id=place["conversation"],
            **place,
            duration=round(event.end - opening.start, 3),
            reason=event.reason,
            roles=roles,
            renamed=event.renamed,
            turns=turns,
            summary={"visitors": list(roles.values()).count("audience"), "people": people},
            model=self._model,
        )

    def status(self, unix_time: float, **fields: Any) -> str:
        return self._json(time=_utc(unix_time), model=self._model, **fields)

    def _place(self, opening: Opening, seconds: float) -> Fields:
        # The clock is read once for each conversation: its times then agree with one another,
        # and the sound card's drift cannot build up over days.
        if opening != self._opening:
            self._opening, self._conversation_id = opening, uuid.uuid4().hex
            self._conversation_began = round(self._clock(opening.start), 3)
        moment = self._conversation_began + seconds - opening.start
        return {"conversation": self._conversation_id, "time": _utc(moment)}

    def _json(self, **fields: Any) -> str:
        payload = {"schema": SCHEMA, "board": self._board, **fields}
        return json.dumps(payload, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _person(person: Person) -> Fields:
    return {
        "person": person.person,
        "role": person.role,
        "seen": person.seen,
        "position": person.position and [round(metres, 2) for metres in person.position],
        "azimuth": _degrees(person.azimuth),
        "gaze_target": person.gaze_target,
        "probability": round(person.probability, 3),
    }


def _span(opening: Opening, start: float, end: float) -> Fields:
    return {"start": round(start - opening.start, 3), "end": round(end - opening.start, 3)}


def _degrees(azimuth: float) -> float:
    return round(azimuth, 1) % 360


def _utc(unix_time: float) -> str:
    # `isoformat` cuts to the millisecond, so half of one is added to round instead.
    moment = datetime.fromtimestamp(unix_time + 0.0005, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
