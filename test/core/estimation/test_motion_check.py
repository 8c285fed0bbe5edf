"""The fit and the verdicts, on motions whose truth is known."""

import math

import numpy as np
import pytest
from support.rigs import wrong

from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import GyroOdometer, PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.verdicts import Aspect, State

MOUNT = Pose.from_rpy((0.3, 0.1, 0.5), (-1.5, 0.1, -1.6))
CAMERA = MotionComparison("image", "the camera", scaled="depth", scale_parameter="depth.scale")


def varied(time):
    return 0.5 + 0.3 * math.sin(1.3 * time), 0.6 * math.sin(0.9 * time)


def straight(time):
    return 0.5, 0.0


def drive(
    speeds=varied,
    seconds=14,
    error=Pose(),  # noqa: B008
    scale=1.0,
    offset=0.0,
    wheels=lambda time, speed: speed,
    comparison=CAMERA,
    seed=0,
):
    """The check after the drive, and at each 0.1 s whether it withheld."""
    random, sensor, odometry = np.random.default_rng(seed), PoseOdometer(), PoseOdometer()
    check, true, rolled, withheld = MotionCheck(comparison, sensor, odometry), Pose(), Pose(), []
    check.remount(MOUNT, 0)
    really = Pose(MOUNT.translation, (error @ MOUNT).rotation)
    for tick in range(50 * seconds):
        time, stamp = tick / 50, 100 * SECOND + tick * SECOND // 50
        speed, rate = speeds(time)
        true @= Pose.from_rpy((speed / 50, 0, 0), (0, 0, rate / 50))
        rolled @= Pose.from_rpy((wheels(time, speed) / 50, 0, 0), (0, 0, rate / 50))
        odometry.add(stamp, rolled)
        if tick % 5 == 0:
            seen = true @ really @ Pose.from_rpy(*random.normal(0, 0.001, (2, 3)))
            seen = Pose(tuple(scale * one for one in seen.translation), seen.rotation)
            sensor.add(stamp - nanoseconds(offset), seen)
            if check.is_due(stamp):
                check.test(stamp)
            withheld.append(check.withholds)
    return check, withheld


