import numpy as np
import pytest

from edge.config import Zone
from edge.vision.heads import Head
from edge.vision.presence import Presence


def joined_at(path, seconds, speaking=False):
    """The times at which someone on `path` (time to x, y, or None) is a participant."""
    presence, times = Presence(Zone()), []
    for now in np.arange(seconds * 10) / 10:
        place = path(now)
        presence.update(now, [Head(now, "a", *place, 1.6, 270, 0)] if place else [], "a" * speaking)
        times += [now] * any(visit.joined for visit in presence.visits.values())
    return times


def test_someone_who_stops_joins_and_someone_who_walks_past_does_not():
    assert joined_at(lambda t: (-3 + min(t, 3), 1.5), 6)[0] == pytest.approx(3.6, abs=0.2)
    assert joined_at(lambda t: (-3 + t, 1.5), 6) == []


def test_the_next_boards_visitors_do_not_join():
    assert joined_at(lambda t: (2.4, 1.5), 3) == []


def test_swaying_over_the_edge_is_not_leaving_but_walking_off_is():
    assert joined_at(lambda t: (1.75 + 0.15 * np.sin(t), 1), 8) == [n / 10 for n in range(3, 80)]
    assert joined_at(lambda t: (1.5 + max(t - 2, 0), 1), 8)[-1] == pytest.approx(2.5)


def test_someone_unseen_stays_for_a_while_and_for_as_long_as_they_speak():
    def hidden(time):
        return (0, 1.5) if time <= 1 else None

    assert joined_at(hidden, 40)[-1] == pytest.approx(16, abs=0.11)
    assert joined_at(hidden, 40, speaking=True)[-1] == pytest.approx(39.9)


def test_a_neighbour_who_seems_to_step_inside_for_a_moment_does_not_join():
    assert joined_at(lambda t: (2.05 - 0.4 * (3 < t < 3.5), 1.5), 6) == []
