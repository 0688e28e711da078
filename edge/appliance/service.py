"""The running box: source, pipeline and broker in one loop."""

import logging
import math
import threading
import time
from collections.abc import Iterable
from contextlib import closing
from importlib.metadata import version

from edge.appliance.identity import board_id, state_dir
from edge.appliance.mqtt import Publisher
from edge.appliance.outbox import Outbox
from edge.appliance.payloads import Payloads
from edge.appliance.sources import Source
from edge.config import Config
from edge.events import Arrival, Conversation, Departure, Event, Look, People, Segment, Speaking
from edge.pipeline import Pipeline
from edge.updates.bundle import Bundle

log = logging.getLogger(__name__)

PEOPLE_EVERY_SECONDS = 0.25
STATUS_EVERY_SECONDS = 10.0
FIRST_CONNECTION_SECONDS = 1.0
LAST_DELIVERY_SECONDS = 1.0
POLL_SECONDS = 0.005


def serve(config: Config, bundle: Bundle, source: Source, stop: threading.Event) -> None:
    """Run until `stop` is set, or the source has ended and the broker has everything."""
    board = board_id(config.board)
    pipeline = Pipeline(config, bundle, source.rate, is_watched=source.sight.is_watching)
    with (
        closing(Outbox(state_dir(config.board) / f"outbox-{board}.sqlite")) as outbox,
        closing(Publisher(config.mqtt, board, outbox)) as publisher,
    ):
        log.info("publishing under posterboard/%s/", board)
        payloads = Payloads(board, bundle.manifest.version, source.unix_time)
        _Service(pipeline, source, outbox, publisher, payloads).run(stop)


class _Service:
    def __init__(
        self,
        pipeline: Pipeline,
        source: Source,
        outbox: Outbox,
        publisher: Publisher,
        payloads: Payloads,
    ) -> None:
        self._pipeline = pipeline
        self._source = source
        self._outbox = outbox
        self._publisher = publisher
        self._payloads = payloads
        self._version = version("posterboard")
        self._faults: list[str] = []
        self._camera_state = ""
        self._people_time = -math.inf
        self._status_clocks = time.monotonic(), time.process_time()

    def run(self, stop: threading.Event) -> None:
        # `speaking` and `people` are not stored, so give a broker that is there time to answer.
        deadline = time.monotonic() + FIRST_CONNECTION_SECONDS
        while not self._publisher.online and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        self._report_status()
        try:
            with closing(iter(self._source)) as feed:
                for samples, heads in feed:
                    self._publish(self._pipeline.push(samples, heads))
                    self._watch_health()
                    if stop.is_set():
                        break
        finally:
            self._publish(self._pipeline.finish())
            self._report_status()
            deadline = time.monotonic() + LAST_DELIVERY_SECONDS
            while self._outbox.backlog and self._publisher.online and time.monotonic() < deadline:
                self._wait()
        while self._outbox.backlog and not stop.is_set():
            self._wait()
        self._report_status()

    def _wait(self) -> None:
        time.sleep(POLL_SECONDS)
        self._publisher.pump()

    def _publish(self, events: Iterable[Event]) -> None:
        publisher, payloads = self._publisher, self._payloads
        for event in events:
            match event:
                case Segment():
                    publisher.store("segment", payloads.segment(event))
                case Look():
                    publisher.store("gaze", payloads.gaze(event))
                case Arrival() | Departure():
                    publisher.store("presence", payloads.presence(event))
                case Conversation():
                    publisher.store("conversation", payloads.conversation(event))
                case Speaking():
                    publisher.send("speaking", payloads.speaking(event))
                case People() if event.time - self._people_time >= PEOPLE_EVERY_SECONDS:
                    self._people_time = event.time
                    publisher.send("people", payloads.people(event))
        publisher.pump()

    def _watch_health(self) -> None:
        camera = self._source.sight.status()
        faults = self._pipeline.health.faults() + camera["faults"] + self._pipeline.mount.faults()
        changed = (faults, camera["state"]) != (self._faults, self._camera_state)
        for fault in faults:
            if fault not in self._faults:
                log.warning("%s", fault)
        self._faults, self._camera_state = faults, camera["state"]
        if changed or time.monotonic() - self._status_clocks[0] >= STATUS_EVERY_SECONDS:
            self._report_status()

    def _report_status(self) -> None:
        wall, cpu = self._status_clocks
        self._status_clocks = now, used = time.monotonic(), time.process_time()
        faults, mount = self._pipeline.health.faults(), self._pipeline.mount
        microphones = {"state": "faulty" if faults else "ok", "faults": faults}
        sensors = {
            "microphones": microphones | self._source.microphones() | {"rate": self._source.rate},
            "camera": self._source.sight.status(),
            "mount": {"state": "ok" if mount.offset is None else "moved", "faults": mount.faults()},
        }
        status = self._payloads.status(
            time.time(),
            version=self._version,
            sensors=sensors,
            recording=self._source.recording(),
            load=round((used - cpu) / max(now - wall, POLL_SECONDS), 3),
            backlog=self._outbox.backlog,
        )
        self._publisher.retain("status", status)
