import math

import numpy as np
import pytest

from tracking_nodes.benchmarks.coverage import coverage, percent
from tracking_nodes.benchmarks.laser.metrics import Relations
from tracking_nodes.benchmarks.laser.pose_coverage import SentPose, own_covariance, pose_coverage
from tracking_nodes.benchmarks.slam.odometry_coverage import TruthSigma, odometry_coverage
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.planar import Planar, to_matrices
from tracking_nodes.core.laser_slam.result import CovarianceParts
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_gaussian_errors_are_covered_95_times_in_100(size):
    random = np.random.default_rng(0)
    root = random.normal(size=(size, size))
    errors = random.normal(size=(20000, size)) @ root.T
    assert coverage(errors, root @ root.T) == pytest.approx(0.95, abs=0.005)
    assert coverage(2 * errors, root @ root.T) < 0.7


def test_no_errors_give_no_share():
    assert percent(coverage(np.zeros((0, 3)), np.eye(3))) == "-"


def test_odometry_is_judged_from_its_first_pose_with_the_truth_s_sigma():
    """It goes 1 m a step and claims 1.01 m, with sigmas of 1 cm. Its bound is 2.8 cm."""
    stamps, world = np.arange(11) * SECOND, Pose.from_rpy((5, 6, 7), (0.1, 0.2, 2))
    truth = Trajectory(stamps, np.array([(world @ Pose((x, 0, 0))).matrix for x in range(11)]))
    stated, twist = 1e-4 * np.eye(6), np.array([1.05, 0, 0, 0, 0, 0])
    sent = [
        Odometry(x * SECOND, "odom", "base", Pose((1.01 * x, 0, 0)), stated, twist, stated)
        for x in range(11)
    ]
    assert odometry_coverage(sent, truth, TruthSigma()) == (0.2, 1, 0, 1)
    assert odometry_coverage(sent, truth, TruthSigma(0.02)).position == 0.8
    assert odometry_coverage(sent[:1], truth, TruthSigma()) is None


def relations(*rows):
    rows = np.array(rows)
    return Relations((rows[:, :2] * SECOND).astype(int), to_matrices(rows[:, 2:]))


def test_a_triangle_of_relations_shows_their_own_error():
    triangle = relations((0, 1, 1, 0, 0), (2, 1, -1, 0, 0), (0, 2, 2.03, 0.03, 0))
    assert own_covariance(triangle).diagonal() == pytest.approx([3e-4, 3e-4, 0])
    assert not own_covariance(relations((0, 1, 1, 0, 0))).any()


def northward(*rows):
    """Poses that head along y: seconds, y, and the variances of their drift."""
    passing, nearby = 1e-6 * np.eye(3), np.diag([1e-4, 1e-4, 0])
    return [
        SentPose(
            t * SECOND, Planar(0, y, math.pi / 2), CovarianceParts(passing, nearby, np.diag(drift))
        )
        for t, y, drift in rows
    ]


def test_the_first_pose_s_yaw_swings_a_relation_sideways():
    sent = northward((0, 0, (0, 0, 1e-4)), (60, 10, (0, 0, 0)))
    assert pose_coverage(sent, relations((0, 60, 10, 0.1, 0.01))).revisits == 1
    assert pose_coverage(sent, relations((0, 60, 10.1, 0, 0))).revisits == 0


def test_errors_that_two_poses_share_do_not_widen_their_relation_s_bound():
    sent = northward(*((t, 0, (1, 1, 0)) for t in (0, 1, 60)))
    assert pose_coverage(sent, relations((0, 1, 0.02, 0, 0), (0, 60, 0.02, 0, 0))) == (0, 1, 1)
    assert pose_coverage(sent, relations((0, 1, 0.002, 0, 0), (0, 60, 0.1, 0, 0))) == (1, 0, 1)


@pytest.mark.parametrize("later", [0.99, 1.01], ids=["corrected", "grown"])
def test_a_change_of_the_drift_widens_it(later):
    sent = northward((0, 0, (1, 1, 0)), (1, 0, (later, 1, 0)))
    tried = relations((0, 1, 0.25, 0, 0), (0, 1, 0.3, 0, 0), (0, 1, 0, 0.1, 0), (0, 1, 0, 0, 0))
    assert pose_coverage(sent, tried).nearby == 0.5
