"""What other programs rely on: the schemas, Home Assistant's discovery, and the broker's ACL."""

import json
from pathlib import Path

import jinja2
import jsonschema
import numpy as np
import pytest

from edge.config import Mqtt
from edge.fleet.logins import mosquitto_files
from edge.mqtt.connection import Broker, Terms
from edge.mqtt.link import Link
from edge.mqtt.messages import SHAPES
from tests.support import talk
from tests.support.command import output, wait_until

SCHEMAS = Path(__file__).resolve().parents[2] / "docs/schemas"


def test_the_schemas_in_the_docs_are_the_codes(tmp_path):
    output("schemas", tmp_path)
    made, kept = (
        {p.name: json.loads(p.read_text()) for p in f.glob("*.json")} for f in (tmp_path, SCHEMAS)
    )
    assert len(made) == len([*SHAPES, "command"])
    assert made == kept, "run: posterboard schemas docs/schemas"


def test_a_box_keeps_to_its_schemas_and_home_assistant_can_read_and_pause_it(
    config, mosquitto, start, recording
):
    subscriber, home = mosquitto.start().subscribe(), mosquitto.subscribe("homeassistant/device/#")
    start(config(mqtt="home_assistant = true"), "--replay", recording)
    (discovery,) = home.wait_for("hall-a-12/config")
    home.publish("homeassistant/status", "online")
    home.wait_for("hall-a-12/config", 2)
    entities = discovery["components"]

    def shown(name):
        entity = entities[name]
        latest = subscriber.payloads(entity["state_topic"].split("/", 2)[2])[-1]
        return jinja2.Template(entity["value_template"]).render(value_json=latest)

    subscriber.wait_for("people", 10)
    states = {name: shown(name) for name in entities}
    assert json.loads(states.pop("model")) == {"installed_version": "1", "latest_version": "1"}
    assert {
        "visitors": "2",
        "talking": "ON",
        "problem": "OFF",
        "paused": "OFF",
    }.items() <= states.items()
    spectra = [each["spectrum"] for each in subscriber.payloads("people")[6:10]]
    assert 5 * np.mean(spectra, axis=0).argmax() == pytest.approx(talk.AZIMUTHS["zoe"], abs=5)
    home.publish(entities["paused"]["command_topic"], entities["paused"]["payload_on"])
    subscriber.wait_for("command/result")
    subscriber.wait_for("conversation")
    assert shown("paused") == "ON"

    for topic in [*SHAPES, "command"]:
        schema = json.loads((SCHEMAS / f"{topic.replace('/', '-')}.json").read_text())
        for payload in subscriber.wait_for(topic):
            jsonschema.validate(payload, schema)
            if topic in SHAPES:
                # Every field is described, but for those inside a status's sensors and mqtt.
                described = SHAPES[topic].model_validate(payload).model_dump(by_alias=True)
                assert _keys(payload) <= _keys(described)


def _keys(value, path=()):
    if isinstance(value, list):
        return set().union(*(_keys(each, path) for each in value))
    if isinstance(value, dict):
        return {path}.union(*(_keys(each, (*path, key)) for key, each in value.items()))
    return {path}


def test_home_assistant_is_told_nothing_unless_asked(config, mosquitto, recording):
    everything = mosquitto.start().subscribe("#")
    output("run", "--config", config(), "--replay", recording, "--fast")
    assert {message.topic.split("/")[0] for message in everything.drained()} == {"posterboard"}


def test_the_acl_confines_each_board_to_its_own_topics(mosquitto, tmp_path):
    (tmp_path / "password").write_text("word")
    for name, text in mosquitto_files(
        {"a": "word", "b": "word"}, Mqtt(home_assistant=True)
    ).items():
        (tmp_path / name).write_text(text.replace("/etc/mosquitto", str(tmp_path)))
    operator = mosquitto.start(
        (tmp_path / "posterboard.conf").read_text().split("\n", 1)[1]
    ).subscribe()
    login = Mqtt(
        host="127.0.0.1",
        port=mosquitto.guarded_port,
        username="a",
        password_file=tmp_path / "password",
    )
    link = Link(Broker(login), Terms("a", {"#": 1}))
    link.require(10)
    for board in "ba":
        operator.publish(f"posterboard/{board}/segment", "{}")
    assert [each.topic for each in wait_until(link.connection.take, "its own")] == [
        "posterboard/a/segment"
    ]
    for board in "ab":
        for topic in f"posterboard/{board}/command", f"homeassistant/device/{board}/config":
            link.connection.publish(topic, "{}", 1).wait_for_publish(10)
    assert [reason.is_failure for _, reason in link.connection.answers] == [
        False,
        False,
        True,
        True,
    ]
    link.close()
