import numpy as np

from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.messages.imu import imu_message, read_imu
from tracking_nodes.ros.build import build


def test_absent_and_unknown_fields_follow_rep_145():
    sent = Imu(5, "imu", np.array([1, 2, 3]), np.full(3, np.nan), rate_covariance=2 * np.eye(3))
    message = build(imu_message(sent))
    assert message.orientation_covariance[0] == message.linear_acceleration_covariance[0] == -1
    back = read_imu(message)
    assert (back.orientation, back.rate.tolist(), back.rate_covariance[2, 2]) == (
        None,
        [1, 2, 3],
        2,
    )
    assert np.isnan(back.acceleration).all()
    message.orientation_covariance[0], message.orientation.w = 0.0, 0.0
    assert read_imu(message).orientation is None
