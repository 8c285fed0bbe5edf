import threading
from dataclasses import replace

import numpy as np
import pytest
from support.laser import miss, room, run, warnings

from tracking_nodes.benchmarks.laser.trials import Driver, readings
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.readings import Scan, Transforms


@pytest.fixture(scope="module")
def drive():
    floor = room(beams=(180, 180))
    mount, *others = readings(floor)
    return floor, mount, others


def scans(sent):
    return [one for one in sent if isinstance(one, Scan)]


def edges(*given):
    return Transforms(0, "", given)


def test_without_odometry_it_maps_and_owns_both_edges(drive):
    floor, mount, others = drive
    slam, steps = run([mount, *scans(others)])
    assert len(steps) == len(scans(others))
    assert miss(floor, steps[-1]) < 0.02
    above, below = slam.edge(), steps[-1].odometry
    assert (str(above), str(below)) == ("map -> odom", "odom -> base_link")
    whole = above.parent_from_child @ below.parent_from_child
    assert whole.matrix == pytest.approx(steps[-1].pose.pose.matrix)
    assert any("laser only" in diagnostic.text for diagnostic in slam.diagnostics())


@pytest.mark.parametrize("switch", ["publish_tf", "publish_odom"])
def test_the_edges_can_be_switched_off(drive, switch):
    _, mount, others = drive
    slam, steps = run([mount, *scans(others)[:5]], **{switch: False})
    assert steps[-1].pose
    assert not steps[-1].odometry
    assert not slam.edge()


def test_a_missing_mount_is_named_by_both_frames(drive):
    driver = Driver({})
    assert not [step for reading in drive[2] for step in driver.feed(reading)]
    assert "no transform from 'laser' to 'odom'" in driver.pipeline.input_diagnostics()[0].text
    assert driver.slam.edge() is None


def test_scans_wait_for_late_tf(drive):
    _floor, mount, others = drive
    late = sorted(others, key=lambda one: one.stamp + isinstance(one, Transforms) * SECOND // 10)
    slam, steps = run([late[0], mount, *late[1:]])
    assert isinstance(late[0], Scan)
    assert len(steps) == len(scans(others))
    assert all(step.tracked.wheeled and not step.odometry for step in steps)
    timely = run([mount, *others])[1]
    np.testing.assert_equal([step.fix for step in steps], [step.fix for step in timely])

    wheels = slam.tree.lookup("odom", "base_link", steps[-1].tracked.stamp)
    whole = slam.edge().parent_from_child @ wheels
    assert whole.matrix == pytest.approx(steps[-1].pose.pose.matrix)
    assert slam.edge().stamp == slam.tree.newest("base_link") + SECOND // 5


def test_a_mount_that_comes_much_later_starts_the_map_again(drive):
    _floor, mount, others = drive
    sent = scans(others)
    _, steps = run(
        [sent[0]]
        + [replace(sent[0], stamp=sent[0].stamp + SECOND), mount]
        + [replace(one, stamp=one.stamp + 2 * SECOND) for one in sent]
    )
    assert str(steps[0].odometry) == "odom -> laser"
    assert steps[-1].fix.map_from_base[:2] == pytest.approx((1.5, 1.2), abs=0.02)


def test_wheels_that_jump_or_stop_do_not_tear_the_map(drive):
    floor, mount, others = drive
    sent = []
    for one in others:
        seconds = (one.stamp - floor.start) / SECOND
        if isinstance(one, Transforms) and seconds > 2:
            (edge,) = one.edges
            one = edges(replace(edge, parent_from_child=Pose((50, 0, 0)) @ edge.parent_from_child))
        if isinstance(one, Scan) or seconds < 4:
            sent.append(one)
    slam, steps = run([mount, *sent])
    assert miss(floor, steps[-1]) < 0.05
    assert "odom -> base_link ends" in warnings(slam)


def test_a_second_publisher_is_reported_and_left_alone(drive):
    _, mount, others = drive
    slam, steps = run([mount, *others[:20], edges(Edge("map", "odom", Pose()))])
    assert steps[-1].pose
    assert slam.edge() is None
    assert "map -> odom has another publisher" in warnings(slam)


def test_a_fixed_edge_from_odom_is_not_taken_for_wheels(drive):
    floor, mount, others = drive
    slam, steps = run([mount, edges(Edge("odom", "base_link", Pose())), *scans(others)])
    assert miss(floor, steps[-1]) < 0.02
    assert not steps[-1].odometry
    assert Planar.of(slam.edge().parent_from_child) == pytest.approx(steps[-1].fix.map_from_base)


def test_the_edge_keeps_coming_during_a_long_optimisation(monkeypatch):
    go = threading.Event()

    def slow(poses, constraints, fixed):
        go.wait()
        return np.add(poses, (1, 0, 0)), np.ones(len(constraints), bool)

    monkeypatch.setattr("tracking_nodes.core.laser_slam.graph_slam.optimised", slow)
    driver = Driver({})
    slam, pipeline = driver.slam, driver.pipeline
    slam.background = Background()
    slam.reset()
    steps = pipeline.steps
    monkeypatch.setattr(pipeline, "steps", lambda: steps(newest_only=True))
    floor = room(((0, 0), *[(2, 0), (0, 0)] * 2), turn_rate=1.5, beams=(180, 180))
    stamps = [slam.edge().stamp for _ in driver.drive(floor) if slam.background.busy]
    assert stamps[-1] - stamps[0] > 2 * SECOND
    assert set(np.diff(stamps)) == {SECOND // 5}

    before = slam.mapper.keyframes()
    go.set()
    slam.mapper._settle(real_time=False)
    assert slam.mapper.keyframes() == pytest.approx(np.add(before, (1, 0, 0)))
    pipeline.close()


def test_odometry_may_start_far_from_its_origin(drive):
    _floor, mount, others = drive
    far = Pose((5e5, 4e6, 0))
    moved = [
        edges(*(replace(e, parent_from_child=far @ e.parent_from_child) for e in one.edges))
        if isinstance(one, Transforms)
        else one
        for one in others
    ]
    slam, steps = run([mount, *moved])
    assert steps[-1].fix.map_from_base[:2] == pytest.approx((5e5 + 1.5, 4e6 + 1.2), abs=0.02)
    assert max(slam.painter()().cells.shape) < 140
