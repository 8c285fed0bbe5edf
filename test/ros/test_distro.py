"""With a ROS distro sourced these go through cv_bridge, sensor_msgs_py and tf2_ros."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from support.probe import odometry
from support.scenes import boxes, frame, true_box

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import (
    CameraInfo,
    Cloud,
    Depth,
    Image,
    Marker,
    Markers,
    Path,
    Payload,
    PoseEstimate,
    Scan,
    Transforms,
)
from tracking_nodes.messages import cdr
from tracking_nodes.messages.convert import READERS, message_type, to_message
from tracking_nodes.messages.fields import Message
from tracking_nodes.ros.build import build, message_class
from tracking_nodes.ros.distro import to_ros

POINTS = np.array([(1, 2, 3, 7), (4, 5, 6, 8)], [*((n, "f4") for n in "xyz"), ("ring", "u2")])
READINGS = [
    frame(0),
    Image(1, "a", np.arange(12, dtype=np.uint16).reshape(3, 4)[:, ::2]),
    Depth(1, "a", np.array([[1.5, np.nan]], np.float32)),
    CameraInfo(1, "a", 4, 3, np.eye(3), "plumb_bob", np.arange(5), np.eye(3), np.eye(3, 4)),
    Scan(1, "a", np.array([1, np.inf, np.nan], np.float32), -1, 0.5, 0, 0.25, 8),
    Cloud(1, "a", POINTS),
    Cloud(1, "a", POINTS[:0]),
    boxes(1, true_box(0)),
    odometry(1),
    PoseEstimate(0, "map", Pose((1, 2, 3), (0, 0, 1, 0)), np.arange(36).reshape(6, 6)),
    Payload(-5, "caméra", bytes(range(256))),
    Payload(1, "", b""),
    Transforms(1, "", (Edge("a", "b", Pose((1, 2, 3)), 1, static=False),)),
]


@pytest.mark.parametrize("reading", READINGS, ids=lambda reading: type(reading).__name__)
def test_rclpy_and_bags_read_each_others_bytes(reading):
    name = message_type(type(reading))
    for message in both_ways(reading):
        np.testing.assert_equal(vars(READERS[type(reading)][name](message)), vars(reading))


def both_ways(reading):
    name = message_type(type(reading))
    yield cdr.deserialize(serialize_message(to_ros(reading)), name)
    yield deserialize_message(cdr.serialize(to_message(reading)), message_class(name))


def test_a_path_keeps_each_poses_stamp():
    poses = np.array([np.eye(4), Pose((1, 2, 3), (0, 0, 1, 0)).matrix])
    for message in both_ways(Path(9, "map", np.array([5, 2 * 10**9 + 7]), poses)):
        header, pose = message.poses[1].header, message.poses[1].pose
        assert (header.stamp.sec, header.stamp.nanosec, header.frame_id) == (2, 7, "map")
        assert (pose.position.y, pose.orientation.z) == (2, 1)


def test_markers_are_opaque_and_an_empty_one_is_removed():
    lines = Marker("graph", "lines", np.arange(6).reshape(2, 3), (1, 0.5, 0), 0.25)
    empty = Marker("loops", "points", np.zeros((0, 3)), (0, 0, 1), 1)
    for message in both_ways(Markers(1, "map", (lines, empty))):
        shown, removed = message.markers
        assert (shown.ns, shown.type, shown.action) == ("graph", shown.LINE_LIST, shown.ADD)
        assert (shown.color.g, shown.color.a, shown.scale.x, shown.points[1].z) == (0.5, 1, 0.25, 5)
        assert shown.pose.orientation.w == 1
        assert (removed.type, removed.action) == (removed.POINTS, removed.DELETE)


def test_text_states_the_width_of_a_space():
    label = Marker("name", "text", np.ones((1, 3)), (1, 1, 1), 0.5, text="person 2")
    for message in both_ways(Markers(1, "map", (label,))):
        scale = message.markers[0].scale
        assert (scale.x, scale.y, scale.z) == (0.2, 0, 0.5)


def test_numbers_are_cast_to_their_fields_type():
    point = build(Message("geometry_msgs/msg/Point", {"x": 1, "y": np.float32(2)}))
    received = deserialize_message(serialize_message(point), type(point))
    assert (received.x, received.y) == (1.0, 2.0)
