from dataclasses import replace

import numpy as np
import pytest
from support.flat_target import CAMERA, Studio, facing

from tracking_nodes.benchmarks.coverage import coverage
from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry, PoseEstimate
from tracking_nodes.core.target.odometry_drift import OdometryDrift
from tracking_nodes.storage.target_pictures import sign

BODY, AHEAD = Body("base", "odom", moving=True), Pose((2.0, 0, 0))
STATED = np.diag([1e-4] * 3 + [1e-6] * 3)


def added(poses, stated=(), frame="odom", drift=0.04):
    """For a target ahead of the last pose. `stated` are the poses of the messages."""
    tree = TransformTree()
    model = OdometryDrift(tree)
    for index, pose in enumerate(poses):
        stamp = index * SECOND
        tree.add(Edge("odom", "base", pose, stamp, static=False))
        said = [
            Odometry(stamp, "odom", "base", one, STATED, np.zeros(6), STATED)
            for one in stated[index : index + 1]
        ]
        model.follow(BODY, stamp, said)
    return model.covariance(PoseEstimate(stamp, frame, pose @ AHEAD, np.zeros((6, 6))), drift)


def wheels(gain=1.0, turn_gain=1.0, veer=0.0):
    poses = [Pose()]
    for turn in [0.0] * 6 + [0.3] * 4 + [0.0] * 6:
        step = Pose.from_rpy((0.5 * gain, 0, 0), (0, 0, turn * turn_gain + 0.5 * veer))
        poses.append(poses[-1] @ step)
    return poses


def test_the_bound_holds_for_wheels_that_are_as_wrong_as_stated():
    true, random = (wheels()[-1] @ AHEAD).translation, np.random.default_rng(0)
    runs = [wheels(*random.normal((1, 1, 0), 0.04)) for _ in range(100)]
    errors = np.array([(poses[-1] @ AHEAD).translation for poses in runs]) - true
    stated = np.array([added(poses)[:3, :3] for poses in runs])
    assert coverage(errors, stated) > 0.95
    assert coverage(3 * errors, stated) < 0.9


def test_there_is_none_at_rest_in_another_frame_or_when_switched_off():
    assert np.abs(added([AHEAD] * 5)).max() < 1e-12
    assert not added(wheels(), frame="map").any()
    assert not added(wheels(), wheels(), drift=0).any()


def test_a_stated_covariance_is_carried_out_to_the_target():
    poses = [Pose((x, 0, 0)) for x in range(5)]
    expected = [1e-4, 1e-4 + 4e-6, 1e-4 + 4e-6, 1e-6, 1e-6, 1e-6]
    assert added(poses, poses).diagonal() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("stated", [wheels(1.001), wheels()[:5]], ids=["not TF's", "stopped"])
def test_messages_that_do_not_speak_for_tf_are_left_out(stated):
    assert added(wheels(), stated) == pytest.approx(added(wheels()))


def test_the_locator_adds_the_drift_of_a_way_driven_without_the_target_in_view():
    variances = []
    for drift in (0.0, 0.04):
        studio = Studio(sign(), size=0.4, odometry_drift=drift)
        for x in (0.0, 1.0):
            image, boxes = studio.shoot(facing((0, 0, 1.3), (25, -30)))
            studio.locator.tree.add(Edge("odom", CAMERA, Pose((x, 0, 0)), image.stamp, False))
            boxes = boxes if x else replace(boxes, detections=())
            located = studio.process(image, boxes, Pose((x, 0, 0)))
        variances.append(located.estimate.covariance[0, 0])
    assert 0.04 < np.sqrt(variances[1] - variances[0]) < 0.06
