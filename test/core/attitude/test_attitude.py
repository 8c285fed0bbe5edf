import math
from dataclasses import replace

import numpy as np
import pytest
from support.data import real
from support.inertial import EDGE, MOUNT, START, Run, felt, seconds, seen, spoilt, weaving

from tracking_nodes.benchmarks.attitude.benchmark import score_attitude, score_vqf
from tracking_nodes.benchmarks.attitude.trials import ImuTrial, read_trial, turntable_trial
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator import imu, room
from tracking_nodes.sources.simulator.turntable import Turntable

NAN = np.full(3, np.nan)


def still(time):
    return Pose()


def test_the_turntable_is_followed_within_a_fifth_of_a_degree():
    trial = turntable_trial(Turntable(rest=2, swing=2))
    assert np.degrees(2 * np.arccos(trial.truth[:, 3].min())) == pytest.approx(20)
    assert score_attitude(trial, {}).inclination < 0.2
    assert score_attitude(trial, {"method": "gyro"}).inclination > 2


def test_real_motion_is_followed_as_well_as_by_vqf():
    whole = read_trial(real("imu/broad_02.csv.gz"))
    first, count = whole.scored[0] - 800, 3500
    scored = whole.scored[:count] - first
    trial = ImuTrial(whole.samples[first:][: scored[-1] + 1], scored, whole.truth[:count])
    ours = score_attitude(trial, {})
    assert ours.inclination < 1.2 * score_vqf(trial).inclination
    assert ours.inclination < ours.sigma < 4 * ours.inclination


def test_the_95_percent_bound_holds_on_real_motion():
    assert 0.9 < score_attitude(read_trial(real("imu/broad_02.csv.gz")), {}).covered < 0.99


def test_rest_gives_the_bias_and_stops_the_drift():
    run = Run(felt(still, 6))
    assert np.mean([one.rate for one in run.found[-100:]], axis=0) == pytest.approx(0, abs=5e-4)
    assert abs(run.errors(still).heading[-1]) < 0.1
    assert run.said() == "at rest, heading from gyro"


def test_a_steady_turn_at_the_start_is_unlearnt_at_rest():
    def path(time):
        return Pose.from_rpy((0, 0, 0), (0, 0, 0.05 * min(time, 3)))

    assert abs(Run(felt(path, 8)).errors(path, first=6).heading[-1]) < 0.1


def test_a_turn_after_rest_is_not_taken_for_bias():
    def path(time):
        return Pose.from_rpy((0, 0, 0), (0, 0, 0.02 * max(time - 3, 0)))

    assert abs(Run(felt(path, 8)).errors(path).heading[-1]) < 0.2


@pytest.mark.parametrize(
    ("edge", "odom"),
    [(EDGE, Pose.from_rpy((1, 2, 3), (1.5, 0.4, 2))), (None, Pose.from_rpy((0, 0, 0), (0, 0, 2)))],
    ids=["a tilted odom", "no mount"],
)
def test_late_odometry_holds_the_heading(edge, odom):
    samples = felt(weaving, 10)
    alone, aided = Run(samples), Run(samples, seen(weaving, 10, odom), edge)
    drift = abs(alone.errors(weaving).heading[-1])
    assert 2 < drift < 3 * alone.sigmas()[2]
    assert np.abs(aided.errors(weaving).heading).max() < 0.4
    assert aided.sigmas()[2] < 1.5
    assert aided.said() == "moving, heading from odometry"


def test_driving_in_a_circle_is_owned_up_to_and_odometry_cures_it():
    samples = felt(room.path, 12)
    alone, aided = Run(samples), Run(samples, seen(room.path, 12))
    assert 0.5 < alone.errors(room.path).inclination[-1] < 2.45 * alone.sigmas()[0]
    assert aided.errors(room.path).inclination[-1] < 0.2
    assert aided.sigmas()[0] < 0.7 * alone.sigmas()[0]


def test_odometry_that_starts_anew_moves_nothing():
    again = seen(weaving, 10, Pose.from_rpy((0, 0, 0), (0, 0, 1)))
    run = Run(felt(weaving, 10), [*seen(weaving, 5), *again[50:]])
    assert np.abs(run.errors(weaving).heading).max() < 0.4


def test_a_wrong_mount_and_another_clock_are_named_and_do_no_harm():
    samples, poses = felt(weaving, 10), seen(weaving, 10)
    flipped = replace(EDGE, parent_from_child=Pose.from_rpy((0, 0, 0), (math.pi, 0, 0)) @ MOUNT)
    early = [replace(one, stamp=one.stamp - START) for one in poses]
    drift = np.abs(Run(samples).errors(weaving).heading).max()
    for run, cure in ((Run(samples, poses, flipped), "mount"), (Run(samples, early), "offset")):
        assert cure in run.said()
        assert np.abs(run.errors(weaving).heading).max() < drift + 0.5


def test_an_accelerometer_in_g_gives_the_same():
    samples = felt(weaving, 3)
    plain, in_g = (
        Run(samples),
        Run([replace(s, acceleration=s.acceleration / 9.80665) for s in samples]),
    )
    assert in_g.found[-1].orientation == pytest.approx(plain.found[-1].orientation)
    assert in_g.found[-1].acceleration == pytest.approx(samples[-1].acceleration)
    assert "reports in g" in in_g.said()


@pytest.mark.parametrize("reading", [NAN, np.zeros(3), np.full(3, 0.02)])
def test_without_gravity_the_tilt_is_declared_unknown(reading):
    run = Run(spoilt(felt(weaving, 3), 0, 3, acceleration=reading))
    assert run.sigmas()[0] > 90
    assert "shows no gravity" in run.said()


def test_nan_and_wild_samples_are_passed_over():
    samples = spoilt(felt(weaving, 10), 3, 3.1, rate=NAN)
    samples = spoilt(samples, 4, 4.02, rate=np.full(3, 1e9))
    samples = spoilt(
        spoilt(samples, 5, 5.5, acceleration=NAN), 6, 6.1, acceleration=np.full(3, 1e9)
    )
    run = Run(samples)
    assert len(run.refusals) == 6
    clean = Run(felt(weaving, 10)).errors(weaving, first=3).inclination
    assert run.errors(weaving, first=3).inclination.max() < clean.max() + 0.2


def test_after_a_gap_the_tilt_is_found_again_and_the_heading_uncertain():
    def path(time):
        return Pose.from_rpy((0, 0, 0), np.clip(time - 3, 0, 1) * np.array([0.5, 0, 1]))

    samples = [one for one in felt(path, 8) if not 2.9 < seconds(one.stamp) < 4.1]
    alone, aided = Run(samples), Run(samples, seen(path, 8))
    assert alone.errors(path, first=5).inclination.max() < 0.3
    assert alone.sigmas()[2] > 45
    assert "fell silent" in alone.said()
    assert abs(aided.errors(path).heading[-1]) < 0.5


def test_a_rewind_starts_afresh():
    samples = felt(weaving, 3)
    found = [one.orientation for one in Run(samples * 2).found]
    assert found[: len(samples)] == found[len(samples) :]


@pytest.mark.parametrize(
    ("fields", "cause"), [({"stamp": 0}, "zero stamps"), ({"frame": "other"}, imu.FRAME)]
)
def test_a_faulty_driver_is_named(fields, cause):
    run = Run(spoilt(felt(weaving, 3), 1, 3, **fields))
    assert cause in str(run.refusals[-1])
