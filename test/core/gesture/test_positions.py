import math

import numpy as np
import pytest
from support.hands import film, performer

import tracking_nodes as tn
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose

CAMERA = tn.Camera(fx=272, fy=272, cx=159.5, cy=119.5, size=(320, 240))
OPTICAL = Pose.from_rpy((0.1, 0, 1.2), (-math.pi / 2, 0, -math.pi / 2))
LIDAR = Pose((0, 0.2, 1.0))
HAND = np.array([-0.2, 0.03, 1.32])
"""While the open palm is held, in the optical frame."""


@pytest.fixture(scope="module")
def pictures():
    return [image.pixels for image in film(performer("open_palm"))[:30]]


def scene():
    """The depth of a hand before its owner, a wall, and something near beside it."""
    rows, columns = np.indices((240, 320))
    x, y = HAND[:2] / HAND[2] * 272 + (159.5, 119.5)
    metres = np.where(columns > x, 1.55, 4.0)
    metres[np.hypot(columns - x, rows - y) < 10] = HAND[2]
    metres[:, round(x) - 14] = 0.4
    return metres.astype(np.float32)


def position(gesture, pictures, **ranges):
    steps = [gesture.update(one, stamp=i / 15, **ranges) for i, one in enumerate(pictures)]
    return min(steps[-1].hands, key=lambda hand: hand.box.y).position


@pytest.mark.parametrize("mirrored", [False, True])
def test_by_depth(pictures, mirrored):
    order = slice(None, None, -1 if mirrored else 1)
    gesture, shown = (
        tn.Gesture(CAMERA, mirrored=mirrored),
        [one[:, order].copy() for one in pictures],
    )
    assert position(gesture, shown, depth=scene()[:, order]) == pytest.approx(HAND, abs=0.04)


def test_by_a_lidar(pictures):
    rows, columns = np.mgrid[0:240:8, 0:320:2].reshape(2, -1)
    rays = np.column_stack([(columns - 159.5) / 272, (rows - 119.5) / 272, np.ones(len(rows))])
    points = (LIDAR.inverse() @ OPTICAL).apply(rays * scene()[rows, columns, None])
    gesture = tn.Gesture(CAMERA, camera_mount=OPTICAL.matrix, lidar_mount=LIDAR.matrix)
    assert position(gesture, pictures, points=points) == pytest.approx(HAND, abs=0.04)


def test_a_hand_that_the_sensor_misses_is_not_put_on_the_wall(pictures):
    assert position(tn.Gesture(CAMERA), pictures, depth=np.full((240, 320), 4.0)) is None


@pytest.mark.parametrize(
    ("camera", "ranges", "text"),
    [
        (None, {"depth": scene()}, "no calibration"),
        (CAMERA, {"depth": scene()[:100]}, "not registered"),
        (CAMERA, {"points": np.ones((5, 3))}, "points is not used"),
    ],
)
def test_what_cannot_be_used_is_refused(pictures, camera, ranges, text):
    with pytest.raises(DataError, match=text):
        tn.Gesture(camera).update(pictures[0], **ranges)
