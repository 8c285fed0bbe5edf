import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.data import real
from support.flat_target import RIG, Studio, facing

from tracking_nodes.benchmarks.coverage import within_bound
from tracking_nodes.benchmarks.detection.board_photos import BoardPhotos
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.core.target.plane_poses import circle_poses, parallelogram_pose
from tracking_nodes.core.target.shape import FlatShape, in_space
from tracking_nodes.sources.simulator.rig import Rig
from tracking_nodes.storage.target_pictures import pad, read_picture, sign

PLAIN = np.full((64, 64, 4), (30, 30, 160, 255), np.uint8)
ASIDE = facing((0.55, -0.25, 1.3), (25, -30), 20)


def metres_off(located, true):
    return located.estimate.pose.distance(true)[0]


def degrees_off(located, true):
    """Of the normal."""
    facing = located.estimate.pose.rotation_matrix[:, 2] @ true.rotation_matrix[:, 2]
    return math.degrees(math.acos(min(facing, 1)))


def stated(located):
    return math.sqrt(np.trace(located.estimate.covariance[:3, :3]))


def test_the_closed_forms_are_exact():
    shape = FlatShape(0.5, 0.3, angle=1.2)
    corners = in_space(ASIDE.matrix, shape.corners)
    assert parallelogram_pose(corners / corners[:, 2:], shape) == pytest.approx(ASIDE.matrix)
    back = np.linalg.inv(ASIDE.matrix[:3, [0, 1, 3]])
    poses = list(circle_poses(back.T @ np.diag([1, 1, -(0.2**2)]) @ back, 0.2))
    errors = sorted(np.abs(pose[:3, 2:] - ASIDE.matrix[:3, 2:]).max() for pose in poses)
    assert errors[0] < 1e-9 < 0.3 < errors[1]


@pytest.mark.parametrize(
    ("drawn", "given"),
    [
        (sign(), {"size": 0.4}),
        (pad(), {"size": 0.4, "shape": "circle"}),
        (PLAIN, {"size": (0.5, 0.3)}),
        (PLAIN, {"size": (0.3, 0.5), "angle": 70}),
    ],
    ids=["framed square", "ringed circle", "rectangle", "parallelogram"],
)
@pytest.mark.parametrize(
    "rig", [RIG, Rig(size=(320, 240), model="equidistant")], ids=["bent", "fish"]
)
def test_one_image_of_the_outline_gives_the_pose(drawn, given, rig):
    located = Studio(drawn, rig, **given).locate(ASIDE)
    assert metres_off(located, ASIDE) < 0.01
    assert metres_off(located, ASIDE) < 3 * stated(located) < 0.06
    assert degrees_off(located, ASIDE) < 2
    assert np.linalg.eigvalsh(located.estimate.covariance).min() > 0


@pytest.mark.parametrize("spin", [10, 100, 205])
@pytest.mark.parametrize(("drawn", "shape"), [(sign(), "parallelogram"), (pad(), "circle")])
def test_the_picture_gives_the_spin_too(drawn, shape, spin):
    true = facing((0.3, 0.1, 0.9), (-20, 35), spin)
    located = Studio(drawn, by_picture=True, size=0.4, shape=shape).locate(true)
    metres, radians = located.estimate.pose.distance(true)
    assert metres < 0.003 and radians < 0.02


def test_a_grey_camera_needs_nothing_else():
    studio = Studio(sign(), by_picture=True, size=0.4)
    image, boxes = studio.shoot(ASIDE)
    grey = replace(image, pixels=cv2.cvtColor(image.pixels, cv2.COLOR_BGR2GRAY))
    located = studio.process(grey, boxes)
    assert metres_off(located, ASIDE) < min(0.015, 3 * stated(located))


@pytest.mark.parametrize(
    "develop",
    [
        lambda pixels: np.uint8(255 * (pixels / 255) ** 2.2 + 0.5),
        lambda pixels: cv2.addWeighted(pixels, 2, cv2.GaussianBlur(pixels, (0, 0), 1.5), -1, 0),
    ],
    ids=["linear", "sharpened"],
)
def test_a_cameras_processing_does_not_pass_for_the_pictures_size(develop):
    studio, true = Studio(sign(), by_picture=True, size=0.4), facing((0, 0, 1.8), (10, 15), 30)
    image, boxes = studio.shoot(true)
    located = studio.process(replace(image, pixels=develop(image.pixels)), boxes)
    assert metres_off(located, true) < 0.015


def test_a_plain_circle_is_unsure_of_its_tilt_until_the_camera_has_moved():
    studio, target = Studio(PLAIN, size=0.4, shape="circle"), facing((0, 0, 1.5), (40, 0))
    turns = []
    for step in range(25):
        swing = Pose.from_rpy((0, 0, 1.5), (0, 0.04 * step - 0.5, 0))
        camera = swing @ Pose((0, 0, -1.5))
        located = studio.locate(camera.inverse() @ target, camera)
        across = np.eye(3) - np.outer(*2 * [located.estimate.pose.rotation_matrix[:, 2]])
        turns.append(math.sqrt(np.trace(across @ located.estimate.covariance[3:, 3:] @ across)))
        assert metres_off(located, target) < min(3 * stated(located), 0.03)
    assert turns[0] > 0.7 and turns[-1] < turns[0] / 2
    assert degrees_off(located, target) < 3


