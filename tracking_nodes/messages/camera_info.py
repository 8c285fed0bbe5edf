"""sensor_msgs/CameraInfo."""

from typing import Any

import numpy as np

from tracking_nodes.core.limits import check_image
from tracking_nodes.core.stream.readings import CameraInfo
from tracking_nodes.messages.fields import Message, header_fields, read_header


def read_camera_info(message: Any) -> CameraInfo:
    """The calibration of the images as they are sent: cropped to the ROI, then binned."""
    across, down, roi = message.binning_x or 1, message.binning_y or 1, message.roi
    width, height = (roi.width or message.width) // across, (roi.height or message.height) // down
    check_image(width, height, "calibrated image")
    sent_from_full = np.array(
        [[1 / across, 0, -roi.x_offset / across], [0, 1 / down, -roi.y_offset / down], [0, 0, 1]]
    )
    return CameraInfo(
        *read_header(message),
        width=width,
        height=height,
        k=sent_from_full @ np.reshape(message.k, (3, 3)),
        model=message.distortion_model,
        d=np.array(message.d, float),
        r=np.array(message.r, float).reshape(3, 3),
        p=sent_from_full @ np.reshape(message.p, (3, 4)),
        cropped=(roi.width or message.width, roi.height or message.height)
        != (message.width, message.height),
    )


def camera_info_message(info: CameraInfo) -> Message:
    fields = {
        "header": header_fields(info),
        "width": info.width,
        "height": info.height,
        "distortion_model": info.model,
        "k": info.k,
        "d": info.d,
        "r": info.r,
        "p": info.p,
    }
    return Message("sensor_msgs/msg/CameraInfo", fields)
