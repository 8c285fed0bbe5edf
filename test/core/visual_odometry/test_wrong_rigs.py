"""`visual_odometry` on rigs that are not what their messages say."""

import math
from dataclasses import replace
from functools import cache

import pytest
from support.rigs import wrong
from support.slam import ahead, drive

from tracking_nodes.benchmarks.faults import injection
from tracking_nodes.benchmarks.faults.recording import InputRecording
from tracking_nodes.benchmarks.faults.watching import watch
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.sources.simulator.simulation import Simulation


@cache
def sound(mode):
    return InputRecording.of(Simulation(drive(ahead, 6)), "visual_odometry", mode=mode)


def gone(watched):
    """Metres from the start, after 3 m by the truth."""
    return math.hypot(*watched.pose.translation)


def test_depth_in_quarter_millimetres_is_withheld_until_its_scale_is_stated():
    recording = injection.scaled(sound("rgbd"), "depth", 4)
    watched = watch(recording)
    verdict = wrong(watched.final)["depth", "units"]
    assert verdict.parameter == ("depth.scale", 0.25)
    assert watched.withheld > watched.steps / 2
    cured = watch(replace(recording, values={"depth.scale": 0.25}))
    assert (cured.named, cured.withheld) == ([], 0)
    assert gone(cured) == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize("mode", ["rgbd", "mono"])
def test_a_pitched_camera_is_withheld(mode):
    watched = watch(injection.turned(sound(mode), "image", 1, 20))
    verdict = wrong(watched.final)["image", "mount"]
    assert math.degrees(verdict.size) == pytest.approx(20, abs=1)
    assert "in pitch" in verdict.text
    assert watched.withheld > watched.steps / 3


def test_a_calibration_of_half_the_size_is_scaled():
    watched = watch(injection.resized(sound("rgbd"), 0.5))
    assert list(wrong(watched.final)) == [("image", "calibration")]
    assert gone(watched) == pytest.approx(3, rel=0.02)


def test_a_swapped_stereo_pair_is_put_right():
    watched = watch(injection.swapped_pair(sound("stereo")))
    assert list(wrong(watched.final)) == [("right", "mount")]
    assert gone(watched) == pytest.approx(3, rel=0.02)


def test_slipping_wheels_stop_nothing():
    start = sound("rgbd").span[0] + 5 * SECOND // 2
    watched = watch(injection.wheels(sound("rgbd"), 3, during=(start, math.inf)))
    assert not watched.withheld
    assert "the wheels slip" in wrong(watched.final)["odometry", "motion"].text


def test_a_frozen_camera_gives_no_pose_and_the_wheels_bridge_it():
    recording, start = sound("rgbd"), sound("rgbd").span[0] + 2 * SECOND
    for name in ("image", "depth"):
        recording = injection.frozen(recording, name, start, start + SECOND)
    watched = watch(recording)
    assert 0 < watched.withheld < 10
    assert not wrong(watched.final)
    assert gone(watched) == pytest.approx(3, abs=0.1)
