import math
from dataclasses import replace

import numpy as np
import pytest
from support.fusion import INFO, Yard, at, block, car, driving, nearest, person, within

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Boxes, Detection


def speed(one):
    return math.hypot(*one.velocity)


@pytest.mark.parametrize(
    "mount", [(0, 0, 0), (0, 0.2, 2.0), (math.pi, 0, 0)], ids=["level", "tilted", "upside down"]
)
def test_a_box_has_its_place_size_and_yaw(mount):
    yard = Yard(lambda time: [car(7, 3, -0.5)], lidar_mount=Pose.from_rpy((0, 0, 1.2), mount))
    (one,) = yard.run(0.3)[-1].objects
    assert one.centre == pytest.approx((7, 3, 0.75), abs=0.12)
    assert one.size == pytest.approx((4.2, 1.7, 1.5), abs=0.22)
    assert one.yaw == pytest.approx(-0.5, abs=0.04)


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
def test_parked_things_stand_still_and_walkers_do_not(planar):
    def things(time):
        return [car(7, -3), car(12.5, -3), person(9, 4 - 0.8 * time), block(3 + 4 * time, 6)]

    results = Yard(things, driving(3, 0.1), planar=planar).run(3)
    parked = [one for fused in results for one in fused.objects if one.centre[1] < -1]
    assert len(parked) > 45
    assert max(map(speed, parked)) < 0.3
    for index, velocity in ((2, (0, -0.8)), (3, (4, 0))):
        found = [nearest(results[k], *things(k / 10)[index].centre[:2]) for k in range(10, 30)]
        assert len({one.id for one in found}) == 1
        assert np.median([math.dist(one.velocity, velocity) for one in found]) < 0.15


@pytest.mark.parametrize("true", [0.15, 0.4, 14, 25])
def test_slow_and_fast_things_get_their_speed(true):
    def things(time):
        return [car(true * (0.9 - time), 5) if true > 1 else person(4, -true * time)]

    results = Yard(things).run(2)[10:]
    assert len({one.id for fused in results for one in fused.objects}) == 1
    assert np.median([speed(fused.objects[0]) for fused in results]) == pytest.approx(true, rel=0.3)


def test_two_people_keep_their_ids_as_they_brush_past():
    def things(time):
        return [person(5, time - 2), person(5.5, 2 - time)]

    results = Yard(things).run(4)
    before, after = results[5], results[35]
    assert nearest(before, 5, -1.5).id == nearest(after, 5, 1.5).id
    assert nearest(before, 5.5, 1.5).id == nearest(after, 5.5, -1.5).id


def test_someone_who_walks_up_to_a_wall_stays_an_object():
    def things(time):
        return [block(7.1, 0, (0.2, 30, 3)), person(min(4.5 + time, 6.7), 1)]

    results = Yard(things).run(4)
    (one,) = within(results[-1], 6.7, 1, 0.4)
    assert one.id == nearest(results[5], 5, 1).id
    assert speed(one) < 0.2


def test_legs_in_a_scan_are_one_walker():
    def things(time):
        swing = 0.2 * math.sin(6 * time)
        return [block(3 + side * 0.1, time - 1 + side * swing, (0.13, 0.13, 2)) for side in (-1, 1)]

    results = Yard(things, planar=True).run(3)[5:]
    assert len({one.id for fused in results for one in fused.objects}) == 1
    assert np.median([fused.objects[0].velocity[1] for fused in results]) == pytest.approx(
        1, abs=0.25
    )


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
def test_camera_boxes_label_and_split_people_who_stand_together(planar):
    def things(time):
        return [person(5, -0.26), person(5, 0.26), block(9, 0, (0.2, 5, 2.4))]

    assert len(within(Yard(things, planar=planar).run(0.3)[-1], 5, 0, 1)) == 1
    fused = Yard(things, planar=planar).run(0.3, {0: "person", 1: "guard"})[-1]
    assert [nearest(fused, 5, y).label for y in (-0.26, 0.26)] == ["person", "guard"]
    assert len(within(fused, 5, 0, 1)) == 2
    assert [one.label for one in within(fused, 9, 0, 2)] in ([""], ["", ""])


