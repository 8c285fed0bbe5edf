"""A gyro on level ground, where only odometry can show its faults."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.rigs import gyro_drive, wrong

from tracking_nodes.benchmarks.faults import injection
from tracking_nodes.benchmarks.faults.watching import watch
from tracking_nodes.core.stamps import SECOND


def test_a_sound_gyro_is_left_alone():
    watched = watch(gyro_drive())
    assert (watched.named, watched.withheld) == ([], 0)


def test_degrees_are_converted():
    watched = watch(injection.scaled(gyro_drive(), "imu", math.degrees(1)))
    verdict = wrong(watched.final)["imu", "units"]
    assert verdict.parameter == ("gyro_scale", 0.0174533)
    assert not verdict.withholds


def test_a_negated_vertical_axis_is_withheld():
    watched = watch(injection.gyro_axes(gyro_drive(), -np.eye(3)))
    assert "gyro_axes" in wrong(watched.final)["imu", "mount"].cure
    assert watched.withheld > watched.steps / 2


def test_a_wrong_mount_is_named_but_stops_nothing():
    watched = watch(injection.turned(gyro_drive(), "imu", 0, 90))
    assert wrong(watched.final)["imu", "mount"].size == pytest.approx(math.pi / 2, abs=0.1)
    assert not watched.withheld


def test_skidding_wheels_are_blamed_and_not_the_gyro():
    watched = watch(injection.wheels(gyro_drive(), turns=1.8))
    assert list(wrong(watched.final)) == [("odometry", "calibration")]
    assert not watched.withheld


def test_an_imu_that_sends_only_zeros_is_named():
    zeros = {"rate": np.zeros(3), "acceleration": np.zeros(3)}
    watched = watch(gyro_drive().changed("imu", lambda imu: replace(imu, **zeros)))
    assert watched.named[0][1].text == "the IMU sends only zeros"


def test_a_frozen_gyro_is_withheld_while_it_lasts():
    start = gyro_drive().span[0] + 4 * SECOND
    watched = watch(injection.frozen(gyro_drive(), "imu", start, start + 6 * SECOND))
    assert "frozen" in watched.named[0][1].text
    assert 0 < watched.withheld < watched.steps / 2
    assert not wrong(watched.final)
