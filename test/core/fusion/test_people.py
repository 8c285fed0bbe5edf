"""People from a LiDAR alone, and the identities of a camera's tracker."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.fusion import Yard, block, car, driving, nearest, person, within

from tracking_nodes.core.fusion.frustum_association import Frustum
from tracking_nodes.core.fusion.identities import CameraIdentities
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.shapes import CYLINDER, Shape


def post(x, y, width, bottom=0.0, top=0.9):
    return Shape(CYLINDER, (x, y, (bottom + top) / 2), (width, width, top - bottom), 0)


def legs(x, y, swing=0.25):
    """Of someone who walks along x."""
    ahead = swing * math.sin(math.tau * x / 1.1)
    return [post(x + side * ahead, y + side * 0.11, 0.13) for side in (-1, 1)]


def scanned(things, **options):
    return Yard(things, planar=True, lidar_mount=Pose((0, 0, 0.3)), **options)


def people(fused):
    return [one for one in fused.objects if one.label == "person"]


@pytest.mark.parametrize("odometry", [True, False])
def test_a_walker_ahead_of_a_moving_robot_is_one_person_among_posts(odometry):
    posts = [post(x, y, 0.12) for x in (2, 4, 6) for y in (-1.2, 1.2)]
    yard = scanned(lambda t: [*legs(1.5 + t, 0), *posts], path=driving(1.0), odometry=odometry)
    found = [people(fused) for fused in yard.run(4)[15:]]
    assert {len(some) for some in found} == {1}
    assert len({some[0].id for some in found}) == 1
    assert found[-1][0].centre[:2] == pytest.approx((5.4 if odometry else 1.5, 0), abs=0.12)
    assert found[-1][0].velocity == pytest.approx((1.0 if odometry else 0, 0), abs=0.3)


def test_standing_legs_are_a_person_but_a_chair_and_a_bin_are_not():
    chair = [post(1.5 + x, 1.5 + y, 0.03) for x in (0, 0.4) for y in (0, 0.4)]
    fused = scanned(lambda t: [*legs(1.5, 0, 0), *chair, post(1.5, -1.5, 0.4)]).run(1.5)[-1]
    (one,) = people(fused)
    assert one.centre[:2] == pytest.approx((1.5, 0), abs=0.1)


def test_a_torso_is_a_person_once_it_walks_and_stays_one():
    results = scanned(lambda t: [person(2, min(max(t - 1, 0), 2.5) - 1)]).run(9)
    assert not people(results[9])
    assert [one.id for one in people(results[-1])] == [results[9].objects[0].id]


def test_two_walkers_who_pass_closely_keep_their_ids():
    results = scanned(lambda t: [*legs(t - 2, 1.5), *legs(2 - t, 2.1)]).run(4)
    before, after = ({one.id: one.centre[1] > 1.8 for one in people(results[k])} for k in (12, -1))
    assert len(before) == 2 and before == after


def test_a_3d_lidar_labels_a_walker_but_no_pole_crate_or_car():
    def things(t):
        return [person(5, t - 1), post(4, -3, 0.3, top=3), block(4, 3), car(-8, t)]

    (one,) = people(Yard(things).run(2.2)[-1])
    assert one.centre[:2] == pytest.approx((5, 1.1), abs=0.25)


def test_a_3d_lidar_labels_someone_who_stands_by_head_and_shoulders():
    body = [
        post(3, -0.12, 0.3, top=1.42),
        post(3, 0.12, 0.3, top=1.42),
        post(3, 0, 0.18, 1.4, 1.72),
    ]
    yard = Yard(lambda t: [*body, person(3, 2)], lidar_mount=Pose((0, 0, 1.1)))
    (one,) = people(yard.run(1.2)[-1])
    assert one.centre[:2] == pytest.approx((3, 0), abs=0.2)


@pytest.mark.parametrize("ids", ["7", ""])
def test_a_camera_trackers_id_outlasts_keep_for(ids):
    yard = Yard(lambda t: [] if 0.45 < t < 1.45 else [person(5, t - 1)], values={"keep_for": 0.5})

    def step(time):
        boxes = yard.boxes(time, {0: "person"} if yard.things(time) else {}, ids)
        return yard.step(time, detections=boxes)

    results = [step(time) for time in np.arange(18) / 10]
    assert not results[12].objects
    assert (nearest(results[-1], 5, 0.7).id == nearest(results[3], 5, -0.7).id) == bool(ids)


def test_a_camera_trackers_ids_follow_two_who_change_places_unseen():
    def things(t):
        side = 0.5 if t < 0.75 else -0.5
        return [] if 0.75 < t < 1.35 else [person(5, side), person(5, -side)]

    yard, results = Yard(things), []
    for time in np.arange(17) / 10:
        boxes = yard.boxes(time, dict.fromkeys(range(len(things(time))), "person"))
        named = (replace(one, id=f"t{k}") for k, one in enumerate(boxes.detections))
        results.append(yard.step(time, detections=replace(boxes, detections=tuple(named))))
    assert [one.id for one in within(results[-1], 5, -0.5, 0.4)] == [nearest(results[6], 5, 0.5).id]


@pytest.mark.parametrize(
    ("ids", "trusted"), [(["ab"] * 6, True), (["aa"] * 6, False), (["ab", "ba"] * 3, False)]
)
def test_classes_and_row_numbers_are_not_taken_for_identities(ids, trusted):
    identities, boxes = CameraIdentities(), np.array([(0, 0, 9, 9), (20, 0, 29, 9.0)])
    for pair in ids:
        found = identities.checked(
            [Frustum(None, box, "", 1, name) for box, name in zip(boxes, pair, strict=True)]
        )
    assert [one.id for one in found] == (["a", "b"] if trusted else ["", ""])


def test_a_mirror_does_not_widen_a_labelled_car():
    mirror = block(7, 2.0, (0.15, 0.4, 0.15))._replace(centre=(7, 2.0, 1.0))
    one = nearest(Yard(lambda t: [car(8, 3), mirror]).run(1, {0: "car"})[-1], 8, 3)
    assert one.size[:2] == pytest.approx((4.2, 1.7), abs=0.15)
    assert one.centre[:2] == pytest.approx((8, 3), abs=0.15)