def test_a_square_keeps_its_corners_as_it_rolls():
    studio = Studio(PLAIN, size=0.4)
    for spin in range(0, 140, 10):
        true = facing((0, 0, 1.2), (20, 10), spin)
        assert studio.locate(true).estimate.pose.distance(true)[1] < 0.05


@pytest.mark.parametrize("by_picture", [False, True])
def test_a_target_that_leaves_the_image_gets_vaguer_and_then_no_pose(by_picture):
    studio, errors = Studio(sign(), by_picture=by_picture, size=0.4), []
    for x in np.arange(0.6, 1.25, 0.04):
        true = facing((x, 0, 1.1), (10, -25), 45)
        if (located := studio.locate(true)).estimate:
            errors.append(stated(located))
            assert metres_off(located, true) < 3 * errors[-1]
    assert located.estimate is None and "cut by the image's edge" in located.withheld
    assert errors[-1] > 3 * errors[0]


@pytest.mark.parametrize("by_picture", [False, True])
def test_a_target_that_turns_edge_on_gets_vaguer_and_then_no_pose(by_picture):
    studio, errors = Studio(sign(), by_picture=by_picture, size=0.4), {}
    for tilt in range(40, 90, 4):
        true = facing((0, 0, 1.0), (0, tilt))
        if (located := studio.locate(true)).estimate:
            errors[tilt] = stated(located)
            assert metres_off(located, true) < 3 * errors[tilt]
    assert 60 <= max(errors) <= 76 and errors[max(errors)] > errors[40]
    assert "edge-on" in located.withheld


@pytest.mark.parametrize("by_picture", [False, True])
@pytest.mark.parametrize(
    "box",
    [Box(20, 130, 70, 70), Box(900, 900, 50, 50), Box(5, 5, 0, 0), Box(*[math.nan] * 4)],
    ids=["wall", "outside", "empty", "nan"],
)
def test_a_wrong_box_gives_no_pose_and_a_right_one_beside_it_does(by_picture, box):
    studio = Studio(sign(), by_picture=by_picture, size=0.4)
    image, boxes = studio.shoot(ASIDE)
    wrong = Detection(box, score=2.0)
    assert studio.process(image, replace(boxes, detections=(wrong,))).estimate is None
    assert studio.locator.diagnostics()[0].level
    both = replace(boxes, detections=(wrong, *boxes.detections))
    assert metres_off(studio.process(image, both), ASIDE) < 0.01


def test_a_box_that_cuts_the_target_is_ignored_while_tracked_and_gives_nothing_afresh():
    studio, true = Studio(sign(), size=0.4), facing((0, 0, 1.0), (5, 10), 3)
    studio.locate(true)
    image, boxes = studio.shoot(true)
    box = boxes.detections[0].box
    narrow = replace(boxes, detections=(Detection(box._replace(w=0.62 * box.w)),))
    assert metres_off(studio.process(image, narrow), true) < 0.005
    studio.locator.reset()
    assert studio.process(image, narrow).estimate is None


def test_another_shape_or_label_gives_no_pose():
    image, boxes = Studio(pad(), size=0.4, shape="circle").shoot(ASIDE)
    assert "no outline" in Studio(sign(), size=0.4).process(image, boxes).withheld
    located = Studio(pad(), size=0.4, shape="circle", label="pad").process(image, boxes)
    assert located.withheld == "the boxes are of 'it', but label is 'pad'"


def test_a_jump_is_withheld_until_the_track_has_lapsed():
    studio, there = Studio(sign(), size=0.4), facing((-0.4, 0.2, 2.0))
    for _ in range(3):
        studio.locate(ASIDE)
    results = [studio.locate(there) for _ in range(9)]
    assert "too far from its track" in results[0].withheld
    assert metres_off(results[-1], there) < 0.03


def test_what_cannot_work_is_refused_by_name():
    with pytest.raises(ParameterError, match="size must be"):
        TargetLocator(LocatorParameters())
    with pytest.raises(ParameterError, match="diameter"):
        TargetLocator(LocatorParameters(shape="circle", size=(0.4, 0.3)))
    with pytest.raises(ParameterError, match="too plain"):
        Studio(PLAIN, by_picture=True, size=0.4)
    studio = Studio(sign(), size=0.4)
    image, boxes = studio.shoot(ASIDE)
    with pytest.raises(DataError, match="calibration is for 320x240"):
        studio.process(replace(image, pixels=image.pixels[:100]), boxes)


def test_the_range_in_real_photos():
    photos = BoardPhotos(real("planar/chessboard"))
    locator = TargetLocator(LocatorParameters(size=(0.25, 0.175)))
    locator.use_picture(read_picture("chessboard:10x7"))
    errors, held = [], []
    for image, pose in photos:
        box = Detection(photos.shape.box(pose, Lens(photos.info, rectified=False)))
        locator.reset()
        readings = {"image": image, "camera_info": photos.info}
        located = locator.process(SyncedInputs(Boxes(image.stamp, "", (box,)), readings))
        off = located.seen[:3, 3] - pose[:3, 3]
        errors.append(np.linalg.norm(off) / np.linalg.norm(pose[:3, 3]))
        held.append(within_bound(off, located.estimate.covariance[:3, :3]))
    print(f"Within the 95% bound: {sum(held)} of {len(held)}")
    assert sum(held) >= 12
    assert len(errors) == 13 and max(errors) < 0.005
