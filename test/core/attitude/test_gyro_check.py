import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.data import real
from support.imu_motions import RATE, drive, tumble
from support.inertial import Run
from support.scenes import read_rows, write_bag

import tracking_nodes as tn
from tracking_nodes.benchmarks.attitude.trials import read_trial
from tracking_nodes.core.attitude.gyro_check import GyroCheck
from tracking_nodes.core.attitude.parameters import AttitudeParameters

DEGREES = 180 / np.pi
SWAPPED = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])


def first_alarm(samples):
    """In seconds, or None."""
    check, start = GyroCheck(AttitudeParameters()), samples[0].stamp
    times = [(one.stamp - start) / 1e9 for one in samples]
    pairs = zip(times, samples, strict=True)
    return next((at for at, one in pairs if check.add(at, one.rate, one.acceleration)), None)


def test_degrees_are_converted_and_reported():
    motion = tumble(14)
    run = Run(motion.misread(DEGREES))
    assert "degrees a second, which the node converts" in run.said()
    last = [None] * (len(motion.samples) - RATE) + run.found[-RATE:]
    assert motion.errors(last).inclination.max() < 2
    assert run.found[-1].rate == pytest.approx(motion.samples[-1].rate, abs=0.03)
    assert run.sigmas()[2] > 90


@pytest.mark.parametrize(
    "matrix",
    [0.001, 0.85, 1.2, 3, 1000, np.diag([1, 1, -1]), SWAPPED, DEGREES * np.roll(np.eye(3), 1, 0)],
    ids=["0.001", "0.85", "1.2", "3", "counts", "negated", "swapped", "degrees and rolled"],
)
def test_a_wrong_gyro_is_withheld_and_the_cure_that_is_named_works(matrix):
    motion = tumble(14)
    samples = motion.misread(matrix)
    run = Run(samples)
    assert not any(run.found[-4 * RATE :])
    cured = Run(samples, **dict(re.findall(r"(gyro_\w+):=(\S*[^\s,])", run.said())))
    assert all(cured.found)
    assert cured.said() == "moving, heading from gyro"
    assert motion.errors(cured.found).inclination[-RATE:].max() < 3


def test_an_oblique_gyro_is_named_with_its_angle():
    run = Run(tumble(14).misread(Rotation.from_euler("z", 30, degrees=True).as_matrix()))
    assert int(re.search(r"turned by (\d+)°", run.said())[1]) == pytest.approx(30, abs=2)


def test_a_gyro_that_shows_nothing_is_withheld():
    assert "it tilts at 0.0°/s" in Run(tumble(8).misread(0)).said()


def test_rest_does_not_end_a_fault_but_sound_motion_does():
    motion = tumble(45, pause=(10, 25))
    run = Run(motion.misread(2, last=25))
    assert not any(run.found[6 * RATE : 25 * RATE])
    assert all(run.found[35 * RATE :])
    assert motion.errors(run.found).inclination[-RATE:].max() < 2
    assert "was withheld" in run.said()


def test_a_ground_robot_shows_a_swapped_vertical_axis():
    assert first_alarm(drive(40).misread(SWAPPED)) < 20


def test_accelerations_glitches_and_saturation_raise_no_alarm():
    glitched = drive(40).misread(500, first=20, last=20.02)
    quick = [replace(one, stamp=one.stamp // 2, rate=2 * one.rate) for one in tumble(45).samples]
    clipped = [replace(one, rate=one.rate.clip(-2.2, 2.2)) for one in quick]
    for samples in (drive(90, 15, 0.35).samples, drive(40, 1.5, 3, 2).samples, glitched, clipped):
        assert first_alarm(samples) is None


def test_real_motion_passes_and_shows_a_scale_that_is_a_tenth_off():
    samples = read_trial(real("imu/broad_02.csv.gz")).samples
    assert first_alarm(samples) is None
    assert 40 < first_alarm([replace(one, rate=1.1 * one.rate) for one in samples]) < 70


def test_replay_and_the_api_give_no_orientation_and_say_why(cli, tmp_path):
    samples = tumble(8).misread(SWAPPED)
    bag = write_bag(tmp_path / "bag", [("/imu/data_raw", one) for one in samples])
    status, said, _ = cli("replay", bag, "--nodes", "attitude", "--out", "out")
    assert status == 0
    assert "gyro_axes:=y,x,z" in said
    attitude = tn.Attitude()
    sent = [attitude.update(one).quaternion is not None for one in samples]
    assert len(read_rows(tmp_path / "out/attitude.csv")) == sum(sent) < len(samples) / 2
    assert "gyro_axes:=y,x,z" in attitude.warnings[0]


@pytest.mark.parametrize("axes", ["x,y", "x,x,z", "x,y,--z", ""])
def test_malformed_axes_are_refused(axes):
    with pytest.raises(tn.Error, match="gyro_axes must name"):
        tn.Attitude(gyro_axes=axes)
