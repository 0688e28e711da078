"""Plays a recording to the first half of the core, so that training sees what the box sees."""

from collections.abc import Iterator

from edge.audio.intake import Intake
from edge.observer import Observation, Observer
from edge.recording import BLOCK_SECONDS, Recording
from edge.units import TICK_HOPS


def observe(
    recording: Recording, observer: Observer, presenter: str | None
) -> Iterator[Observation]:
    """The ticks that have sound and people."""
    intake = Intake(len(recording.channels), recording.audio.rate, TICK_HOPS)
    with recording.sight() as sight:
        for samples, heads in recording.with_heads(BLOCK_SECONDS, sight):
            observer.roster.see(heads)
            ticks = (observer.tick(chunk, presenter, ()) for chunk in intake.push(samples))
            yield from (seen for seen in ticks if seen.inputs)
