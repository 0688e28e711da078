"""The pipeline in this process, and what comes out of it."""

from edge.pipeline import Pipeline
from tests.support import talk


def run(bundle, audio, heads=(), config=talk.CONFIG, rate=16_000):
    return list(Pipeline(config, bundle, rate).run([(audio, heads)]))


def found(events):
    return [(segment.person, segment.start, segment.end) for segment in talk.segments(events)]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]
