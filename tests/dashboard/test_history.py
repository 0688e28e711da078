"""The dashboard's history, through a real broker and the real commands."""

import csv
import io
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pympi
import pytest

from tests.support.command import output, refusal, rttm_rows, wait_until
from tests.support.hall import Talk, busy_talk, state, utc


def publish(broker, *messages):
    for message in messages:
        broker.publish(*message)


def rows(site, board):
    return [*csv.DictReader(io.StringIO(site.get("export.csv", board=board)))]


def events(site):
    with closing(sqlite3.connect(site.history)) as database:
        return database.execute("SELECT count(*) FROM events").fetchone()[0]


def test_every_message_is_stored_once_across_kills_and_repeats(dashboard, mosquitto):
    broker, site, began = mosquitto.start().subscribe(), dashboard().start(), time.time() - 600
    talks = [busy_talk(f"b{n}", began, "same id on each board", seconds=40) for n in range(20)]
    messages = [each for moment in zip(*talks, strict=True) for each in moment]
    publish(broker, *messages[:300])
    site.kill()
    publish(broker, *messages[250:600])
    site.start()
    publish(broker, *messages[600:], *messages[-100:], Talk("last", began).segment("p1", 0, 1))
    wait_until(lambda: rows(site, "last"), "the last")
    assert events(site) == len(messages) - 20 + 1
    today = wait_until(lambda: (t := site.get("api/hall")["today"]).get("last") and t, "totals")
    assert today["b7"] == pytest.approx(
        {
            "visitors": 3,
            "visitor_seconds": 120,
            "visitor_talk_seconds": 6.8,
            "visitor_turns": 1,
            "talk_seconds": 34,
        }
    )
    assert "another dashboard" in refusal("dashboard", "--config", site.config, "--port", 0)


def test_final_names_and_roles_reach_the_totals_and_every_export(dashboard, mosquitto, tmp_path):
    broker, site, began = mosquitto.start().subscribe(), dashboard().start(), time.time() - 600
    first, second = Talk("=a", began, "one"), Talk("=a", began + 100, "two")
    publish(
        broker,
        first.segment("h1", 0, 4),
        first.segment("=x y", 5, 6),
        first.gaze("=x y", 1, 3, "h1"),
    )
    wait_until(lambda: site.get("api/hall")["today"].get("=a", {}).get("visitors") == 2, "two")
    summary = {"people": {"p1": {"segments": 3}}}
    closing = first.closing(
        6, {"p1": "presenter", "=x y": "audience"}, renamed={"h1": "p1"}, summary=summary
    )
    publish(broker, closing, second.segment("p1", 1, 2))
    wait_until(lambda: len(rows(site, "=a")) == 4, "all")
    assert site.get("api/hall")["today"]["=a"]["visitors"] == 1
    assert "1 segments never arrived" in site.get("report", board="=a")
    assert [(r["board"], r["person"], r["role"], r["target"]) for r in rows(site, "=a")[:3]] == [
        ("'=a", "p1", "presenter", ""),
        ("'=a", "'=x y", "audience", "p1"),
        ("'=a", "'=x y", "audience", ""),
    ]

    span = "=a", "--config", site.config, "--from", utc(began), "--to", utc(began + 200)
    found = rttm_rows(output("history", "export", *span, "--format", "rttm"))
    assert found == [("c1-p1", 0, 4), ("c1-=x_y", 5, 6), ("c2-p1", 101, 102)]
    (tmp_path / "day.eaf").write_text(output("history", "export", *span, "--format", "eaf"))
    elan = pympi.Elan.Eaf(tmp_path / "day.eaf")
    assert elan.get_annotation_data_for_tier("c1-=x_y gaze") == [(1000, 3000, "c1-p1")]


def test_a_forgotten_time_is_gone_from_the_file_and_stays_gone(dashboard, mosquitto):
    broker, site, began = mosquitto.start().subscribe(), dashboard().start(), time.time() - 600
    talk, other = Talk("a", began), Talk("b", began)
    secret = talk.segment("secret-name", 20, 25)
    closing = talk.closing(50, {"p1": "presenter", "secret-name": "audience"})
    publish(broker, talk.segment("p1", 0, 5), secret, talk.segment("p1", 40, 50), closing)
    publish(broker, other.segment("p2", 20, 25))
    wait_until(lambda: events(site) == 4, "all")
    span = "--config", site.config, "--from", utc(began + 10), "--to", utc(began + 30)
    assert json.loads(output("history", "forget", "a", *span))["forgotten"] == 1
    publish(broker, secret, closing, other.segment("p2", 26, 27))
    wait_until(lambda: len(rows(site, "b")) == 2, "the last")
    assert [row["start"] for row in rows(site, "a")] == ["0.0", "40.0"]
    assert site.get("api/hall")["today"]["a"]["visitors"] == 0
    assert not any(b"secret-name" in p.read_bytes() for p in site.history.parent.glob("history*"))
    assert "month first" in refusal("history", "forget", "a", *span[:3], "05/01/2027", *span[4:])


