"""Which frames are kept, and their moments on the sound's clock."""

import numpy as np
import pytest

from edge.vision.cameras.clock import AudioClock
from edge.vision.cameras.pace import Pace


@pytest.mark.parametrize("drift", [-1e-3, 0, 1e-3])
def test_frames_keep_to_a_drifting_sound_card_that_also_loses_samples(drift):
    clock, rng, errors = AudioClock(), np.random.default_rng(0), []
    for block in range(40_000):
        heard = block * 0.016
        sampled = 5_000 + heard * (1 + drift) + 2.0 * (heard > 300)
        # The box is sometimes busy, and then reads many blocks at once.
        clock.arrived(sampled + rng.exponential(0.003) + max(0.4 - heard % 7, 0), heard)
        if heard > 1 and not 300 < heard < 303.1:
            errors.append(clock.seconds(sampled - 0.1) - (heard - 0.1))
    assert np.abs(errors).max() < 0.005


@pytest.mark.parametrize(("rate", "kept"), [(5, 5), (10, 10), (15, 10), (29.97, 10), (120, 10)])
def test_frames_are_thinned_to_ten_a_second(rate, kept):
    pace, jitter = Pace(), np.random.default_rng(0).uniform(0, 0.004, 9_999)
    wanted = sum(pace.wants(n / rate + jitter[n]) for n in range(round(60 * rate)))
    assert wanted == pytest.approx(60 * kept, abs=2)