def test_a_camera_box_joins_the_halves_of_a_car_behind_a_post():
    def things(time):
        return [car(12, 0, math.pi / 2), block(5, 0, (0.3, 0.5, 3))]

    assert len(within(Yard(things).run(0.3)[-1], 12, 0, 3)) == 2
    fused = Yard(things).run(0.3, {0: "car"})[-1]
    (one,) = within(fused, 12, 0, 3)
    assert (one.label, one.score, nearest(fused, 5, 0).label) == ("car", 0.9, "")
    assert one.centre[:2] == pytest.approx((12, 0), abs=0.15)


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
def test_a_track_lives_on_while_only_one_sensor_sees_it(planar):
    def things(time):
        return [person(6, -1 + 0.6 * min(time, 4.5 - time))]

    yard = Yard(things, planar=planar)
    (first,) = yard.run(1, {0: "person"})[-1].objects
    assert (first.centre[2], first.size[2]) == pytest.approx((0.85, 1.7), abs=0.2)
    bare = Yard(lambda time: [], planar=planar).sweep(0)
    for time in np.arange(10, 40) / 10:
        (one,) = yard.step(time, bare, detections=yard.boxes(time, {0: "person"})).objects
        assert one.id == first.id
        assert one.centre[0] == pytest.approx(6, abs=0.35)
        assert one.centre[1] == pytest.approx(things(time)[0].centre[1], abs=0.25)
    (last,) = yard.run(2, start=4)[-1].objects
    assert (last.id, last.label) == (first.id, "person")
    assert not [yard.step(time, bare) for time in np.arange(60, 66) / 10][-1].objects


def test_one_wrong_detection_does_not_stick():
    yard = Yard(lambda time: [block(5, 0)])
    assert yard.run(0.1, {0: "dog"})[-1].objects[0].label == "dog"
    assert yard.run(0.3, {}, start=0.1)[-1].objects[0].label == ""


def test_senseless_boxes_are_passed_over():
    yard = Yard(lambda time: [block(5, 0)])
    boxes = [Box(math.nan, 0, 9, 9), Box(300, 200, 0, 0), Box(900, 0, 50, 50), Box(300, 0, 40, 9)]
    for time in (0, 0.1):
        found = Boxes(at(time), INFO.frame, tuple(Detection(box, label="car") for box in boxes))
        fused = yard.step(time, detections=found)
    assert [one.label for one in fused.objects] == [""]


def test_ids_outlast_a_gap_in_odometry():
    yard = Yard(lambda time: [block(6, 2)], driving(1, 0.3))
    (before,) = yard.run(1)[-1].objects
    yard.odometry = False
    during = yard.run(1, start=1)[-1]
    assert during.frame == "base"
    assert "odom -> base ends" in yard.warnings()
    true = yard.path(1.9).inverse().apply(np.array([6, 2, 0.5]))
    assert during.objects[0].centre == pytest.approx(true, abs=0.25)
    yard.odometry = True
    after = yard.run(0.5, start=2)[-1]
    assert (after.frame, [one.id for one in after.objects]) == ("odom", [before.id])
    assert speed(after.objects[0]) < 0.3


def test_a_rewind_starts_again():
    yard = Yard(lambda time: [person(4, time)])
    first = yard.run(1)
    for tenth in range(10):
        yard.send(tenth / 10)
    again = [step.result for step in yard.pipeline.steps()]
    assert [fused.objects for fused in again] == [fused.objects for fused in first]


def test_the_same_sweep_twice_does_no_harm():
    yard = Yard(lambda time: [person(4, time)])
    yard.run(1)
    (one,) = yard.step(0.9, replace(yard.sweep(0.9))).objects
    assert one.velocity == pytest.approx((0, 1), abs=0.25)


def test_a_cloud_in_a_frame_on_the_ground():
    yard = Yard(lambda time: [block(5, 1)], lidar_mount=Pose())
    sweep = Yard(yard.things).sweep(0)
    sweep.points["z"] += 1
    (one,) = [yard.step(time, sweep) for time in (0, 0.1)][-1].objects
    assert one.centre == pytest.approx((5, 1, 0.6), abs=0.15)


def test_someone_behind_a_table_or_in_a_corner_is_no_part_of_it():
    table = block(3, 0, (1, 1.7, 0.05))._replace(centre=(3, 0, 0.73))
    corner = [block(-5, 4, (4, 0.1, 2.4)), block(-7, 3, (0.1, 2, 2.4))]
    things = [table, block(6.6, 0, (0.4, 1.6, 0.9)), person(5.8, 0), *corner, person(-5.5, 3)]
    fused = Yard(lambda time: things).run(0.5)[-1]
    for x, y in ((5.8, 0), (-5.5, 3)):
        one = nearest(fused, x, y)
        assert (*one.centre[:2], one.size[0]) == pytest.approx((x, y, 0.45), abs=0.2)


def test_only_what_enters_free_space_moves_before_a_moving_lidar():
    """Each stretch of the wall that shows between the posts seems to keep pace with the robot."""

    def things(time):
        posts = [block(x, 4, (0.9, 0.3, 2.0)) for x in np.arange(-12, 30, 1.5)]
        return [block(10, 9, (60, 0.3, 1.8)), *posts, car(8 + 5 * time, -4)]

    last = Yard(things, driving(3.0)).run(2.0)[-8:]
    movers = [one for fused in last for one in fused.objects if np.hypot(*one.velocity) > 0.25]
    assert len(movers) == len(last)
    assert movers[-1].velocity == pytest.approx((5, 0), abs=0.4)
