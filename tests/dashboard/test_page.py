"""What Chromium shows, from replayed sound through a real broker."""

import csv
import re
import subprocess
import time

import pytest
from playwright.sync_api import expect

from tests.support import talk
from tests.support.browser import chromium
from tests.support.command import COMMAND, output, refusal
from tests.support.hall import Talk, state
from tests.support.mosquitto import mqtt_toml

expect.set_options(timeout=30_000)
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """It must ask nothing of any other site, and raise no error."""
    page, surprises = browser.new_page(), []
    page.on("pageerror", lambda error: surprises.append(error))

    def hear(line):
        if line.type == "warning" and "Failed to fetch" not in line.text:
            surprises.append(line.text)

    page.on("console", hear)
    page.on(
        "request",
        lambda r: re.match("http://127.0.0.1|file:|data:", r.url) or surprises.append(r.url),
    )
    yield page
    page.close()
    assert surprises == []


def figure(page, name):
    return page.locator("dl > div", has=page.get_by_text(name, exact=True)).first.locator("dd")


def test_a_replayed_talk_from_the_empty_hall_to_its_report(
    page, dashboard, mosquitto, recording, tmp_path
):
    mosquitto.start()
    (tmp_path / "posters.csv").write_text(
        "board,from,to,title\nHALL-A-12,6:00,18:00,Why bees dance\n"
    )
    site = dashboard('schedule = "posters.csv"').start()
    page.goto(site.url)
    expect(page.get_by_text("No boards yet")).to_be_visible()
    (tmp_path / "box.toml").write_text(
        '[board]\nid = "hall-a-12"\nstate_dir = "state"\n' + mqtt_toml(mosquitto.port)
    )
    with subprocess.Popen(
        [COMMAND, "run", "--config", tmp_path / "box.toml", "--replay", recording]
    ):
        page.locator(".board").get_by_role("link", name="hall-a-12").click()
        expect(page.locator(".figure.audience.speaking", has_text="ana")).to_be_visible()
        expect(page.locator(".gaze")).to_have_count(3)
        places = {n: page.locator(".figure", has_text=n).bounding_box()["x"] for n in talk.AZIMUTHS}
        assert places["ben"] < places["ana"] < places["zoe"]
        expect(page.locator(".who")).to_have_text(["zoe", "ana", "ben"])
        expect(page.locator(".lanes svg[data-key=ben] .backchannel")).to_have_attribute(
            "d", re.compile("^M")
        )
        expect(page.locator(".spectrum .curve")).to_be_visible()
        expect(page.get_by_text("Version 1, updates off")).to_be_visible()
    expect(page.get_by_text("✕ Offline")).to_be_visible()
    expect(figure(page, "visitors")).to_have_text("2")

    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = [*csv.DictReader(download.value.path().read_text().splitlines())]
    assert [row["person"] for row in rows if row["type"] == "segment"] == talk.SPEAKERS
    assert {row["target"] for row in rows if row["type"] == "gaze"} == {"poster"}
    page.get_by_role("button", name="Report").click()
    expect(page.locator(".posters")).to_contain_text("1 of 1")
    expect(figure(page, "visitors' turns")).to_have_text("1")
    live = page.locator("#totals dd").all_inner_texts()

    output("report", recording, "--out", tmp_path / "talk.html")
    page.goto((tmp_path / "talk.html").as_uri())
    assert page.locator("#totals dd").all_inner_texts() == live
    assert "is already an input" in refusal("report", recording, "--out", recording / "heads.csv")


def test_trouble_comes_first_text_stays_text_and_commands_are_answered(page, dashboard, mosquitto):
    broker = mosquitto.start().subscribe()
    for board in "a-10", "a-2", "faulty", "gone", HOSTILE:
        broker.publish(*state(board, "status", faults=[HOSTILE] * (board == "faulty")), retain=True)
        broker.publish(*state(board, "model/state", version=4), retain=True)
    broker.publish("posterboard/gone/availability", "offline", retain=True)
    site = dashboard().start()
    page.goto(site.url)
    expect(page.locator(".board h2")).to_have_text(["gone", "faulty", HOSTILE, "a-2", "a-10"])
    for width in 360, 1366, 3840:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.locator(".board", has_text="a-2").get_by_role("button", name="Pause").click()
    (command,) = broker.wait_for("command")
    assert (broker.on("command")[0].topic, command["command"]) == (
        "posterboard/a-2/command",
        "pause",
    )
    broker.publish(
        *state(
            "a-2",
            "command/result",
            id=command["id"],
            ok=False,
            result={"x": float("nan")},
            error=HOSTILE,
        )
    )
    expect(page.locator("#toast")).to_have_text(f"a-2: {HOSTILE}")
    page.get_by_role("button", name="Update all").click()
    assert [each["command"] for each in broker.wait_for("command", 5)[1:]] == ["update"] * 4

    page.get_by_role("link", name=HOSTILE).click()
    broker.publish(*Talk(HOSTILE, time.time() - 9).segment(f"={HOSTILE}", 1, 2))
    expect(page.locator(".who")).to_have_text(f"={HOSTILE}")
    assert page.locator("img").count() == 0
    page.get_by_role("button", name="Report").click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    assert (page.locator(".who").inner_text(), page.locator("img").count()) == (f"={HOSTILE}", 0)


def test_it_says_when_the_broker_or_the_dashboard_is_away_and_recovers(page, dashboard, mosquitto):
    site = dashboard().start()
    page.goto(site.url)
    expect(page.locator("#notices")).to_contain_text("cannot be reached")
    expect(page.locator("#link")).to_contain_text("No broker")
    mosquitto.start()
    expect(page.locator("#link")).to_contain_text("Live")
    site.kill()
    expect(page.locator("#link")).to_contain_text("Reconnecting")
    site.start()
    expect(page.locator("#link")).to_contain_text("Live")
    expect(page.locator("#notices")).to_be_hidden()


def test_the_demo_ends_in_the_dashboard_and_can_be_paused_from_it(page):
    with subprocess.Popen(
        [COMMAND, "demo", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            page.goto(demo.stdout.readline().strip())
            expect(page.locator(".figure.presenter.speaking")).to_be_visible()
            page.get_by_role("button", name="Pause").click()
            expect(page.locator("#toast")).to_have_text("Paused: demo.")
            expect(page.get_by_role("button", name="Resume")).to_be_visible()
        finally:
            demo.terminate()
    assert demo.returncode == 0
