"""A box that is killed again and again while its network fails, and what must still be true."""

import json
import random
import shutil
import sqlite3
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from itertools import pairwise

from tests.support.command import COMMAND, output, rttm_rows, wait_until
from tests.support.link import Link
from tests.support.mosquitto import mqtt_toml

STORED_TOPICS = ("segment", "gaze", "presence", "conversation")


def stored_letters(state, scratch):
    """From a copy, since opening the file would tidy up after the kill."""
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(FileNotFoundError, StopIteration, sqlite3.OperationalError):
        path = next(shutil.copytree(state, scratch).glob("outbox-*.sqlite"))
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute("SELECT payload FROM letters ORDER BY number")
            return [json.loads(text)["id"] for (text,) in rows]
    return []


def ordeal(folder, mosquitto, recording, kills, seed, seconds):
    """Each kill comes within `seconds` of the box's first word, or else while it starts."""
    rng, config, stored, received = random.Random(seed), folder / "board.toml", [], []
    command = ["run", "--config", config, "--replay", recording, "--fast"]
    subscriber, faults = mosquitto.start().subscribe(), Counter()
    with closing(Link(mosquitto.port)) as link:
        config.write_text('[board]\nstate_dir = "state"\n' + mqtt_toml(link.port))
        for number in range(kills):
            link.is_up = not kills // 3 <= number < kills // 2  # a long outage
            fault = ("none", "half-open", "broker restart", "start-up")[number % 4]
            with subprocess.Popen([COMMAND, *command], stderr=subprocess.PIPE) as box:
                if fault != "start-up":
                    box.stderr.readline()
                time.sleep(rng.uniform(0, seconds / 2))
                if fault == "half-open":
                    link.freeze()
                elif fault == "broker restart":
                    was_up = link.is_up
                    link.cut()
                    received += subscriber.drained()
                    mosquitto.stop()
                    subscriber, link.is_up = mosquitto.start().subscribe(), was_up
                time.sleep(rng.uniform(0, seconds / 2))
                faults[fault] += box.poll() is None
                box.kill()
            stored.append(stored_letters(folder / "state", folder / "copy"))
        link.is_up = True
        output(*command)
        wait_until(lambda: subscriber.availability()[-1:] == ["offline"], "the goodbye")
    received += subscriber.drained()
    return faults | _verify(received, stored, rttm_rows(output("diarize", recording)))


def _verify(messages, stored, reference):
    first, repeats = {}, 0
    for message in messages:
        if (topic := message.topic.split("/", 2)[2]) in STORED_TOPICS:
            letter = json.loads(message.payload) | {"topic": topic}
            repeats += letter["id"] in first
            assert first.setdefault(letter["id"], letter) == letter
    places = {name: place for place, name in enumerate(first)}
    for snapshot in stored:
        assert not set(snapshot) - places.keys(), "a stored letter was lost"
        assert all(places[a] < places[b] for a, b in pairwise(snapshot)), "the order changed"

    conversations = defaultdict(list)
    for letter in first.values():
        conversations[letter["conversation"]].append(letter)
    lengths = [round(end - start, 3) for _, start, end in sorted(reference, key=lambda r: r[2])]
    for *letters, summary in conversations.values():
        assert summary["topic"] == "conversation"
        segments = [each for each in letters if each["topic"] == "segment"]
        assert len(segments) == sum(p["segments"] for p in summary["summary"]["people"].values())
        # The same as without any fault, but for the one that was open.
        whole = [round(each["end"] - each["start"], 3) for each in segments[:-1]]
        assert whole == lengths[: len(whole)]
        events = Counter(each["event"] for each in letters if each["topic"] == "presence")
        assert events["arrival"] == events["departure"]
    reasons = Counter(each["reason"] for each in first.values() if each["topic"] == "conversation")
    topics = Counter(each["topic"] for each in first.values())
    return reasons + topics + Counter(repeats=repeats, found_stored=len(set().union(*stored)))
