"""Who may read the dashboard, and command through it."""

import urllib.error
import urllib.request
from base64 import b64encode

from tests.support.command import refusal, wait_until
from tests.support.hall import DIRECT, state


def status_of(site, path="api/hall", body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        with DIRECT.open(
            urllib.request.Request(site.url + path, body, headers), timeout=30
        ) as reply:
            return reply.status
    except urllib.error.HTTPError as error:
        error.close()
        return error.code


def test_other_sites_pages_can_neither_read_nor_command(dashboard, mosquitto):
    broker, site = mosquitto.start().subscribe(), dashboard().start()
    broker.publish(*state("a", "status"))
    wait_until(lambda: site.get("api/hall")["boards"], "the board")
    order = site, "api/command", b'{"command": "resume", "boards": ["a", "#"]}'
    as_json = {"Content_Type": "application/json"}
    assert status_of(site, Host="evil.example") == 403
    assert status_of(*order, Content_Type="text/plain") == 403
    assert status_of(*order, Origin="http://evil.example", **as_json) == 403
    assert status_of(*order, Sec_Fetch_Site="same-site", **as_json) == 403
    assert (
        status_of(site, "api/command", b'{"command": "rollback", "boards": ["a"]}', **as_json)
        == 400
    )
    assert (status_of(site, "report?board=a&day=soon"), broker.on("command")) == (400, [])
    assert status_of(*order, Origin=site.url.rstrip("/"), **as_json) == 200
    assert len(broker.wait_for("command")) == 1


def test_beyond_loopback_it_needs_a_login(dashboard, tmp_path):
    assert "needs a login" in refusal(
        "dashboard", "--config", dashboard().config, "--host", "0.0.0.0", "--port", 0
    )
    (tmp_path / "password").write_text("sésame ouvre\r\n")
    site = dashboard('password_file = "password"').start()

    def login(password):
        return {"Authorization": f"Basic {b64encode(f'operator:{password}'.encode()).decode()}"}

    paths = "", "api/hall", "static/app.js", "export.csv?board=a"
    assert {status_of(site, path) for path in paths} == {401}
    assert {status_of(site, path, **login("sésame ouvre")) for path in paths} == {200}
    assert [status_of(site, **login(f"guess {n}")) for n in range(11)] == [401] * 10 + [429]
