import pytest

from tracking_nodes.core.calibration.placement import ExtrinsicFrames
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge

FOUND = Pose.from_rpy((0.1, -0.2, 0.3), (1.0, -0.4, 2.0))


def frames_of(text):
    """`a>b` is a static edge, and `a~b` one on /tf."""
    frames = ExtrinsicFrames()
    for index, pair in enumerate(text.split()):
        pose = Pose.from_rpy((index, 0.5, -0.2), (0.3, 0.2 * index, -1))
        frames.add(Edge(*pair.replace("~", ">").split(">"), pose, static=">" in pair))
    return frames


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("odom~base base>mast mast>lidar base>link link>optical", "base -> link"),
        ("base~lidar base>link link>optical", "lidar -> link"),
        ("odom~base base>lidar link>optical", "lidar -> link"),
        ("lidar>link link>optical", "lidar -> link"),
        ("", "lidar -> optical"),
        ("link>optical optical>bracket bracket>lidar", "optical -> bracket"),
        ("odom~base base>link link>optical housing>lidar", "optical -> housing"),
    ],
)
def test_one_edge_gives_the_sensors_their_relation(tree, expected):
    frames = frames_of(tree)
    edge = frames.edge_for("optical", "lidar", FOUND)
    frames.add(edge)
    assert str(edge) == expected
    assert max(frames.between("optical", "lidar").distance(FOUND)) < 1e-9


def test_refuses_a_joint_that_moves_between_the_sensors():
    frames = frames_of("base>lidar base~head head>optical")
    frames.add(Edge("base", "head", Pose(), stamp=1, static=False))
    with pytest.raises(TransformError, match="base -> head moves"):
        frames.edge_for("optical", "lidar", FOUND)


@pytest.mark.parametrize(
    ("tree", "lidar", "cause"),
    [("", "optical", "frame_id of its own"), ("a~optical b~lidar", "lidar", "separate trees")],
)
def test_refuses_frames_that_no_edge_can_join(tree, lidar, cause):
    with pytest.raises(TransformError, match=cause):
        frames_of(tree).edge_for("optical", lidar, FOUND)
