import numpy as np
import pytest

from edge.fusion.mount import MountWatch


def listen(watch, voices, heads, seconds):
    rng = np.random.default_rng(0)
    for tick in range(round(seconds / 0.128)):
        watch.hear(rng.normal(voices[tick // 30 % len(voices)], 2) % 360, 0.3, heads)
    return watch.offset


def test_three_voices_beside_their_heads_tell_soon_and_the_verdict_lifts_when_it_is_mended():
    watch = MountWatch()
    assert listen(watch, [355, 60, 100], [20, 85, 125], 30) == pytest.approx(-25, abs=3)
    assert listen(watch, [20, 85, 125], [20, 85, 125], 120) is None


def test_two_voices_must_keep_it_up():
    watch = MountWatch()
    assert listen(watch, [55, 110], [30, 85], 60) is None
    assert listen(watch, [55, 110], [30, 85], 60) == pytest.approx(25, abs=3)


@pytest.mark.parametrize("voices", [[28], [28, 170], [28, 85, 125], [28, 68, 85]])
def test_an_unseen_presenter_and_neighbours_are_no_moved_mount(voices):
    assert listen(MountWatch(), voices, [85, 125], 600) is None
