import math
from dataclasses import replace

import numpy as np
import pytest
from support.fusion import Yard, at, block, driving, nearest, person, within

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Point
from tracking_nodes.sources.simulator import lidar
from tracking_nodes.sources.simulator.shapes import BOX, Shape

MIRROR = Shape(BOX, (1.5, -1.0, -0.6), (0.2, 0.3, 0.2), 0)
MAST = Shape(BOX, (-0.7, 0.2, 0.0), (0.1, 0.1, 1.0), 0)
ROOF = Pose((0, 0, 1.7))


def carrying(yard, parts, seconds, start=0.0):
    """The parts are in the LiDAR's frame, and so ride along within each sweep too."""
    own = lidar.sweep(parts, lambda stamp: Pose(), at(0), np.random.default_rng(0)).points
    for time in start + np.arange(round(10 * seconds)) / 10:
        sweep = yard.sweep(time)
        fused = yard.step(time, replace(sweep, points=np.concatenate([sweep.points, own])))
    return fused


def speeding_up(time):
    return Pose((2.0 * time * abs(time), 0, 0))


@pytest.mark.parametrize("path", [speeding_up, driving(turn=1.5)], ids=["faster", "on the spot"])
def test_the_robots_own_body_is_no_object(path):
    yard = Yard(lambda time: [block(9, 4)], path, ROOF)
    (post,) = carrying(yard, [MIRROR, MAST], 2.0).objects
    assert math.dist(post.centre[:2], (9, 4)) < 0.3
    assert "2 more ride with the robot" in yard.fusion.diagnostics()[0].text


def test_the_body_stays_known_at_rest_and_a_new_thing_there_is_shown():
    yard = Yard(
        lambda time: [block(2, 0.7, (0.2, 0.2, 1.9))] * int(time > 1.2),
        lambda time: Pose((2 * min(time, 1), 0, 0)),
        ROOF,
    )
    (post,) = carrying(yard, [MAST], 1.8).objects
    assert math.dist(post.centre[:2], (2, 0.7)) < 0.2


def test_a_scanner_leaves_out_the_posts_of_its_frame():
    yard = Yard(
        lambda time: [block(time - 0.6, 0.3, (0.06, 0.06, 1.5)), block(3, 1)],
        driving(1.0),
        planar=True,
    )
    results = yard.run(2.0)
    assert [len(results[k].objects) for k in (2, -1)] == [2, 1]


@pytest.mark.parametrize(
    "thing", [person, lambda x, y: block(x, y, (0.6, 0.6, 0.8))], ids=["person", "cart"]
)
def test_what_keeps_pace_with_the_robot_stays_an_object(thing):
    yard = Yard(lambda time: [thing(2 + 1.5 * time, 0)], driving(1.5))
    assert nearest(yard.run(1.6)[-1], 4.25, 0).velocity == pytest.approx((1.5, 0), abs=0.2)


def test_the_target_is_never_taken_for_the_body():
    yard = Yard(lambda time: [block(0.8 + time, 0, (0.2, 0.2, 1.2))], driving(1.0), planar=True)
    yard.run(0.2)
    yard.step(0.2, click=Point(at(0.2), "odom", (1.0, 0.0, 0.0)))
    assert yard.run(2.0, start=0.3)[-1].target


def test_an_obstacle_stays_while_the_wheels_slip_against_it():
    """Odometry goes on for a metre, so the post seems to ride along."""
    yard = Yard(
        lambda time: [block(max(2.6, time + 0.6), 0, (0.1, 0.1, 1.2))], driving(1.0), planar=True
    )
    assert within(yard.run(3.2)[-1], 3.7, 0, 0.3)
