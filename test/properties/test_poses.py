import numpy as np

from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import roll_pitch_yaw

DRAWS = range(40)


def assert_same(one, other, within=1e-9):
    assert np.abs(one.matrix - other.matrix).max() < within


def test_poses_form_a_group_as_their_matrices_do(any_pose):
    for _ in DRAWS:
        a, b, c = any_pose(), any_pose(), any_pose()
        assert_same((a @ b) @ c, a @ (b @ c))
        assert_same(a @ a.inverse(), Pose())
        assert_same((a @ b).inverse(), b.inverse() @ a.inverse())
        assert np.allclose((a @ b).matrix, a.matrix @ b.matrix)
        assert np.allclose(a.inverse().matrix, matrices.inverse(a.matrix))
        assert np.allclose(a.apply(np.array(b.translation)), (a @ b).translation)
        assert np.isclose(np.linalg.det(a.rotation_matrix), 1)


def test_every_form_of_a_pose_comes_back(any_pose, random):
    for _ in DRAWS:
        pose = any_pose()
        assert_same(Pose.from_matrix(pose.matrix), pose)
        assert_same(Pose.from_matrix(pose.matrix[:3].round(4)), pose, 1e-3)
        assert np.allclose(
            matrices.from_vector(matrices.to_vector(pose.matrix)), pose.matrix, atol=1e-4
        )
        roll, yaw = random.uniform(-4, 4, 2)
        locked = Pose.from_rpy((1, 2, 3), (roll, random.choice([-1, 1]) * np.pi / 2, yaw))
        for one in (pose, locked):
            assert_same(Pose.from_rpy(one.translation, roll_pitch_yaw(one)), one)


def test_distance_is_a_metric_whatever_the_frame(any_pose):
    for _ in DRAWS:
        a, b, c = any_pose(), any_pose(), any_pose()
        apart = np.array(a.distance(b))
        assert 0 <= apart[1] <= np.pi
        assert np.allclose(apart, b.distance(a))
        assert np.allclose(apart, (c @ a).distance(c @ b))
        assert (apart <= np.add(a.distance(c), c.distance(b)) + 1e-9).all()


def test_interpolation_takes_the_short_way_at_an_even_pace(any_pose, random):
    for _ in DRAWS:
        a, b, share = any_pose(), any_pose(), random.random()
        between, apart = a.towards(b, share), np.array(a.distance(b))
        assert_same(a.towards(b, 0), a)
        assert_same(a.towards(b, 1), b)
        assert np.allclose(a.distance(between), share * apart)
        assert np.allclose(between.distance(b), (1 - share) * apart)
