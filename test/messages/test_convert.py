from dataclasses import replace

import numpy as np
import pytest
from support.messages import build
from support.probe import odometry

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Boxes, Detection, Payload
from tracking_nodes.messages import cdr, ros1
from tracking_nodes.messages.camera_info import read_camera_info
from tracking_nodes.messages.clouds import point_fields, read_cloud
from tracking_nodes.messages.convert import READERS, to_message
from tracking_nodes.messages.fields import Message


def test_a_box_is_sent_as_its_centre_and_size():
    boxes = Boxes(5, "camera", (Detection(Box(10, 20, 30, 40), 0.5, "cup", "7"),))
    (sent,) = build(to_message(boxes)).detections
    centre, guess = sent.bbox.center.position, sent.results[0].hypothesis
    assert (centre.x, centre.y, sent.bbox.size_x, sent.bbox.size_y) == (25, 40, 30, 40)
    assert (sent.id, guess.class_id, guess.score) == ("7", "cup", 0.5)
    assert sent.results[0].pose.pose.orientation.w == 1


def test_binning_and_roi_are_applied_to_a_calibration():
    fields = {
        "width": 1280,
        "height": 960,
        "k": [800, 0, 640, 0, 800, 480, 0, 0, 1],
        "binning_x": 2,
        "binning_y": 2,
        "roi": {"x_offset": 100, "y_offset": 40, "width": 800, "height": 600},
    }
    info = read_camera_info(build(Message("sensor_msgs/msg/CameraInfo", fields)))
    assert (info.width, info.height) == (400, 300)
    assert info.k.tolist() == [[400, 0, 270], [0, 400, 220], [0, 0, 1]]


@pytest.mark.parametrize(
    ("pose", "cause"), [(Pose((np.nan, 0, 0)), "NaN"), (Pose(rotation=(0, 0, 0, 0)), "length 0")]
)
def test_a_bad_pose_is_refused(pose, cause):
    bad = replace(odometry(1), pose=pose)
    message = to_message(bad)
    with pytest.raises(DataError, match=cause):
        READERS[type(bad)][message.type](build(message))


def test_foreign_and_cut_payloads_are_refused():
    name, fields = to_message(Payload(1, "a", b"keyframe"))
    for data, cause in (([], "not from"), ([7] * 99, "not from"), (fields["data"][:-1], "cut")):
        with pytest.raises(DataError, match=cause):
            READERS[Payload][name](build(Message(name, {"data": data})))


def cloud(order, **changes):
    """Two rows of three points, with gaps in each point and after each row."""
    formats = [order + kind for kind in ("f4", "f4", "f4", "u2", "f8")]
    names, offsets = ["x", "y", "z", "ring", "timestamp"], [0, 4, 8, 16, 18]
    layout = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": 32})
    points = np.zeros((2, 3), layout)
    points["y"], points["timestamp"] = np.arange(6).reshape(2, 3), 1.7e9 + 0.001
    fields = {
        "height": 2,
        "width": 3,
        "fields": point_fields(layout),
        "is_bigendian": order == ">",
        "point_step": 32,
        "row_step": 100,
        "data": np.pad(points.view(np.uint8), ((0, 0), (0, 4))),
    }
    return build(Message("sensor_msgs/msg/PointCloud2", fields | changes))


@pytest.mark.parametrize("order", "<>")
def test_clouds_with_padding_and_mixed_types(order):
    points = read_cloud(cloud(order)).points
    assert points["y"].tolist() == list(range(6))
    assert set(points["timestamp"]) == {1.7e9 + 0.001}


def test_empty_and_malformed_clouds():
    assert len(read_cloud(cloud("<", width=0, height=1, row_step=0, data=[])).points) == 0
    with pytest.raises(DataError, match="does not fit"):
        read_cloud(cloud("<", height=3))
    with pytest.raises(DataError, match="lacks x, y or z"):
        read_cloud(cloud("<", fields=[]))


def test_a_ros1_message_with_an_added_field():
    data = np.array([1.0, 2.0, 3.0, 9.0]).tobytes()
    definition = "float64 x\nfloat64 y\nfloat64 z\nfloat64 extra"
    point = build(ros1.upgrade(data, "geometry_msgs/msg/Point", definition))
    assert (point.x, point.y, point.z) == (1, 2, 3)
    with pytest.raises(DataError, match="well-formed ROS 1"):
        ros1.upgrade(data[:20], "geometry_msgs/msg/Point", definition)


@pytest.mark.parametrize("data", [b"", b"\0\1\0\0", b"\0\1\0\0" + b"\xff" * 40, b"junk" * 20])
def test_bytes_that_are_no_message(data):
    with pytest.raises(DataError, match="well-formed"):
        cdr.deserialize(data, "sensor_msgs/msg/Image")
