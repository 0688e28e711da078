"""What has happened in one conversation, under the names that people have by now."""

from collections.abc import Iterable, Mapping

from edge.events import Arrival, Departure, Event, Look, Segment, Span


class Diary:
    """Its tuples are replaced and never changed, so a copy of it is cheap."""

    def __init__(self) -> None:
        self.speech: tuple[Span, ...] = ()
        self.looks: tuple[Span, ...] = ()
        self.stays: tuple[Span, ...] = ()
        self._arrivals: dict[str, float] = {}

    def note(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case Segment():
                    self.speech += (Span(event.start, event.end, event.person, event.kind),)
                case Look():
                    self.looks += (Span(event.start, event.end, event.person, event.target),)
                case Arrival():
                    self._arrivals[event.who.person] = event.time
                case Departure():
                    name = event.who.person
                    self.stays += (Span(self._arrivals.pop(name), event.time, name),)

    def rename(self, names: Mapping[str, str]) -> None:
        self.speech, self.stays = _renamed(self.speech, names), _renamed(self.stays, names)
        self.looks = _renamed(self.looks, names, labels_too=True)


def _renamed(
    spans: Iterable[Span], names: Mapping[str, str], labels_too: bool = False
) -> tuple[Span, ...]:
    return tuple(
        Span(
            start, end, names.get(person, person), names.get(label, label) if labels_too else label
        )
        for start, end, person, label in spans
    )
