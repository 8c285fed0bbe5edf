"""Each fault is named, and objects go on coming."""

from dataclasses import replace

import numpy as np
import pytest
from support.fusion import INFO, OPTICAL, Yard, at, block

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image

PIXELS = np.zeros((480, 640), np.uint8)


def things(time):
    return [block(4, 0)]


def film(yard, change=lambda image: image):
    images = (Image(at(k / 10), INFO.frame, PIXELS) for k in range(4))
    return [yard.step(k / 10, image=change(image)) for k, image in enumerate(images)][-1]


def test_a_sound_set_up_has_no_warning():
    yard = Yard(things)
    assert film(yard).registration
    assert not yard.warnings()


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
@pytest.mark.parametrize(("count", "cause"), [(0, "is empty"), (99, "all 99 points of the")])
def test_a_sweep_without_points(planar, count, cause):
    yard = Yard(things, planar=planar)
    (before,) = film(yard).objects
    sweep = yard.sweep(0)
    if planar:
        bad = replace(sweep, ranges=np.full(count, np.nan, np.float32))
    else:
        bad = replace(sweep, points=sweep.points[:count].copy())
        bad.points["x"] = np.nan
    image, boxes = Image(at(0.4), INFO.frame, PIXELS), yard.boxes(0.4, {0: "box"})
    fused = yard.step(0.4, bad, image=image, detections=boxes, target=boxes)
    assert np.isnan(fused.registration.depth().metres).all()
    assert not len(fused.registration.cloud().points)
    assert [one.id for one in yard.step(0.5).objects] == [before.id]
    assert cause in yard.warnings()
    yard.step(4)
    assert cause not in yard.warnings()


def test_a_missing_edge_names_both_frames_until_it_comes():
    yard = Yard(things, camera_mount=None)
    fused = film(yard)
    assert (len(fused.objects), fused.registration) == (1, None)
    assert "no transform from 'camera_optical' to 'base'" in yard.warnings()
    yard.fusion.tree.add(Edge("base", INFO.frame, OPTICAL))
    assert yard.step(0.4, image=Image(at(0.4), INFO.frame, PIXELS)).registration


def test_a_lidar_that_is_not_joined_to_the_odometry():
    yard = Yard(things)
    for time in (0, 0.1):
        fused = yard.step(time, replace(yard.sweep(time), frame="velodyne"))
    assert (fused.frame, len(fused.objects)) == ("velodyne", 1)
    assert "no transform from 'velodyne' to 'odom'" in yard.warnings()


def test_a_fixed_frame_that_is_not_in_tf():
    yard = Yard(things, odometry=False, values={"fixed_frame": "world"})
    assert film(yard).frame == "base"
    assert "no transform from 'base' to 'world'" in yard.warnings()


@pytest.mark.parametrize("shift", [-900, 1_700_000_000])
def test_a_camera_on_another_clock(shift):
    def moved(image):
        return replace(image, stamp=image.stamp + shift * SECOND)

    yard = Yard(things)
    fused = film(yard, moved)
    assert (len(fused.objects), fused.registration) == (1, None)
    assert "the clocks differ" in yard.warnings()
    assert f"add {-shift}.000 to image.offset" in yard.warnings()
    assert film(Yard(things, values={"image.offset": -shift}), moved).registration


def test_odometry_on_another_clock():
    yard = Yard(things, odometry=False)
    yard.fusion.tree.add(Edge("odom", "base", Pose(), 1_700_000_000 * SECOND, static=False))
    fused = film(yard)
    assert (fused.frame, len(fused.objects)) == ("base", 1)
    assert "the clocks differ" in yard.warnings()


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        (replace(INFO, k=np.zeros((3, 3))), "is uncalibrated"),
        (replace(INFO, width=1280, height=960), "its calibration is for 1280x960"),
        (replace(INFO, model="omni", d=np.ones(4)), "unknown distortion model 'omni'"),
    ],
)
def test_a_bad_calibration_gives_no_depth(info, cause):
    yard = Yard(things)
    yard.pipeline.add("camera_info", info)
    fused = film(yard)
    assert (len(fused.objects), fused.registration) == (1, None)
    assert cause in yard.warnings()


@pytest.mark.parametrize(
    ("mount", "cause"),
    [(OPTICAL.inverse(), "looks inverted"), (Pose((0, 0, 1)), "no LiDAR point falls in the image")],
)
def test_a_wrong_mount_prompts_a_warning(mount, cause):
    yard = Yard(things, camera_mount=mount)
    film(yard)
    assert cause in yard.warnings()


def test_a_frame_that_is_not_optical():
    yard = Yard(things)
    yard.fusion.tree.add(Edge("base", "camera_link", Pose()))
    film(yard, lambda image: replace(image, frame="camera_link"))
    assert "camera_link does not look like an optical frame" in yard.warnings()


def test_boxes_of_another_camera_label_nothing():
    yard = Yard(things)
    yard.fusion.tree.add(Edge("base", "rear_optical", Pose((-0.3, 0, 1))))
    film(yard)
    boxes = replace(yard.boxes(0.4, {0: "box"}), frame="rear_optical")
    assert [one.label for one in yard.step(0.4, detections=boxes).objects] == [""]
    assert "its boxes are of rear_optical" in yard.warnings()


def test_a_sweep_waits_for_odometry_up_to_its_last_point():
    yard = Yard(things, odometry=False)
    for time in (-0.1, 0.05):
        yard.fusion.tree.add(Edge("odom", "base", Pose(), at(time), static=False))
    yard.pipeline.add("points", yard.sweep(0))
    assert not list(yard.pipeline.steps())
    yard.fusion.tree.add(Edge("odom", "base", Pose(), at(0.1), static=False))
    assert len(list(yard.pipeline.steps())) == 1


def test_a_cloud_in_a_frame_of_the_world():
    yard = Yard(things, odometry=False)
    sweep = yard.sweep(0)
    sweep.points["x"] += 1300
    assert not yard.step(0, replace(sweep, frame="near_field")).objects
    assert "needs it in metres and in the LiDAR's own frame" in yard.warnings()


def test_tracks_end_although_stamps_stand_still():
    yard = Yard(lambda time: [block(4, 3 * time)], odometry=False)
    for time in range(6):
        for _ in range(3):
            yard.pipeline.add("points", replace(yard.sweep(time), stamp=0))
            (step,) = yard.pipeline.steps()
    assert [one.centre[1] for one in step.result.objects] == pytest.approx([15], abs=0.3)
    assert "points has zero stamps" in yard.warnings()
