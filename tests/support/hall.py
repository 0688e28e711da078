"""Made-up boards on a real broker, and the dashboard that watches them."""

import json
import subprocess
import time
import urllib.request
from datetime import UTC, datetime
from urllib.parse import urlencode

from tests.support.command import COMMAND
from tests.support.mosquitto import mqtt_toml

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def utc(unix_time):
    return datetime.fromtimestamp(unix_time, UTC).isoformat(timespec="milliseconds")


def midday_zone():
    """One in which it is now about noon, so that no test runs over midnight."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+}"


class Talk:
    """The payloads of one conversation, as (topic, payload)."""

    def __init__(self, board, began, name="talk"):
        self._board, self._began, self._name = board, began, name

    def segment(self, person, start, end, kind="speech", **fields):
        more = {"kind": kind, "azimuth": 90.0, "confidence": 0.9, "model": 1, **fields}
        return self._message("segment", person, start, start=start, end=end, **more)

    def gaze(self, person, start, end, target):
        return self._message("gaze", person, start, start=start, end=end, target=target)

    def presence(self, person, at, event):
        return self._message("presence", person, at, at=at, event=event)

    def closing(self, duration, roles, turns=(), **fields):
        listed = [{"person": n, "role": roles[n], "start": a, "end": b} for n, a, b in turns]
        more = {
            "duration": duration,
            "reason": "quiet",
            "roles": roles,
            "turns": listed,
            "summary": {},
        }
        return self._message("conversation", "", 0, **more | fields)

    def _message(self, topic, person, seconds, **fields):
        payload = {
            "schema": 1,
            "board": self._board,
            "id": f"{self._name}-{topic}-{person}-{seconds}",
            "conversation": self._name,
            "time": utc(self._began + seconds),
        }
        if person:
            payload |= {"person": person, "role": "presenter" if person == "p1" else "audience"}
        return f"posterboard/{self._board}/{topic}", json.dumps(payload | fields)


def state(board, topic, **fields):
    payload = {"schema": 1, "board": board, "time": utc(time.time()), **fields}
    return f"posterboard/{board}/{topic}", json.dumps(payload)


def busy_talk(board, began, name, visitors=3, seconds=300):
    """About one stored message a second, in the order of their ends."""
    talk, names = Talk(board, began, name), [f"p{n + 1}" for n in range(visitors + 1)]
    messages = [talk.presence(person, 0, "arrival") for person in names]
    for n, start in enumerate(range(0, seconds - 3, 4)):
        visitor = names[1 + n % visitors]
        speaker = visitor if n % 4 == 3 else "p1"
        messages.append(talk.segment(speaker, start, start + 3.4))
        for person, target in (
            ("p1", visitor),
            (visitor, "p1"),
            (names[1 + (n + 1) % visitors], "poster"),
        ):
            messages.append(talk.gaze(person, start, start + 3.9, target))
    messages += [talk.presence(person, seconds, "departure") for person in names]
    roles = dict.fromkeys(names, "audience") | {"p1": "presenter"}
    turns = [(names[n % len(names)], 16 * n, 16 * n + 12) for n in range(seconds // 16)]
    return [*messages, talk.closing(seconds, roles, turns)]


class Dashboard:
    def __init__(self, folder, port, keys=""):
        self.config, self.zone = folder / "dashboard.toml", midday_zone()
        self.history = folder / "history.sqlite"
        self.config.write_text(
            f"{mqtt_toml(port)}"
            f'[dashboard]\nhistory = "history.sqlite"\ntimezone = "{self.zone}"\n{keys}'
        )
        self.process, self._port = None, "0"

    def start(self):
        call = [COMMAND, "dashboard", "--config", self.config, "--port", self._port]
        self.process = subprocess.Popen(call, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self._port = self.url.rpartition(":")[2].strip("/")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def get(self, path, **query):
        with DIRECT.open(f"{self.url}{path}?{urlencode(query)}", timeout=30) as response:
            text = response.read().decode()
        return json.loads(text) if path.startswith("api") else text
