"""What is passed is used, or refused by name."""

import inspect
import subprocess
import sys

import cv2
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tracking_nodes as tn
from tracking_nodes import registry
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.sources.simulator.simulation import Simulation

CAMERA = tn.Camera(fx=100, fy=100, cx=63.5, cy=63.5, size=(128, 128))
PIXELS = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)
METRES, POINTS = np.ones((128, 128)), np.random.default_rng(0).uniform(-5, 5, (500, 3))
SCANNER = tn.Scanner(angle_min=-3.14, angle_increment=0.0175)


def test_the_import_brings_no_library():
    code = "import sys, tracking_nodes; print('numpy' in sys.modules, 'cv2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False False\n"


@pytest.mark.parametrize("node", registry.CAPABILITIES)
def test_the_keywords_of_update_are_the_declared_inputs(node):
    kind = registry.capability(node)
    keywords = set(inspect.signature(getattr(tn, kind.__name__).update).parameters)
    # Calibrations go to the constructor, and keyframes come with odometry's estimate.
    inputs = {one.name for one in kind.INPUTS if not one.has_file} - {"keyframe"}
    # `odometry` takes either odometry's estimate.
    inputs -= {"lidar_odometry", "lidar_keyframe"}
    # A pose goes to TF.
    assert keywords - {"self", "stamp", "pose"} == inputs and kind.__name__ in tn.__all__


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tn.Tracker(algoritm="kcf"), "did you mean algorithm"),
        (lambda: tn.Tracker().update(None), "each call needs one image"),
        (lambda: tn.Tracker().update("frame.png"), "image: it must be grey"),
        (lambda: tn.Tracker().start(PIXELS, (500, 500, 20, 20)), "outside the 128x128 image"),
        (lambda: tn.Tracker().start(PIXELS, (5, 5, 20)), "x, y, w, h"),
        (lambda: tn.Tracker().update(PIXELS, stamp=1.7e18), "in seconds"),
        (lambda: tn.VisualOdometry().update(PIXELS), "needs a camera"),
        (
            lambda: tn.VisualOdometry(CAMERA, mode="mono").update(PIXELS, depth=METRES),
            "no use for depth",
        ),
        (
            lambda: tn.VisualOdometry(CAMERA).update(PIXELS, depth=METRES, right=PIXELS),
            "no use for right",
        ),
        (
            lambda: tn.VisualOdometry(CAMERA).update(PIXELS, depth=METRES.astype("u2")),
            "millimetres",
        ),
        (lambda: tn.VisualOdometry(CAMERA).update(PIXELS, right=PIXELS), "no calibration"),
        (lambda: tn.VisualOdometry(CAMERA, mount=2 * np.eye(4)), "without a scale"),
        (lambda: tn.Fusion().update(POINTS, image=PIXELS), "no calibration"),
        (lambda: tn.Fusion(CAMERA).update(POINTS, image=PIXELS), "no transform"),
        (lambda: tn.Fusion().update(POINTS, scan=np.ones(9)), "one points or one scan"),
        (lambda: tn.LaserSlam().update(np.ones(360)), "give the constructor a Scanner"),
        (lambda: tn.LaserSlam(SCANNER).update(np.ones(360), initial_pose=np.eye(4)), "no map"),
        (lambda: tn.Detector().update(PIXELS, target_pose=np.eye(4)), "give Detector a camera"),
        (lambda: tn.Attitude().update(((0, 0, 0), (0, 0, 9.8))), "needs its stamp"),
        (lambda: tn.Touch(screen_file="nowhere.yaml"), "not calibrated"),
    ],
)
def test_refusals_name_their_cause(call, cause):
    with pytest.raises(tn.Error, match=cause):
        call()


def test_a_stamp_that_goes_back_needs_a_reset():
    detector = tn.MotionDetector()
    detector.update(PIXELS, stamp=5)
    with pytest.raises(tn.Error, match="reset"):
        detector.update(PIXELS, stamp=4)
    detector.reset()
    assert detector.update(PIXELS, stamp=4).view == "new"


@pytest.mark.parametrize("second", ["depth", "right"])
def test_plain_arrays_give_odometry_its_scale(second):
    room, topic = Simulation(seconds=1), {"depth": "/depth", "right": "/right/image"}[second]
    (info,), images, others = (
        [one for _, one in room.readings([name])][:count]
        for name, count in (("/camera_info", 1), ("/image", 99), (topic, 99))
    )
    camera = tn.Camera(*info.k[(0, 1, 0, 1), (0, 1, 2, 2)], size=(640, 480))
    odometry = tn.VisualOdometry(camera, baseline=0.12 if second == "right" else None)
    for image, other in zip(images, others, strict=True):
        array = other.metres if second == "depth" else other.pixels
        estimate = odometry.update(image.pixels, stamp=image.stamp / 1e9, **{second: array})
    first, last = (room.true_pose(image.frame, one.stamp) for one in (images[0], image))
    assert np.linalg.norm(estimate.pose[:3, 3]) == pytest.approx(first.distance(last)[0], rel=0.03)
    assert estimate.state == "tracking" and estimate.covariance.shape == (6, 6)


def test_threads_are_limited_within_a_call_and_only_then(monkeypatch):
    def threads():
        return [cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())]

    detector, kind, within = tn.MotionDetector(), registry.capability("motion_detector"), []
    process = kind.process
    monkeypatch.setattr(kind, "process", lambda *given: within.extend(threads()) or process(*given))
    with threadpool_limits(2):
        before = threads()
        detector.update(PIXELS)
        assert max(within) == 1 and threads() == before


def test_wheel_odometry_reaches_the_laser_as_plain_matrices():
    # No ray returns, so only the wheels tell that the robot has moved.
    with tn.LaserSlam(SCANNER, mount=np.eye(4)) as slam:
        for index in range(6):
            wheels = Pose((0.1 * index, 0, 0)).matrix
            slam.set_transform("odom", "base_link", wheels, stamp=index / 5)
            estimate = slam.update(np.full(360, np.inf), stamp=index / 5)
        assert estimate.pose == pytest.approx(wheels, abs=1e-3)
        assert (slam.grid().cells == -1).all() and "degenerate" in slam.warnings[0]


def test_a_plain_imu_sample_gives_its_tilt():
    attitude, up = tn.Attitude(), 9.81 * np.array([0, np.sin(0.2), np.cos(0.2)])
    for index in range(100):
        found = attitude.update(((0, 0, 0), up), stamp=index / 100)
    assert found.quaternion == pytest.approx((np.sin(0.1), 0, 0, np.cos(0.1)), abs=1e-3)


def test_a_plain_box_labels_the_points_behind_it():
    floor = np.column_stack([POINTS[:, :2], np.full(500, -1.0)]).repeat(8, axis=0)
    floor[:, :2] += np.random.default_rng(1).normal(0, 0.3, (4000, 2))
    post = np.random.default_rng(2).uniform((3, -0.2, -1), (3.1, 0.2, 0.6), (400, 3))
    optical = Pose(rotation=(-0.5, 0.5, -0.5, 0.5)).matrix
    fusion = tn.Fusion(CAMERA, camera_mount=optical, lidar_mount=np.eye(4))
    box = Detection(Box(56, 43, 15, 54), label="post")
    for _ in range(3):
        (found,) = fusion.update(np.vstack([floor, post]), image=PIXELS, detections=[box]).objects
    assert found.label == "post" and found.centre[:2] == pytest.approx((3.05, 0), abs=0.15)
