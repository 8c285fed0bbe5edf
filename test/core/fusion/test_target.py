from dataclasses import replace

import numpy as np
import pytest
from support.fusion import INFO, Yard, at, block, driving, nearest, person

from tracking_nodes.benchmarks.coverage import within_bound
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Boxes, Image, Point


def pair(time):
    return [person(5, 0.5 * time - 1.5), person(7, 1.5), block(10, 0, (0.2, 30, 3))]


def blank(time):
    return Image(at(time), INFO.frame, np.zeros((480, 640), np.uint8))


def follow(yard, index, times, name="1"):
    return [yard.step(t, target=yard.boxes(t, {index: ""}, name)) for t in np.array(times) / 10]


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
def test_the_trackers_box_gives_a_position_and_a_velocity(planar):
    yard = Yard(pair, driving(0.5), planar=planar)
    target = follow(yard, 0, range(20))[-1].target
    assert (target.frame, target.stamp) == ("odom", at(1.9))
    assert target.pose.translation[:2] == pytest.approx((5, -0.55), abs=0.2)
    assert target.twist[:3] == pytest.approx((0, 0.5, 0), abs=0.15)
    for covariance in (target.pose_covariance, target.twist_covariance):
        assert np.linalg.eigvalsh(covariance).min() > 0
    assert within_bound(target.twist[:2] - (0, 0.5), target.twist_covariance[:2, :2])
    assert not within_bound(target.twist[:2] - (0, 1.5), target.twist_covariance[:2, :2])
    moved = follow(yard, 1, [20], name="2")[-1].target
    assert moved.pose.translation[:2] == pytest.approx((7, 1.5), abs=0.2)


def test_a_second_target_does_not_stand_in_for_the_first_while_that_is_lost():
    yard = Yard(pair)
    for time in np.arange(8) / 10:
        first, second = (yard.boxes(time, {index: ""}, str(index + 1)) for index in (0, 1))
        yard.step(time, target=replace(first, detections=first.detections + second.detections))
    target = follow(yard, 1, range(8, 14), name="2")[-1].target
    assert target.pose.translation[:2] == pytest.approx((5, -0.85), abs=0.2)


def test_a_target_that_touches_a_wall_is_cut_out_of_it():
    yard = Yard(lambda time: [person(5.75, 0), block(6.1, 0, (0.2, 30, 3))])
    target = follow(yard, 0, range(4))[-1].target
    assert target.pose.translation[:2] == pytest.approx((5.75, 0), abs=0.2)


def test_a_box_on_nothing_gives_no_position():
    yard = Yard(lambda time: [person(5, 3)])
    empty = Yard(lambda time: [person(5, -1)])
    assert not any(yard.step(t, target=empty.boxes(t, {0: ""})).target for t in (0, 0.1, 0.2))


def test_a_click_picks_the_object_and_starts_the_tracker_on_it():
    yard = Yard(pair)
    follow(yard, 0, range(5))
    yard.fusion.tree.add(Edge("map", "odom", Pose((100, 0, 0)), at(0), static=False))
    click = Point(1_800_000_000 * 10**9, "map", (106.8, 1.5, 0))
    fused = yard.step(0.5, image=blank(0.5), click=click)
    (start,) = fused.start.detections
    assert fused.start.stamp == at(0.5)
    assert start.box.centre == pytest.approx(
        yard.boxes(0.5, {1: ""}).detections[0].box.centre, abs=5
    )
    assert start.box[2:] == pytest.approx(np.multiply((0.45, 1.7), 420 / 6.8), abs=8)
    assert fused.target_id == nearest(fused, 7, 1.5).id
    # The tracker reports its old target until it hears of the click, and may then lose the new one.
    later = follow(yard, 0, range(6, 12)) + follow(yard, 1, range(12, 15), start.id)
    later.append(yard.step(1.5, target=Boxes(at(1.5), INFO.frame, ())))
    assert {one.target_id for one in later} == {fused.target_id}
    assert not any(one.start for one in later)


def test_the_tracker_starts_when_a_clicked_object_comes_into_view():
    yard = Yard(lambda time: [person(1, 4)], driving(0, 0.8))
    yard.run(0.3)
    picked = yard.step(0.3, image=blank(0.3), click=Point(0, "odom", (1, 4, 1)))
    assert picked.target
    assert not picked.start
    starts = [yard.step(time, image=blank(time)).start for time in np.arange(4, 14) / 10]
    assert sum(map(bool, starts)) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [({}, "no object is at the clicked point 2.00, -3.00"), ({"frame": "mop"}, "'mop' is not in")],
)
def test_a_click_that_picks_nothing_says_why(change, cause):
    yard = Yard(pair)
    yard.run(0.3)
    fused = yard.step(0.3, click=replace(Point(0, "odom", (2, -3, 0)), **change))
    assert not fused.target
    assert cause in yard.warnings()
