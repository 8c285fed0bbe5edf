import dataclasses
import math

import pytest
from support.detector import CAMERA, INFO, box_at, frame_with, shipped

from tracking_nodes.benchmarks.detection.metrics import overlap
from tracking_nodes.core.detection.detector import Detector
from tracking_nodes.core.detection.heads import ALL, Found
from tracking_nodes.core.detection.model import DetectorImage
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Detection, Image, PoseEstimate

FAR, NEAR = frame_with(sign=box_at(3.0)), frame_with(sign=box_at(1.2))
PERIOD = SECOND // 10


class Run:
    def __init__(self, info=INFO, **values):
        self.pipeline, self.stamp = Pipeline(Detector, values), 100 * SECOND
        self.detector = self.pipeline.capability
        self.detector.model = shipped()
        if info:
            self.pipeline.add("camera_info", info)

    def show(self, pixels, depth=None, frame=CAMERA):
        """`depth` is fed back afterwards."""
        self.stamp += PERIOD
        self.pipeline.add("image", Image(self.stamp, CAMERA, pixels))
        (step,) = self.pipeline.steps()
        if depth is not None:
            pose = PoseEstimate(self.stamp, frame, Pose((0, 0, depth)), None)
            self.pipeline.add("target_pose", pose)
        self.found = step.result.boxes.detections
        return step.result.heads

    def warnings(self):
        return " ".join(one.text for one in self.detector.diagnostics() if one.level)


@pytest.mark.parametrize("label", ["sign", "pad"])
@pytest.mark.parametrize(("depth", "head"), [(4.0, 0), (2.8, 0), (1.2, 1), (0.45, 2)])
def test_the_depth_selects_one_head_which_finds_the_target(label, depth, head):
    run, box = Run(), box_at(depth)
    pixels = frame_with(**{label: box})
    assert [run.show(pixels, depth) for _ in range(2)] == [ALL, {head}]
    (found,) = run.found
    assert overlap(found, Detection(box, 1, label)) > 0.7


def test_a_pose_in_odom_is_taken_through_tf():
    run = Run()
    run.detector.tree.add(Edge("odom", CAMERA, Pose((0, 0, -2.5))))
    assert [run.show(FAR, 1.0, "odom") for _ in range(2)] == [ALL, {0}]


def test_a_wrong_depth_loses_no_frame_and_a_lost_target_gets_all_heads():
    run = Run()
    run.show(FAR, 3.0)
    assert (run.show(NEAR, 3.0), len(run.found)) == (ALL, 1)
    assert (run.show(NEAR, 3.0), len(run.found)) == ({0, 1}, 1)
    assert (run.show(frame_with(), 3.0), run.found) == (ALL, ())
    assert run.show(FAR, 3.0) == ALL
    assert run.show(FAR, 3.0) == {0}
    run.pipeline.reset()
    assert run.show(FAR) == ALL


def test_a_target_that_was_just_seen_is_kept_at_a_lower_score(monkeypatch):
    box, elsewhere = box_at(2), box_at(2, 100)
    seen = [(box, 0.5), (box, 0.8), (box, 0.3), (elsewhere, 0.5), (box, 0.8), (box, 0.2)]
    script = (Found(place, score, 0, (0,)) for place, score in seen)
    monkeypatch.setattr(
        DetectorImage,
        "search",
        lambda *given: [one for one in [next(script)] if one.score >= given[-1]],
    )
    run, counts = Run(), []
    for _ in seen:
        run.show(FAR)
        counts.append(len(run.found))
    assert counts == [0, 1, 1, 0, 1, 0]


def test_speed_along_the_ray_opens_the_next_head():
    run = Run()
    for depth in (3.8, 2.5):
        run.show(frame_with(sign=box_at(depth)), depth)
    assert run.show(NEAR) == {0, 1}


def test_a_second_target_at_another_range_is_found_by_a_sweep_and_kept():
    run, both = Run(), frame_with(sign=box_at(3.0), pad=box_at(1.2, 120))
    run.show(FAR, 3.0)
    heads = [run.show(both, 3.0) for _ in range(32)]
    assert heads == [{0}] * 29 + [ALL] + [{0, 1}] * 2
    assert {one.label for one in run.found} == {"sign", "pad"}


def test_a_pose_is_used_only_up_to_its_age():
    run = Run(max_pose_age=0.25)
    run.show(FAR, 3.0)
    assert [run.show(FAR) for _ in range(3)] == [{0}, {0}, ALL]


@pytest.mark.parametrize(
    ("run", "pose", "cause"),
    [
        ({"info": None}, (3.0,), "not calibrated"),
        ({"info": dataclasses.replace(INFO, k=INFO.k * 0)}, (3.0,), "not calibrated"),
        ({}, (3.0, "odom"), "no transform from 'odom'"),
        ({}, (-1.0,), "behind the camera"),
        ({}, (math.nan,), "behind the camera"),
        ({"depth_assist": False}, (3.0,), ""),
    ],
)
def test_without_a_usable_depth_all_heads_run_and_it_says_why(run, pose, cause):
    run = Run(**run)
    assert {run.show(FAR, *pose) for _ in range(11)} == {ALL}
    assert len(run.found) == 1
    assert cause in run.warnings()
    assert bool(cause) == bool(run.warnings())
