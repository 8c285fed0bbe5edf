"""What one input shows by itself: its unit, and the resolution of its calibration."""

from dataclasses import replace

import numpy as np
import pytest

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stream.calibration_size import CalibrationSize
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.range_unit import RangeUnit
from tracking_nodes.core.stream.readings import CameraInfo, Cloud, Depth, Scan
from tracking_nodes.core.verdicts import Aspect, State, Verdict

METRES = np.linspace(0.6, 9, 400, dtype=np.float32)


def info(width, height, fx, cx, cy):
    k = np.array([[fx, 0, cx], [0, fx, cy], [0, 0, 1.0]])
    p = np.column_stack([k, (-fx * 0.1, 0, 0)])
    return CameraInfo(0, "camera", width, height, k, "plumb_bob", np.zeros(5), np.eye(3), p)


@pytest.mark.parametrize(
    ("given", "fx"),
    [
        (info(640, 480, 260, 159, 127), 520),
        (info(640, 480, 1040, 652, 470), 520),
        (info(640, 480, 390, 239, 191), 520),
        (info(1280, 720, 1380, 955, 548), 920),
    ],
)
def test_a_calibration_of_another_resolution_is_scaled(given, fx):
    used = (check := CalibrationSize("image")).apply(given)
    assert used.k[0, 0] == pytest.approx(fx)
    assert used.p[0, 3] / used.p[0, 0] == pytest.approx(-0.1)
    assert (check.verdict.state, check.verdict.withholds) == (State.WRONG, False)


@pytest.mark.parametrize(
    "given",
    [
        info(640, 480, 520, 345, 262),
        info(1242, 375, 720, 610, 173),
        info(640, 240, 520, 320, 239),
        replace(info(320, 240, 520, 320, 240), cropped=True),
    ],
    ids=["off centre", "wide", "upper half", "region of interest"],
)
def test_a_sound_calibration_is_left_as_it_is(given):
    assert (check := CalibrationSize("image")).apply(given) is given
    assert check.verdict.state is State.GOOD


def test_one_of_another_shape_cannot_be_scaled_and_withholds():
    (check := CalibrationSize("image")).apply(info(1280, 720, 520, 320, 240))
    assert check.verdict.withholds
    assert "calibrate the camera at 1280x720" in check.verdict.cure


def test_millimetres_are_converted_in_depth_scans_and_clouds():
    depth = RangeUnit("depth", 0).apply(Depth(0, "", 1000 * METRES.reshape(20, 20)))
    assert depth.metres.ravel() == pytest.approx(METRES)
    for reach in (12, 12_000):
        scan = Scan(0, "", 1000 * METRES, 0, 0.01, 0, reach / 100, reach)
        assert RangeUnit("scan", 0).apply(scan).distances() == pytest.approx(METRES)
    points = np.zeros(400, [("x", "i2"), ("y", "i2"), ("z", "i2"), ("ring", "u2")])
    points["x"], points["ring"] = 1000 * METRES, 7
    cloud = RangeUnit("points", 0).apply(Cloud(0, "", points))
    assert cloud.points["x"] == pytest.approx(METRES, abs=0.002)
    assert (cloud.points["ring"] == 7).all()


def test_misses_sent_as_one_large_number_are_no_millimetres():
    ranges = np.concatenate([METRES[:30], np.full(700, 65535, np.float32)])
    scan = Scan(0, "", ranges, 0, 0.01, 0, 0.1, 12)
    assert RangeUnit("scan", 0).apply(scan) is scan


def test_a_cloud_far_from_its_frames_origin_is_no_millimetres():
    points = np.zeros(400, [(axis, "f4") for axis in "xyz"])
    points["x"], points["y"] = 1300 + 10 * METRES, 10 * METRES
    cloud = Cloud(0, "", points)
    assert RangeUnit("points", 0).apply(cloud) is cloud


def test_a_stated_scale_is_taken_at_its_word():
    far = Depth(0, "", 1000 * METRES.reshape(20, 20))
    assert RangeUnit("depth", 1).apply(far) is far


def test_the_cure_turns_the_edge_that_the_user_publishes_and_not_the_drivers():
    tree, optical = TransformTree(), Pose.from_rpy((0, 0.015, 0), (-np.pi / 2, 0, -np.pi / 2))
    tree.add(Edge("base_footprint", "base_link", Pose((0, 0, 0.1))))
    tree.add(Edge("base_link", "camera_link", Pose((0.2, 0, 0.3))))
    tree.add(Edge("camera_link", "optical", optical))
    fault = Verdict("image", Aspect.MOUNT, State.WRONG, "", error=turn((0, np.radians(20), 0)))
    cured = with_mount(fault, tree, "base_footprint", "optical")
    assert cured.cure == "give base_link -> camera_link a roll, pitch and yaw of 0, 20, 0°"
    assert cured.mount.parent_from_child.translation == (0.2, 0, 0.3)