def test_forgetting_a_part_leaves_the_rest_true_and_holds_when_a_clock_is_put_right(
    dashboard, mosquitto
):
    broker, site, began = (
        mosquitto.start().subscribe(),
        dashboard().start(),
        round(time.time()) - 600,
    )
    talk, roles = Talk("a", began), {"h1": "presenter", "p3": "audience"}
    stay = talk.presence("p3", 0, "arrival"), talk.presence("p3", 100, "departure")
    speech = talk.segment("h1", 0, 5), talk.segment("h2", 6, 8), talk.segment("h1", 20, 25)
    publish(broker, *speech, *stay, talk.closing(100, roles, renamed={"h2": "p3"}))
    unsure = {"time_unsure": True, "boot": "b1"}
    publish(broker, Talk("a", 100, "lost").segment("p9", 0, 1, uptime=100, **unsure))
    wait_until(lambda: events(site) == 6, "all")
    since, until = (datetime.fromtimestamp(began + n, ZoneInfo(site.zone)) for n in (10, 70))
    span = "--from", f"{since:%Y-%m-%d %H:%M:%S}", "--to", f"{until:%H:%M:%S}"
    assert (
        json.loads(output("history", "forget", "a", "--config", site.config, *span))["forgotten"]
        == 1
    )
    assert events(site) == 7  # one segment has gone, and the stay is cut in two
    publish(
        broker, state("a", "status", time=utc(0), uptime=100 + time.time() - began - 40, **unsure)
    )
    wait_until(lambda: events(site) == 6, "the late one to go")
    assert [(row["person"], row["role"]) for row in rows(site, "a")] == [*roles.items()]
    time.sleep(0.1)
    today = site.get("api/hall")["today"]["a"]
    assert (today["visitors"], round(today["visitor_seconds"])) == (1, 40)

    days = "--from", "2027-01-01 09:00", "--to", "9:30"
    assert "2027-01-01T09:30" in output("history", "forget", "a", "--config", site.config, *days)


def test_old_talk_is_purged_and_a_box_with_no_clock_is_put_right(dashboard, mosquitto):
    broker, site = mosquitto.start().subscribe(), dashboard("retention_days = 30").start()
    unsure = {"time_unsure": True, "boot": "b1"}
    publish(broker, Talk("old", time.time() - 31 * 86_400).segment("p1", 0, 1))
    publish(broker, Talk("lost", 100).segment("p1", 0, 1, uptime=100, **unsure))
    wait_until(lambda: events(site) == 2, "both")
    site.kill()
    site.start()
    wait_until(lambda: events(site) == 1, "the purge")
    publish(broker, state("lost", "status", time=utc(400), uptime=400, **unsure))
    (row,) = wait_until(lambda: rows(site, "lost"), "its time")
    assert row["time_unsure"] == "1"
    assert utc(time.time() - 340) < row["time"] < utc(time.time() - 295)


def test_bad_messages_are_counted_and_skipped(dashboard, mosquitto):
    broker, site = mosquitto.start().subscribe(), dashboard().start()
    topic, good = Talk("a", time.time() - 60).segment("p1", 0, 1)
    changes = (
        {"start": float("nan")},
        {"end": 1e300},
        {"time": "9999-12-31T23:59:59Z"},
        {"id": 5},
        {"schema": 2},
    )
    bad = [b"\xff", "[" * 9999, "null", "{}", "x" * 2_000_000]
    publish(
        broker,
        *((topic, text) for text in [*bad, *(json.dumps(json.loads(good) | c) for c in changes)]),
    )
    publish(
        broker,
        ("posterboard/a/availability", "maybe"),
        ("posterboard//status", "{}"),
        (topic, good),
    )
    wait_until(lambda: rows(site, "a"), "the good one")
    assert site.get("api/hall")["skipped"] == {
        "malformed": 10,
        "too large": 1,
        "of an unknown schema": 1,
    }
    assert events(site) == 1
