"""`fusion` and `target_locator` keep one frame on their topics, whatever TF does."""

import numpy as np
import pytest
from support.flat_target import CAMERA, RIG
from support.fusion import Yard, at, block

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Boxes, Detection, Image
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.sources.data_sets.data_set import LINK_FROM_OPTICAL

STEPS = 80
POST = np.array([6.0, 1.0, 0.0])
ODOMETRY = {
    # For each step, the steps whose odometry arrives then; the frame; the steps that are given out.
    "on time": (lambda step: [step + 1], "odom", STEPS),
    "never": (lambda step: [], "base", STEPS),
    "begins soon": (lambda step: [step + 1] * (step >= 10), "odom", 69),
    "begins late": (lambda step: [step + 1] * (step >= 45), "base", STEPS),
    "held up": (
        lambda s: [] if 30 <= s < 45 else range(31, 47) if s == 45 else [s + 1],
        "odom",
        80,
    ),
    "stops a while": (lambda step: [step + 1] * (not 30 <= step < 55), "odom", 55),
}


def path(time):
    return Pose.from_rpy((0.3 * time, 0, 0), (0, 0, 0.02 * time))


def send_odometry(tree, steps):
    for step in steps:
        tree.add(Edge("odom", "base", path(step / 10), at(step / 10), static=False))


def check(outputs, frame, count, tolerance):
    """`outputs` holds (stamp, frame, the post's place)."""
    assert {one[1] for one in outputs} == {frame}
    assert count <= len(outputs) <= min(count + 11, STEPS)
    for stamp, _, place in outputs[5:]:
        true = POST if frame == "odom" else path((stamp - at(0)) / 1e9).inverse().apply(POST)
        assert place[:2] == pytest.approx(true[:2], abs=tolerance)


@pytest.mark.parametrize("case", ODOMETRY)
def test_objects(case):
    arrivals, frame, count = ODOMETRY[case]
    yard = Yard(lambda time: [block(*POST[:2], (0.3, 0.3, 2))], path, planar=True, odometry=False)
    shown = []
    for step in range(STEPS):
        send_odometry(yard.fusion.tree, [0] * (step == 0 and bool(arrivals(0))))
        send_odometry(yard.fusion.tree, arrivals(step))
        yard.send(step / 10)
        for fused in (one.result for one in yard.pipeline.steps(final=step == STEPS - 1)):
            shown += fused.published()
    places = [(one.stamp, one.frame, one.objects and one.objects[0].centre) for one in shown]
    check(places, frame, count, 0.25)
    if case == "begins late":
        assert shown[-1].objects[0].velocity == pytest.approx((0, 0), abs=0.1)


@pytest.mark.parametrize("case", ODOMETRY)
def test_the_targets_pose(case):
    arrivals, frame, count = ODOMETRY[case]
    pipeline, info = Pipeline(TargetLocator, {"shape": "standing"}), RIG.calibration(CAMERA, 0)
    mount = Pose.from_rpy((0, 0, 1.2), (0, 0.2, 0)) @ LINK_FROM_OPTICAL
    pipeline.capability.tree.add(Edge("base", CAMERA, mount))
    pipeline.add("camera_info", info)
    found = []
    for step in range(STEPS):
        send_odometry(pipeline.capability.tree, [0] * (step == 0 and bool(arrivals(0))))
        send_odometry(pipeline.capability.tree, arrivals(step))
        seen = (path(step / 10) @ mount).inverse().apply(POST[None])
        x, y = Lens(info, False).project(seen)[0] + 0.5
        pipeline.add("image", Image(at(step / 10), CAMERA, np.zeros((240, 320), np.uint8)))
        box = Detection(Box(x - 10, y - 40, 20, 40))
        pipeline.add("detections", Boxes(at(step / 10), CAMERA, (box,)))
        found += [
            one.result for one in pipeline.steps(final=step == STEPS - 1) if one.result.estimate
        ]
    assert {one.edge.parent for one in found} == {frame}
    estimates = [one.estimate for one in found]
    check([(e.stamp, e.frame, e.pose.translation) for e in estimates], frame, count - 1, 0.25)


def test_a_recording_that_ends_before_the_choice_loses_no_sweep():
    yard = Yard(lambda time: [block(4, 0)], planar=True, odometry=False)
    assert not [shown for fused in yard.run(1) for shown in fused.published()]
    assert [one.frame for one in yard.fusion.flush().published()] == ["base"] * 10
