import re

from edge.lab.demo import SCRIPT
from tests.support.command import output


def test_the_demo_shows_what_a_subscriber_receives():
    text = output("demo", "--no-dashboard", "--fast")
    rows = re.findall(r"demo/segment +([\d.]+) to +([\d.]+) s +(\w+) +(\w+) +speech", text)
    for role in ("presenter", "audience"):
        heard = sum(float(end) - float(start) for start, end, _, r in rows if r == role)
        said = sum(
            s.end - s.start
            for s in SCRIPT.speech
            if (s.person == "presenter") == (role == "presenter")
        )
        assert 0.7 * said < heard < 1.15 * said
    assert len({person for _, _, person, _ in rows}) == 3
    assert "posterboard/demo/conversation" in text
