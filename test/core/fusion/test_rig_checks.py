"""A wrong rig is named, its results are withheld, and a sound one in a hard place is left alone."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.fusion import Yard, at, block, car, driving, person, within

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.core.verdicts import Aspect, State

THINGS = [car(7, 3), car(-5, -4, 0.5), car(3, -6, 1), block(9, -3, (2, 2, 3)), person(-3, 4)]
HEIGHT = 1.0


def yard_with(xyz=(0, 0, HEIGHT), degrees=(0, 0, 0), **given):
    """The LiDAR stands upright at `HEIGHT`, whatever TF says."""
    yard = Yard(lambda time: THINGS, **given)
    yard.fusion.tree.add(Edge("base", yard.frame, Pose.from_rpy(xyz, np.radians(degrees))))
    return yard


def faults(yard):
    return [one for one in yard.fusion.verdicts() if one.state is State.WRONG]


def cloud(points):
    rows = np.zeros(len(points), [(name, "f4") for name in "xyz"])
    rows["x"], rows["y"], rows["z"] = points.T
    return Cloud(0, "lidar", rows)


def scaled(sweep, factor):
    return cloud(factor * np.column_stack([sweep.points[name] for name in "xyz"]))


def seen(*planes, up=(-25, 15), across=180, convex=True):
    """A sweep of planes, each a normal towards the LiDAR and a distance."""
    a, e = np.meshgrid(
        np.radians(np.linspace(-across, across, 400)), np.radians(np.linspace(*up, 32))
    )
    rays = np.stack([np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)], -1).reshape(-1, 3)
    reaches = np.array([-distance / (rays @ normal - 1e-12) for normal, distance in planes])
    reaches[reaches < 0] = np.inf
    reach = reaches.min(0) if convex else reaches.max(0)
    reach += np.random.default_rng(0).normal(0, 0.01, len(reach))
    return cloud(rays[reach < 40] * reach[reach < 40, None])


def ramp(degrees, ahead):
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return (-sine, 0, cosine), HEIGHT * cosine + ahead * sine


FLOOR = (0, 0, 1), HEIGHT
WALLS = [((1, 0, 0), 5), ((-1, 0, 0), 6), ((0, 1, 0), 4), ((0, -1, 0), HEIGHT)]


@pytest.mark.parametrize("degrees", [(5, 0), (0, -5), (-20, 10), (90, 0), (0, 70), (180, 0)])
def test_a_tilt_is_found_at_rest_in_three_sweeps_with_its_cure(degrees):
    yard = yard_with(degrees=(*degrees, 0), odometry=False)
    results = yard.run(0.4)
    (fault,) = faults(yard)
    assert (fault.sensor, fault.aspect, fault.withholds) == ("points", Aspect.MOUNT, True)
    assert fault.mount.parent_from_child.rotation_matrix[2, 2] > math.cos(math.radians(0.5))
    assert not any(one.published() for one in results)
    assert yard.fusion.flush() is None


def test_objects_resume_once_the_mount_is_corrected():
    yard = yard_with(degrees=(12, 0, 0))
    assert yard.run(0.4)[-1].withheld.startswith("by the ground, the LiDAR is turned 12.0° in roll")
    yard.fusion.tree.add(faults(yard)[0].mount)
    (last,) = yard.run(0.5, start=0.4)[-1].published()
    assert all(within(last, *one.centre[:2], 1) for one in THINGS)
    assert [one.aspect for one in yard.fusion.verdicts() if one.state is State.PASSED] == [
        Aspect.MOUNT
    ]


@pytest.mark.parametrize("degrees", [(180, 0, 0), (90, 0, 0), (0, 25, 0)])
def test_a_lidar_that_tf_knows_to_be_turned_is_sound(degrees):
    mount = Pose.from_rpy((0, 0, HEIGHT), np.radians(degrees))
    yard = Yard(lambda time: THINGS, lidar_mount=mount)
    yard.run(0.4)
    assert not faults(yard)


@pytest.mark.parametrize(
    "sweep",
    [
        seen(FLOOR, ramp(10, 1)),
        seen(FLOOR, ramp(8, 2), across=35),
        seen(FLOOR, ramp(-8, 1), across=35, convex=False),
        seen(ramp(5, 0), ramp(-5, 0)),
        seen(ramp(2.5, 0)),
        seen(((0, 0, -1), HEIGHT), *WALLS, up=(-5, 52)),
        seen(((0, 0, -1), 2.5), up=(-5, 52)),
        seen(*WALLS, up=(-5, 5)),
        seen(((-1, 0, 0), HEIGHT), across=35),
        seen(((0.14, 0, 0.99), 8), up=(-60, 0)),
    ],
    ids=[
        "ramp",
        "ramp alone",
        "crest",
        "astride",
        "braking",
        "room",
        "ceiling",
        "walls",
        "wall",
        "hovering",
    ],
)
def test_what_is_not_level_ground_raises_no_alarm(sweep):
    yard = yard_with(odometry=False, values={"max_range": 3.0})
    for k in range(5):
        assert not yard.step(k / 2, sweep).withheld


def test_a_root_frame_above_the_ground_and_a_missing_mount_are_no_faults():
    yard = yard_with(xyz=(0, 0, 0.3))
    yard.run(0.4)
    assert not faults(yard)
    alone = Yard(lambda time: THINGS, odometry=False)
    for k in range(4):
        assert not alone.step(k / 10, replace(seen(ramp(20, 0)), frame="unmounted")).withheld


def test_a_body_that_leans_by_odometry_is_sound():
    yard = Yard(lambda time: THINGS, lambda time: Pose.from_rpy((0, 0, 0), (0.2, 0, 0)))
    assert not yard.run(0.4)[-1].withheld


def test_the_height_shows_a_unit_at_rest():
    yard = yard_with()
    for k in range(3):
        yard.step(k / 10, scaled(yard.sweep(k / 10), 10))
    (fault,) = faults(yard)
    assert (fault.parameter, fault.withholds) == (("points.scale", 0.1), True)


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
def test_motion_shows_a_yaw(planar):
    yard = yard_with(degrees=(0, 0, 30), path=driving(0.8), planar=planar)
    last = [yard.step(k / 5) for k in range(22)][-1]
    (fault,) = faults(yard)
    assert fault.mount.parent_from_child.distance(yard.lidar_mount)[1] < math.radians(1)
    assert not last.published()
    yard.fusion.tree.add(fault.mount)
    assert [yard.step(k / 5) for k in range(22, 34)][-1].objects


def test_motion_shows_feet():
    yard = yard_with(path=driving(0.8))
    for k in range(22):
        yard.step(k / 5, scaled(yard.sweep(k / 5), 1 / 0.3048))
    (fault,) = faults(yard)
    assert fault.parameter == ("points.scale", 0.3048)


def test_a_frozen_lidar_is_withheld_until_it_goes_on():
    yard = yard_with(path=driving(1))
    results = [yard.step(k / 10, yard.sweep(0)) for k in range(6)]
    assert "frozen" in results[-1].withheld
    assert yard.run(0.2, start=0.6)[-1].objects


def test_frozen_odometry_withholds():
    yard = yard_with(path=driving(0.8), odometry=False, planar=True)
    for k in range(80):
        pose = yard.path(min(k / 10, 3))
        yard.fusion.tree.add(Edge("odom", "base", pose, at(k / 10), static=False))
        last = yard.step(k / 10)
    assert last.withheld == "odometry stands still as the scanner moves"


@pytest.mark.parametrize("planar", [False, True], ids=["3D", "2D"])
def test_a_blank_corridor_hides_the_motion_and_raises_no_alarm(planar):
    walls = [block(0, y, (300, 0.2, 2.5)) for y in (-1, 1.3)]
    yard = Yard(lambda time: walls, driving(1), planar=planar)
    yard.fusion.thorough = True
    yard.fusion.reset()
    for k in range(40):
        yard.step(k / 3)
        assert not faults(yard)
