"""The connection to the broker. Paho's thread only sets flags; the caller's does the rest."""

import logging
import ssl
import sys
import threading
from collections import deque

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.appliance.outbox import Outbox
from edge.config import Mqtt
from edge.errors import InputError
from edge.formats.text import reading

log = logging.getLogger(__name__)

KEEPALIVE_SECONDS = 15
LONGEST_RETRY_SECONDS = 10
BATCH = 20
GOODBYE_SECONDS = 1.0


class Publisher:
    def __init__(self, settings: Mqtt, board: str, outbox: Outbox) -> None:
        self._prefix = f"posterboard/{board}/"
        self._outbox = outbox
        self._retained = {"availability": "online"}
        self._in_flight: dict[int, int] = {}  # MQTT message id to outbox number
        self._acknowledged: deque[int] = deque()
        self._fresh_connection = threading.Event()
        self._problem: str | None = None
        port = settings.port or (8883 if settings.tls else 1883)
        self._broker = f"the broker at {settings.host}:{port}"

        self._client = client = Client(CallbackAPIVersion.VERSION2, f"posterboard-{board}")
        _secure(client, settings)
        client.will_set(self._prefix + "availability", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_RETRY_SECONDS)
        client.on_connect = lambda _c, _u, _f, reason, _p: self._connected(reason)
        client.on_connect_fail = lambda *_: self._report(f"cannot be reached ({sys.exception()})")
        client.on_disconnect = lambda _c, _u, _f, reason, _p: self._disconnected(reason)
        client.on_publish = lambda _c, _u, mid, *_: self._acknowledged.append(mid)
        client.connect_async(settings.host, port, KEEPALIVE_SECONDS)
        client.loop_start()

    @property
    def online(self) -> bool:
        return self._client.is_connected()

    def send(self, topic: str, payload: str) -> None:
        """Publish news that is worthless later: with no broker it is dropped."""
        if self.online:
            self._client.publish(self._prefix + topic, payload)

    def store(self, topic: str, payload: str) -> None:
        """Publish through the outbox: at least once, and in order."""
        self._outbox.add(topic, payload)

    def retain(self, topic: str, payload: str) -> None:
        """Publish state, now and after every reconnection."""
        self._retained[topic] = payload
        if self.online:
            self._publish_retained(topic)

    def pump(self) -> None:
        """Move the outbox along. Call it often."""
        if self._fresh_connection.is_set():
            self._fresh_connection.clear()
            for topic in self._retained:
                self._publish_retained(topic)
        mids = [self._acknowledged.popleft() for _ in range(len(self._acknowledged))]
        if delivered := [self._in_flight.pop(mid) for mid in mids if mid in self._in_flight]:
            self._outbox.remove(delivered)
        # Paho sends its unacknowledged messages again after a reconnection. Waiting for the whole
        # batch means that nothing newer can overtake them.
        if self._outbox.backlog and self.online and not self._in_flight:
            for letter in self._outbox.oldest(BATCH):
                sent = self._client.publish(self._prefix + letter.topic, letter.payload, qos=1)
                self._in_flight[sent.mid] = letter.number

    def close(self) -> None:
        if self.online:
            # A clean disconnection cancels the will, so say it ourselves.
            self._retained["availability"] = "offline"
            goodbye = self._publish_retained("availability")
            if not goodbye.rc:
                goodbye.wait_for_publish(GOODBYE_SECONDS)
        # Paho's thread is a daemon and may be deep in a connection attempt, so it is not joined.
        self._client.disconnect()

    def _publish_retained(self, topic: str) -> MQTTMessageInfo:
        return self._client.publish(self._prefix + topic, self._retained[topic], 1, retain=True)

    def _connected(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._report(f"refused the login ({reason}): check [mqtt] username and password_file")
        else:
            log.info("connected to %s", self._broker)
            self._problem = None
            self._fresh_connection.set()

    def _disconnected(self, reason: ReasonCode) -> None:
        if reason.is_failure and self._problem is None:
            self._report("closed the connection")

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s %s; segments wait in the outbox while we retry", self._broker, problem)
        self._problem = problem


def _secure(client: Client, settings: Mqtt) -> None:
    password = None
    if settings.password_file:
        with reading(settings.password_file) as file:
            password = file.readline().rstrip("\n")
    if settings.username:
        client.username_pw_set(settings.username, password)
    if settings.tls:
        try:
            context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                context.load_cert_chain(settings.cert_file, settings.key_file)
        except OSError as error:
            raise InputError(
                f"cannot load [mqtt] ca_file, cert_file or key_file: {error}; each is a PEM file"
            ) from None
        client.tls_set_context(context)
