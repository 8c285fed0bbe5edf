import pytest

from tracking_nodes.core.errors import DataError
from tracking_nodes.ros.user_messages import user_message


def test_whole_numbers_fill_floats_and_lists():
    assert user_message("geometry_msgs/Twist", {"linear": {"x": 1}}).linear.x == 1.0
    assert list(user_message("sensor_msgs/msg/Joy", {"buttons": [0, 1]}).buttons) == [0, 1]


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("geometry_msgs/Twirl", {}, "no message type"),
        ("geometry_msgs/Twist", {"liner": {}}, "did you mean linear"),
        ("geometry_msgs/Twist", {"linear": 1}, "linear needs the fields x, y, z"),
        ("geometry_msgs/Twist", {"linear": {"x": "0,5"}}, "linear.x must be a number"),
        ("std_msgs/Bool", {"data": "off"}, "true or false"),
        ("std_msgs/UInt8", {"data": 300}, "uint8"),
        ("std_msgs/Int32", {"data": 1.5}, "int32"),
        ("sensor_msgs/Imu", {"orientation_covariance": [1]}, r"double\[9\]"),
    ],
)
def test_what_does_not_fit_is_refused(kind, fields, cause):
    with pytest.raises(DataError, match=cause):
        user_message(kind, fields)
