"""A real mosquitto on loopback, and a subscriber to it."""

import getpass
import json
import signal
import socket
import subprocess
import threading
import time
import uuid

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edge.lab.broker import HOST, free_port
from tests.support.command import program, wait_until


def mqtt_toml(port):
    return f'[mqtt]\nhost = "{HOST}"\nport = {port}\n'


class Mosquitto:
    """`port` is open to anyone. `start` can add a second listener with its own rules."""

    def __init__(self, folder):
        self.folder = folder
        self.port, self.guarded_port = free_port(), free_port()
        self._process = None
        self._subscribers = []

    def start(self, guarded="", limits=""):
        lines = [
            f"user {getpass.getuser()}",
            "log_type error",
            "set_tcp_nodelay true",
            "per_listener_settings true",
            "max_queued_messages 100000",
            limits,
            f"listener {self.port} {HOST}",
            "allow_anonymous true",
        ]
        if guarded:
            lines += [f"listener {self.guarded_port} {HOST}", guarded]
        config = self.folder / "mosquitto.conf"
        config.write_text("\n".join(lines) + "\n")
        self._process = subprocess.Popen([program("mosquitto"), "-c", config])
        wait_until(self._is_listening, "mosquitto")
        return self

    def stop(self):
        for subscriber in self._subscribers:
            subscriber.close()
        if self._process:
            self._process.terminate()
            self._process.wait()
        self._process, self._subscribers = None, []

    def reload(self):
        self._process.send_signal(signal.SIGHUP)

    def subscribe(self, topic="posterboard/#"):
        self._subscribers.append(Subscriber(self.port, topic))
        return self._subscribers[-1]

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Subscriber:
    def __init__(self, port, topic):
        self.messages = []
        ready = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_subscribe = lambda *_: ready.set()
        self._client.on_message = lambda _c, _u, message: self.messages.append(message)
        self._client.connect(HOST, port)
        self._client.subscribe(topic, 1)
        self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client.loop_start()
        assert ready.wait(10)

    def on(self, topic):
        return [message for message in self.messages if message.topic.split("/", 2)[2] == topic]

    def payloads(self, topic):
        return [json.loads(message.payload) for message in self.on(topic)]

    def speakers(self):
        """Of each segment in order of first arrival, however often it was sent."""
        return [*{each["id"]: each["person"] for each in self.payloads("segment")}.values()]

    def wait_for(self, topic, count=1):
        wait_until(lambda: len(self.on(topic)) >= count, f"{count} on {topic}")
        return self.payloads(topic)

    def status(self, condition=bool, what="a status"):
        """The latest, once it meets the condition."""

        def latest():
            statuses = [json.loads(message.payload) for message in self.on("status")[-1:]]
            return next(filter(condition, statuses), None)

        return wait_until(latest, what)

    def fault(self, text):
        return self.status(lambda status: text in str(status["faults"]), text)

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, 1, retain).wait_for_publish(10)

    def send(self, command, board="hall-a-12", **fields):
        name = uuid.uuid4().hex
        payload = json.dumps({"id": name, "command": command, **fields})
        self.publish(f"posterboard/{board}/command", payload)
        return name

    def result(self, name, seconds=30):
        def answers():
            return [each for each in self.payloads("command/result") if each["id"] == name]

        return wait_until(answers, f"the result of {name}", seconds)[0]

    def ask(self, command, **fields):
        return self.result(self.send(command, **fields))

    def drained(self):
        """All that the broker had when this was called."""
        time.sleep(0.05)
        self.publish("posterboard/test/mark", mark := uuid.uuid4().bytes)
        wait_until(lambda: mark in [each.payload for each in self.on("mark")], "the mark")
        return self.messages

    def availability(self):
        return [message.payload.decode() for message in self.on("availability")]

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
