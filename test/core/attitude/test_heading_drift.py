import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.imu_motions import ON_ITS_SIDE, RATE, drive, flight, slalom, turning_start
from support.inertial import START, Run, felt, seen, weaving

from tracking_nodes.core.arrays import rms
from tracking_nodes.core.geometry.pose import Pose


def largest_jump(samples, found):
    """Degrees by which a step of the output differs from the gyro's, after the first 3 s."""
    turns = Rotation.from_quat([one.orientation for one in found])
    rates = np.array([one.rate for one in samples])
    seconds = np.diff([one.stamp for one in samples])[:, None] / 1e9
    expected = turns[:-1] * Rotation.from_rotvec((rates[1:] + rates[:-1]) / 2 * seconds)
    return np.degrees((expected.inv() * turns[1:]).magnitude()[seconds.cumsum() > 3].max())


@pytest.mark.parametrize(
    "kind",
    [(240,), (90, 1.0, 0.3, 0.2, Rotation.from_rotvec([2, 1, -0.5])), (90, 10, 0.3, 0.3)],
    ids=["on its side", "smooth bends", "a car"],
)
def test_a_long_drive_drifts_no_more_than_the_gyro_and_never_jumps(kind):
    motion = drive(*kind)
    run = Run(motion.samples)
    up = (kind[4] if len(kind) > 4 else ON_ITS_SIDE).inv().apply([0, 0, 1])
    turned = np.cumsum([one.rate @ up for one in motion.samples]) / RATE
    true = np.cumsum((motion.truth[:-1].inv() * motion.truth[1:]).as_rotvec() @ up)
    integral = np.degrees(np.abs(turned[1:] - turned[0] - true).max())
    assert np.abs(motion.errors(run.found).heading).max() < integral + 3
    assert largest_jump(motion.samples, run.found) < 1
    assert run.said() == "at rest, heading from gyro"


@pytest.mark.parametrize("rate", [0.5, 2, -5, 10])
def test_a_turn_at_the_start_leaves_an_honest_heading(rate):
    motion = turning_start(rate)
    run = Run(motion.samples)
    misses = np.abs(motion.errors(run.found).heading)
    assert misses[-1] < 2 * run.sigmas()[2]
    assert largest_jump(motion.samples, run.found) < 1
    if abs(rate) in (2, 5):
        assert misses[15 * RATE] < 3 * run.sigmas(15 * RATE)[2]
        assert "a steady turn was taken for gyro bias" in run.said()


def test_a_start_at_rest_leaves_a_sure_heading():
    run = Run(turning_start(0).samples)
    assert run.sigmas()[2] < 2
    assert run.said() == "at rest, heading from gyro"


@pytest.mark.parametrize("first", [0, 4])
def test_odometry_tells_a_turn_at_the_start_from_bias(first):
    def path(time):
        return Pose.from_rpy((0, 0, 0), (0, 0, 0.08 * time))

    run = Run(felt(path, 12), seen(path, 12)[10 * first :])
    assert np.abs(run.errors(path, first=first + 3).heading).max() < 1


def test_odometry_that_starts_late_does_not_rewrite_the_heading():
    samples = felt(weaving, 30)
    poses = [one for one in seen(weaving, 30) if one.stamp > START + 25e9]
    run = Run(samples, poses)
    assert "heading from odometry" in run.said()
    assert largest_jump(samples, run.found) < 1
    assert np.abs(run.errors(weaving, first=27).heading).max() < 0.3


LARGE_BIAS = 0.05, -0.05, 0.04


def test_flight_shows_much_of_a_large_bias():
    motion = flight(90, LARGE_BIAS, wobble=0.1)
    run = Run(motion.samples)
    integral = np.degrees(LARGE_BIAS[1] * np.arange(len(motion.samples)) / RATE)
    assert rms(motion.errors(run.found).heading) < rms(integral) / 2
    assert largest_jump(motion.samples, run.found) < 1


def test_flight_leaves_a_small_bias_alone():
    motion = flight(60, (0.002, 0.001, -0.003))
    assert np.abs(motion.errors(Run(motion.samples).found).heading).max() < np.degrees(0.06) + 2


def test_a_rest_after_flight_takes_back_the_drift_of_a_large_bias_without_a_jump():
    motion = flight(20, LARGE_BIAS, rest=40)
    run = Run(motion.samples)
    assert abs(motion.errors(run.found).heading[-1]) < 3
    assert largest_jump(motion.samples, run.found) < 1


@pytest.mark.parametrize(
    ("phase", "limit"), [(np.pi, 5), (0, 25)], ids=["slow left bends", "fast left bends"]
)
def test_the_wrong_tilt_of_a_hard_driven_car_turns_the_heading_little(phase, limit):
    motion = slalom(120, phase)
    found = motion.errors(Run(motion.samples).found)
    assert found.inclination.max() > 5
    assert np.abs(found.heading).max() < limit


def test_a_silent_bend_at_the_start_is_not_taken_for_a_lopsided_bias():
    motion = turning_start(4, seconds=9)
    run = Run(motion.samples)
    assert np.abs(motion.errors(run.found).heading).max() < 3
    assert run.said() == "at rest, heading from gyro"


def test_a_lopsided_bias_is_learnt_late_and_its_drift_taken_back():
    found = Run(turning_start(4, seconds=30).samples[: 29 * RATE]).found
    first, last = (Rotation.from_quat(found[at].orientation) for at in (0, -1))
    assert np.degrees((last * first.inv()).magnitude()) < 2