def test_sums_of_twists_give_an_arc_exactly():
    poses, rates = PoseOdometer(), GyroOdometer()
    for tick in range(31):
        yaw, stamp = 0.05 * tick, tick * SECOND // 10
        poses.add(stamp, Pose.from_rpy((2 * math.sin(yaw), -2 * math.cos(yaw), 1), (0, 0, yaw)))
        rates.add(stamp, np.array([0, 0, 0.5]))
    for odometer, speed in ((poses, 1), (rates, 0)):
        odometer.flush(0)
        motion = odometer.between(np.array([[SECOND // 4, 9 * SECOND // 4], [SECOND, 4 * SECOND]]))
        assert motion[0] == pytest.approx([2 * speed, 0, 0, 0, 0, 1], abs=1e-3)
        assert np.isnan(motion[1]).all()


def test_a_stream_that_nobody_reads_stays_bounded():
    odometer = GyroOdometer()
    for tick in range(45_000):
        odometer.add(tick * SECOND // 100, np.zeros(3))
    assert 0 < len(odometer.stamps) <= 10_001


def test_motion_across_a_gap_is_unknown():
    odometer, step = PoseOdometer(), Pose((0.1, 0, 0))
    for start in (0, 1, 5):
        odometer.add_step(start * SECOND // 10, (start + 1) * SECOND // 10, step)
    odometer.flush(0)
    motion = odometer.between(np.array([[0, 2], [1, 6], [5, 6]]) * SECOND // 10)[:, 0]
    assert motion == pytest.approx([0.2, math.nan, 0.1], nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_sound_rig_is_called_good(seed):
    check, withheld = drive(seed=seed)
    assert not any(withheld)
    assert {one.state for one in check.verdicts()} == {State.GOOD}


@pytest.mark.parametrize("degrees", [6, 40, 179])
@pytest.mark.parametrize("axis", range(3))
def test_a_mount_is_measured_about_any_axis(axis, degrees):
    error = turn(np.eye(3)[axis] * math.radians(degrees))
    check, withheld = drive(error=error)
    ((cause, verdict),) = wrong(check.verdicts()).items()
    assert cause == ("image", "mount")
    assert math.degrees(verdict.error.distance(error)[1]) < 1
    assert ("roll", "pitch", "yaw")[axis] in verdict.text
    assert all(withheld[100:])


@pytest.mark.parametrize(("scale", "cure"), [(1.12, 0.893), (4, 0.25), (0.1, 10), (1000, 0.001)])
def test_a_scale_is_measured_and_a_unit_is_exact(scale, cure):
    check, withheld = drive(scale=scale)
    assert list(wrong(check.verdicts())) == [("depth", "units")]
    name, value = check.wrong("depth", Aspect.UNITS).parameter
    assert (name, value) == ("depth.scale", pytest.approx(cure, rel=0.02 * (scale == 1.12)))
    assert all(withheld[100:])


@pytest.mark.parametrize("offset", [-0.05, 0.12, -0.4, 1.0])
def test_a_time_offset_is_measured_and_only_a_large_one_withholds(offset):
    check, withheld = drive(offset=offset, seconds=20)
    assert list(wrong(check.verdicts())) == [("image", "time offset")]
    name, value = check.wrong("image", Aspect.TIME_OFFSET).parameter
    assert (name, value) == ("image.offset", pytest.approx(offset, abs=0.01))
    assert withheld[-1] == (abs(offset) > 0.2)


def test_what_a_straight_way_cannot_show_is_neither_good_nor_wrong():
    check, withheld = drive(straight, error=turn((0.5, 0, 0)), offset=0.3)
    assert not any(withheld)
    mount = check.verdict("image", Aspect.MOUNT)
    assert mount.state is State.UNOBSERVED
    assert "not known in roll" in mount.text
    assert check.verdict("image", Aspect.TIME_OFFSET).state is State.UNOBSERVED
    assert check.verdict("depth", Aspect.UNITS).state is State.GOOD


@pytest.mark.parametrize(("factor", "words"), [(3, "slip"), (0, "stands still")])
def test_a_passing_fault_is_named_and_stops_nothing(factor, words):
    def wheels(time, speed):
        return speed * (factor if 6 < time < 16 else 1)

    check, withheld = drive(straight, 24, wheels=wheels)
    assert not any(withheld)
    assert not wrong(check.verdicts())
    (passed,) = (one for one in check.verdicts() if one.state is State.PASSED)
    assert words in passed.text


def test_a_scale_that_is_cured_on_the_way_is_no_slip():
    def wheels(time, speed):
        return speed * (0.25 if time < 8 else 1)

    check, withheld = drive(seconds=20, wheels=wheels)
    assert withheld[70]
    assert not wrong(check.verdicts())


def test_odometry_that_counts_backward_as_forward_is_no_turned_sensor():
    def shunting(time):
        return (0.4 if time < 5 else -0.4), 0.0

    _, withheld = drive(shunting, 16, wheels=lambda time, speed: abs(speed))
    assert not any(withheld)


def test_turns_that_fit_no_mount_are_a_fault():
    sensor, odometry = PoseOdometer(), PoseOdometer()
    check, true, negated = MotionCheck(CAMERA, sensor, odometry), Pose(), Pose()
    for tick in range(120):
        shift, rates = (np.sin(tick / 10 * np.array(one)) for one in ((1, 2, 3), (2.5, 1.5, 0.7)))
        true @= Pose(tuple(0.05 * shift), turn(0.03 * rates).rotation)
        negated @= Pose(tuple(0.05 * shift), turn(-0.03 * rates).rotation)
        sensor.add(stamp := 100 * SECOND + tick * SECOND // 10, true)
        odometry.add(stamp, negated)
        if check.is_due(stamp):
            check.test(stamp)
    assert check.withholds


def test_a_corrected_mount_ends_the_fault_at_once():
    check, withheld = drive(error=(error := turn((0, 0, 1.0))))
    assert withheld[-1]
    check.remount(Pose(MOUNT.translation, (error @ MOUNT).rotation), 114 * SECOND)
    assert not check.withholds


def test_without_a_scale_directions_still_show_the_mount():
    mono = MotionComparison("image", "the camera")
    assert not any(drive(scale=7, comparison=mono)[1])
    check, _ = drive(scale=7, error=turn((0, 0.3, 0)), comparison=mono)
    assert check.wrong("image", Aspect.MOUNT).size == pytest.approx(0.3, abs=0.02)
