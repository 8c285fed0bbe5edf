import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from tracking_nodes.core.geometry.pose import Pose


@pytest.mark.parametrize("seed", range(10))
def test_agrees_with_scipy(seed):
    xyz, rpy, other_xyz, other_rpy, point = np.random.default_rng(seed).uniform(-3, 3, (5, 3))
    first, second = Pose.from_rpy(xyz, rpy), Pose.from_rpy(other_xyz, other_rpy)
    turns = Rotation.from_euler("xyz", [rpy, other_rpy])

    expected = turns[0].apply(turns[1].apply(point) + other_xyz) + xyz
    assert (first @ second).apply(point) == pytest.approx(expected)
    assert first.inverse().apply(first.apply(point)) == pytest.approx(point)
    assert first.distance(second)[1] == pytest.approx((turns[0].inv() * turns[1]).magnitude())
    between = first.towards(second, 0.3)
    assert between.rotation_matrix == pytest.approx(Slerp([0, 1], turns)(0.3).as_matrix())
    assert between.translation == pytest.approx(0.7 * xyz + 0.3 * other_xyz)
