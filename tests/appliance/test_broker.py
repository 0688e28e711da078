"""Logins, and everything that can go wrong between the box and a real mosquitto."""

import subprocess
from contextlib import closing

import pytest

from tests.support import talk
from tests.support.command import output, program, says, wait_until
from tests.support.link import Link
from tests.support.ordeal import ordeal


@pytest.fixture(scope="module")
def long_talk(tmp_path_factory):
    return talk.write_rounds(tmp_path_factory.mktemp("talk"), 4)


def test_kills_restarts_and_outages_lose_and_reorder_nothing(tmp_path, mosquitto, long_talk):
    counts = ordeal(tmp_path, mosquitto, long_talk, kills=8, seed=0, seconds=1.5)
    assert counts["power_cut"] >= 3
    assert counts["found_stored"] >= 10


def test_a_half_open_connection_is_given_up(config, mosquitto, start, recording):
    subscriber = mosquitto.start().subscribe()
    with closing(Link(mosquitto.port)) as link:
        box = start(config(port=link.port), "--replay", recording)
        subscriber.wait_for("speaking")
        link.freeze()
        assert box.wait(45) == 0
    subscriber.wait_for("conversation")
    assert subscriber.speakers() == talk.SPEAKERS
    assert subscriber.status()["mqtt"]["connections"] == 2


def test_state_and_commands_come_back_when_the_broker_does(config, mosquitto, start, recording):
    first = mosquitto.start().subscribe()
    start(config(), "--replay", recording)
    first.wait_for("status")
    mosquitto.stop()
    second = mosquitto.start().subscribe()
    assert second.wait_for("status")[0]["board"] == "hall-a-12"
    assert wait_until(second.availability, "availability") == ["online"]
    assert second.ask("identify")["ok"]


def test_two_boxes_with_one_id_both_work_and_say_so(config, mosquitto, start, recording, tmp_path):
    subscriber, twin = mosquitto.start().subscribe(), tmp_path / "twin.toml"
    twin.write_text(config().read_text().replace('"state"', '"twin"'))
    first = start(config(), "--replay", recording)
    assert subscriber.status()["faults"] == []
    second = start(twin, "--replay", recording)
    for box in first, second:
        says(box, "another box publishes under posterboard/hall-a-12/")
    assert subscriber.fault("own [board] id")["mqtt"]["connections"] == 1
    second.kill()
    wait_until(lambda: subscriber.availability()[-2:] == ["offline", "online"], "the survivor")


def test_what_the_brokers_acl_refuses_stays_in_the_outbox(
    config, mosquitto, start, recording, tmp_path
):
    (acl := tmp_path / "acl").write_text("topic readwrite #\ntopic deny posterboard/+/segment\n")
    subscriber = mosquitto.start(f"allow_anonymous true\nacl_file {acl}").subscribe()
    box = start(config(port=mosquitto.guarded_port), "--replay", recording, "--fast")
    assert subscriber.fault("hall-a-12/segment (Not authorized)")["backlog"] > 0
    assert not subscriber.on("conversation")
    acl.write_text("topic readwrite #\n")
    mosquitto.reload()
    assert box.wait(30) == 0
    subscriber.wait_for("conversation")
    assert subscriber.speakers() == talk.SPEAKERS


@pytest.mark.parametrize("limit", ["max_packet_size 900", "message_size_limit 860"])
def test_a_message_too_large_for_the_broker_is_kept_and_named(
    config, mosquitto, start, long_talk, limit
):
    mosquitto.start(limits=limit)
    box = start(config(), "--replay", long_talk, "--fast")
    says(box, "refuses a message on posterboard/hall-a-12/conversation")
    mosquitto.stop()
    assert mosquitto.start().subscribe().wait_for("conversation")[0]["reason"] == "stopped"


def test_a_refused_login_is_named_and_the_right_one_works(
    config, mosquitto, start, recording, tmp_path, monkeypatch
):
    users = tmp_path / "users"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "box", "sesame"], check=True)
    subscriber = mosquitto.start(f"password_file {users}").subscribe()
    path = config(mqtt='username = "box"\npassword_file = "secret"', port=mosquitto.guarded_port)
    (tmp_path / "secret").write_text("barley\n")
    box = start(path, "--replay", recording)
    says(box, "refused the login")
    box.kill()
    box.wait()
    assert "barley" not in box.log.read_text()
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "secret").write_text("sesame\r\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(credentials))
    output("run", "--config", path, "--replay", recording, "--fast")
    assert subscriber.wait_for("conversation")


def test_tls_checks_the_broker_and_shows_the_boxs_certificate(
    config, mosquitto, start, recording, tmp_path
):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run([program("openssl"), *request.split(), *files.split()], cwd=tmp_path, check=True)
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    rules = f"cafile {cert}\ncertfile {cert}\nkeyfile {key}\n"
    rules += "require_certificate true\nallow_anonymous true"
    subscriber = mosquitto.start(rules).subscribe()

    box = start(config(mqtt="tls = true", port=mosquitto.guarded_port), "--replay", recording)
    says(box, "certificate verify failed")
    box.kill()
    box.wait()
    no_certificate = config(mqtt='tls = true\nca_file = "cert.pem"', port=mosquitto.guarded_port)
    box = start(no_certificate, "--replay", recording)
    says(box, "cert_file")
    box.kill()
    box.wait()
    assert subscriber.messages == []
    keys = 'tls = true\nca_file = "cert.pem"\ncert_file = "cert.pem"\nkey_file = "key.pem"'
    path = config(mqtt=keys, port=mosquitto.guarded_port)
    output("run", "--config", path, "--replay", recording, "--fast")
    assert subscriber.wait_for("conversation")
