import numpy as np
import pytest

from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.sources.simulator import robot
from tracking_nodes.sources.simulator.room import LAP
from tracking_nodes.sources.simulator.simulation import Simulation


@pytest.fixture(scope="module")
def simulation():
    return Simulation()


@pytest.fixture(scope="module")
def tree(simulation):
    tree = TransformTree()
    for edge in at(simulation, "/tf_static", 0).edges:
        tree.add(edge)
    return tree


def at(simulation, topic, seconds):
    entry = next(simulation.read([topic], simulation.start + int(seconds * SECOND)))
    return entry.decode(entry.topic.kind)


@pytest.mark.parametrize("seconds", [0, 7, 15])
def test_depth_calibration_and_mounts_agree_on_the_floor(simulation, tree, seconds):
    depth, info = at(simulation, "/depth", seconds), at(simulation, "/camera_info", seconds)
    rows, columns = np.mgrid[440:480, 350:450]
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(info.k).T
    points = rays * depth.metres[rows, columns, None]
    heights = tree.lookup(robot.BASE, depth.frame, 0).apply(points)[..., 2]
    assert abs(heights.mean()) < 0.001
    assert 0.0003 < heights.std() < 0.005


@pytest.mark.parametrize("seconds", [0, 7, 15])
def test_the_scan_meets_the_walls(simulation, seconds):
    scan = at(simulation, "/scan", seconds)
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    beams = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    valid = np.isfinite(scan.ranges)
    points = simulation.true_pose(scan.frame, scan.stamp).apply(
        beams[valid] * scan.ranges[valid, None]
    )
    outside = (np.abs(points[:, :2]) - (5.0, 4.5)).max(axis=1)
    assert outside.max() < 0.05
    assert (outside > -0.04).mean() > 0.4
    assert 0.004 < outside[outside > -0.04].std() < 0.015


@pytest.mark.parametrize("seconds", [0, 7, 15])
def test_the_true_box_is_where_the_cart_is_drawn(simulation, seconds):
    image = at(simulation, "/image", seconds)
    x, y, w, h = simulation.true_box(image.stamp)
    left, top = int(x) - 15, int(y) - 15
    blue, _, red = image.pixels[top : int(y + h) + 15, left : int(x + w) + 15].T.astype(int)
    columns, rows = np.nonzero((red > 130) & (red > 5 * blue))
    seen = (left + columns.min(), top + rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    assert seen == pytest.approx((x, y, w, h), abs=4)


def test_the_robot_closes_its_loop_but_its_odometry_drifts(simulation):
    poses = simulation.truth(robot.BASE).poses
    assert poses[-1] == pytest.approx(poses[0])
    (edge,) = at(simulation, "/tf", LAP).edges
    assert 0.03 < np.linalg.norm(edge.parent_from_child.translation) < 0.5


def test_a_reading_does_not_depend_on_what_was_read_before(simulation):
    at(simulation, "/depth", 3)
    assert np.array_equal(at(simulation, "/image", 1).pixels, at(Simulation(), "/image", 1).pixels)
