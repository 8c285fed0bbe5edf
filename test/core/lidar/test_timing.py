"""Scans as real drivers time and fill them, through both nodes that deskew."""

from dataclasses import replace

import numpy as np
import pytest
from support.laser import ROOM, centres, miss, room, run

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.laser.trials import readings
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.lidar.timing import ray_times
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Scan, Transforms

RAYS = np.arange(360)
STEP = 0.1 / 360
DRIVERS = {
    "forward": RAYS * STEP,
    "reversed": RAYS[::-1] * STEP,
    "forward_to_stamp": (RAYS - 359) * STEP,
    "reversed_to_stamp": -RAYS * STEP,
    "reversed_from_middle": np.roll(RAYS[::-1], 180) * STEP,
    "off": 0.0 * RAYS,
}


def weave(time):
    """Already turning at 1.4 rad/s in the first scan."""
    return 0.2 * time, 0 * time, 0.2 * time + 0.6 * np.sin(2 * time)


def drive(delays, wheels=True):
    start, end = (ROOM @ (1, 1j)).T[:, :, None]
    noise, angles = np.random.default_rng(0), -np.pi + RAYS * np.pi / 180
    sent = [(-1, Transforms(0, "", (Edge("base", "laser", Pose()),)))]
    for time in np.arange(-0.2, 6.3, 0.02) if wheels else ():
        edge = Edge("odom", "base", Planar(*weave(time)).spatial, nanoseconds(100 + time), False)
        sent.append((time, Transforms(edge.stamp, "", (edge,))))
    for time in np.arange(0, 6, 0.1):
        x, _, yaw = weave(time + delays)
        a, b = ((side - x) * np.exp(-1j * (yaw + angles)) for side in (start, end))
        with np.errstate(divide="ignore", invalid="ignore"):
            far = a.real + (b.real - a.real) * a.imag / (a.imag - b.imag)
        ranges = np.where((a.imag * b.imag <= 0) & (far > 0), far, np.inf).min(axis=0)
        ranges = np.float32(ranges + noise.normal(0, 0.01, 360))
        scan = Scan(nanoseconds(100 + time), "laser", ranges, -np.pi, np.pi / 180, STEP, 0.1, 12)
        sent.append((time + 0.13, scan))
    return [reading for _, reading in sorted(sent, key=lambda pair: pair[0])]


def off_the_walls(points):
    start, end = (ROOM @ (1, 1j)).T[:, :, None]
    along = (points @ (1, 1j) - start) / (end - start)
    return (np.abs(along - along.real.clip(0, 1)) * np.abs(end - start)).min(axis=0)


@pytest.mark.parametrize("name", DRIVERS)
def test_each_timing_gives_its_drivers_times(name):
    times = ray_times(drive(DRIVERS[name], wheels=False)[1], RAYS, name)
    assert (0 * RAYS if times is None else times) == pytest.approx(DRIVERS[name], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "wheels"),
    [*((name, True) for name in DRIVERS), ("reversed", False), ("reversed_from_middle", False)],
)
def test_a_map_that_is_begun_in_a_turn_has_each_wall_once(name, wheels):
    slam, _ = run(drive(DRIVERS[name], wheels))
    assert slam.figures()["beam_order"] == name
    walls = centres(slam.painter()(), 100)
    assert len(walls) > 300
    assert off_the_walls(walls).max() < 0.15


@pytest.mark.parametrize("name", DRIVERS)
def test_fusion_finds_the_same_timing(name):
    pipeline = Pipeline(Fusion, {})
    pipeline.connect("scan", "/scan")
    steps = [step for one in drive(DRIVERS[name]) for step in feed(pipeline, "scan", one)]
    for fused in (step.result for step in steps[-30:]):
        places = fused.obstacles + fused.fixed_from_lidar.translation[:2]
        assert np.percentile(off_the_walls(places), 95) < 0.08


def test_a_falling_time_increment_is_taken_at_its_word():
    sent = drive(DRIVERS["reversed_to_stamp"])[:20]
    sent = [replace(r, time_increment=-STEP) if isinstance(r, Scan) else r for r in sent]
    assert run(sent)[0].figures()["beam_order"] == "reversed_to_stamp"


@pytest.mark.parametrize(
    "change",
    [
        lambda scan: replace(scan, ranges=np.fmin(scan.ranges, np.float32(scan.range_max))),
        lambda scan: replace(scan, range_max=0.0),
        lambda scan: replace(scan, range_min=np.nan, range_max=np.nan),
    ],
    ids=["a miss is range_max", "range_max is 0", "no limits"],
)
def test_other_ways_to_state_a_miss_give_the_same_map(change):
    floor = room(reach=3.3)
    clean = run(floor)[0].painter()()
    slam, steps = run([change(r) if isinstance(r, Scan) else r for r in readings(floor)])
    assert miss(floor, steps[-1]) < 0.03
    assert len(centres(slam.painter()(), 100)) == pytest.approx(len(centres(clean, 100)), abs=3)
