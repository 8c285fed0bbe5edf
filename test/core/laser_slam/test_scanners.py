import math
from dataclasses import replace

import numpy as np
import pytest
from support.laser import cells_apart, centres, miss, room, run, value_at, warnings

from tracking_nodes.benchmarks.laser.trials import readings
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Scan

SPIN = {"points": ((0, 0), (0.6, 0), (0.0, 0.01)), "turn_rate": 1.5}


@pytest.fixture(scope="module")
def upright():
    return run(room(beams=(450, 460)))[0].painter()()


def test_the_map_is_the_room(upright):
    assert (upright.frame, upright.resolution) == ("map", 0.05)
    assert value_at(upright, 4.02, 0) == value_at(upright, 0, -1.52) == 100
    assert value_at(upright, 1, 2) == 0
    assert value_at(upright, 3.1, 2.15) == value_at(upright, 4.2, 0) == -1


def test_scans_of_any_length_are_all_used():
    def with_first_ray_again(scan):
        return replace(scan, ranges=np.append(scan.ranges, scan.ranges[0]))

    floor = room(beams=(450, 460), instant=True)
    sent = [with_first_ray_again(r) if isinstance(r, Scan) else r for r in readings(floor)]
    assert len({len(one.ranges) for one in sent if isinstance(one, Scan)}) > 5
    slam, steps = run(sent)
    assert len(steps) == floor.topics["/scan"].count
    assert cells_apart(slam.painter()(), run(floor)[0].painter()()) <= 1


@pytest.mark.parametrize(
    ("rpy", "clockwise"),
    [
        ((0, 0, math.pi), False),
        ((math.pi, 0, 0), False),
        ((0, math.pi, 1), True),
        ((0, 0, 0), True),
    ],
)
def test_every_mount_gives_the_same_map(upright, rpy, clockwise):
    floor = room(mount=Pose.from_rpy((0.1, 0, 0.3), rpy), clockwise=clockwise, beams=(450, 460))
    slam, steps = run(floor)
    assert cells_apart(slam.painter()(), upright) <= 1
    assert miss(floor, steps[-1]) < 0.02


def test_a_scanner_on_its_side_is_refused():
    with pytest.raises(DataError, match="laser is tilted by 90 degrees"):
        run(room(mount=Pose.from_rpy((0, 0, 0), (math.pi / 2, 0, 0))))


def worst_bend(floor, steps):
    """Of the room's longest wall, in the scans that are taken at the full rate of turn."""
    bends = []
    for step in steps:
        before, after = floor.poses([step.tracked.stamp, step.tracked.stamp + SECOND // 5])
        if abs(after[2] - before[2]) > 0.29:
            x, y = step.fix.map_from_base.apply(step.tracked.oriented_scan.surfaces[:, :2]).T
            wall = (y < -1.0) & (x > -1.5) & (x < 3.2)
            bends.append(
                np.abs(y[wall] - np.polyval(np.polyfit(x[wall], y[wall], 1), x[wall])).max()
            )
    assert len(bends) >= 4
    return max(bends)


@pytest.mark.parametrize("wheels", [True, False])
@pytest.mark.parametrize("order", ["forward", "reversed"])
def test_walls_stay_straight_in_a_fast_turn(order, wheels):
    floor = room(**SPIN, wheels=wheels, reversed=order == "reversed", noise=0.002)
    slam, steps = run(floor)
    assert slam.figures()["beam_order"] == order
    assert worst_bend(floor, steps) < 0.03
    assert miss(floor, steps[-1]) < 0.03


def test_walls_bend_if_the_sweep_is_taken_for_an_instant():
    floor = room(**SPIN, noise=0.002)
    assert worst_bend(floor, run(floor, beam_order="off")[1]) > 0.1


def test_a_zero_time_increment_turns_the_correction_off():
    floor = room(**SPIN, instant=True, noise=0.002)
    slam, steps = run(floor)
    assert worst_bend(floor, steps) < 0.03
    assert not warnings(slam)


def standing(ranges, **values):
    """The map from scans with a ray for each degree, the first of which points along +x."""
    scans = [
        Scan((1 + n) * SECOND, "laser", np.float32(one), 0.0, math.radians(1), 0.0, 0.1, 8.0)
        for n, one in enumerate(ranges)
    ]
    return run(scans, **values)[0].painter()()


def test_only_a_run_of_infinite_ranges_clears_and_only_when_asked():
    ranges = np.full(360, 2.0)
    ranges[80:101], ranges[170:191], ranges[260:281] = np.inf, np.nan, -np.inf
    ranges[310:321], ranges[40:51] = 0.05, 9.0
    off, on = standing([ranges]), standing([ranges], clear_range=3.0)
    assert value_at(off, 0.01, 1.5) == -1
    assert value_at(on, 0.01, 1.5) == value_at(on, 0.01, 2.9) == 0
    for x, y in ((0.01, 3.1), (-1.5, 0), (0, -1.5), (1.1, -1.1), (1.1, 1.1)):
        assert value_at(on, x, y) == -1


def test_scattered_infinite_ranges_erase_no_wall():
    random, whole = np.random.default_rng(0), np.full(360, 1.5)
    failing = [np.where(random.random(360) < 0.6, np.inf, whole) for _ in range(5)]
    first, grid = standing([whole]), standing([whole, *failing], clear_range=5.0)
    assert all(value_at(grid, x, y) == 100 for x, y in centres(first, 100))
    assert np.hypot(*centres(grid, 0).T).max() < 1.55


def test_empty_scans_are_got_through():
    floor, sent = room(), []
    for reading in readings(floor):
        if isinstance(reading, Scan) and (reading.stamp - floor.start) % (2 * SECOND) < SECOND // 2:
            reading = replace(reading, ranges=reading.ranges[: len(sent) % 3] * np.nan)
        sent.append(reading)
    assert miss(floor, run(sent)[1][-1]) < 0.03
