import numpy as np

from edge.audio.health import HealthMonitor


def chunk(seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, (5, 2048)).astype(np.float32)


def test_a_working_array_has_no_faults_even_with_unequal_gains():
    health = HealthMonitor(5).check(chunk() * np.float32([[1], [0.2], [3], [1], [1]]))
    assert (health.usable, health.faults()) == ((0, 1, 2, 3, 4), [])


def test_dead_and_copied_channels_are_left_out():
    sound = chunk()
    sound[0] = 0.2 + sound[0] * 1e-3
    sound[4] = sound[2]
    health = HealthMonitor(5).check(sound)
    assert (health.dead, health.duplicated, health.usable) == ((0,), (2, 4), (1, 3))


def test_most_channels_can_be_dead_but_one_loud_channel_kills_no_other():
    sound = chunk()
    sound[1:] = np.sign(sound[1:]) / 2**15
    assert HealthMonitor(5).check(sound).usable == (0,)
    assert HealthMonitor(5).check(chunk() * np.float32([[5], *[[0.05]] * 4])).dead == ()


def test_a_channel_is_used_again_once_it_has_worked_for_a_while():
    monitor = HealthMonitor(5)
    monitor.check(chunk() * np.float32([[1], [0], [1], [1], [1]]))
    assert monitor.check(chunk(1)).dead == (1,)
    assert [monitor.check(chunk(n)) for n in range(16)][-1].dead == ()


def test_silence_and_clipping_are_named():
    monitor = HealthMonitor(5)
    assert [monitor.check(0 * chunk()) for _ in range(16)][-1].silent
    health = monitor.check((100 * chunk()).clip(-1, 1))
    assert health.clipping
    assert not health.silent
