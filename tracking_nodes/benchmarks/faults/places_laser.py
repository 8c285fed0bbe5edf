"""Trials of `laser_slam` in a loaded map."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.faults import place_score
from tracking_nodes.benchmarks.faults.place_score import PlaceStep, PlaceTrial
from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam import topics
from tracking_nodes.core.laser_slam.grids import FINE, Grids
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Grid, Scan, Transforms
from tracking_nodes.sources.open_source import open_source

_SIMULATED = ("sim:office", "sim:aisles")
_REAL = (
    "laser/intel.clf.bz2",
    "laser/fr079.clf.bz2",
    "bags/ros1_zaki_scan_odom",
    "bags/ros2_turtlebot4_rplidar",
    "bags/ros2_neato_2025_person",
)
_MOST_SCANS = 5000
_MAPPED = 0.6
"""The share of a recording that makes the map."""
_REPEATS = 3
_BEFORE, _AFTER, _SOUND = 2 * SECOND, 11 * SECOND, 20 * SECOND
"""How long a trial runs before and after a fault, and without one."""
_FAR = 3.0, 1.5
"""Metres or radians by which a wrong start or a carried robot is off, at least."""
_ROUGHLY = 0.3, 0.3, 0.15
"""The sigmas of a right guess, in metres and radians."""
_PEOPLE, _BODY = 8, 0.2
"""People who walk round the robot within 2 m, and their radius in metres."""
_CHANGED = 0.05
"""Pieces of furniture that have come, and as many that have gone, in a square metre of floor."""
_BASE = "base"


class _Moment(NamedTuple):
    scan: Scan
    odom_from_base: Planar
    map_from_base: Planar


class _Recording(NamedTuple):
    name: str
    real: bool
    mount: Pose
    moments: list[_Moment]
    grid: Grid

    @property
    def mapped(self) -> list[_Moment]:
        return self.moments[: round(_MAPPED * len(self.moments))]

    def stretch(self, start: int, length: int) -> list[_Moment]:
        end = self.moments[start].scan.stamp + length
        return [one for one in self.moments[start:] if one.scan.stamp < end]

    def starts(self) -> list[int]:
        """On the mapped route. Scans that did not make the map are taken, if there are any."""
        route, last = np.array([one.map_from_base[:2] for one in self.mapped]), self.moments[-1]
        near = [
            index
            for index, one in enumerate(self.moments)
            if one.scan.stamp < last.scan.stamp - _AFTER
            and np.linalg.norm(route - one.map_from_base[:2], axis=1).min() < 0.5
        ]
        return [index for index in near if index >= len(route)] or near


def laser_trials(data: Path | None, random: np.random.Generator) -> Iterator[PlaceTrial]:
    LaserSlam.warm_up()
    real = [data / name for name in _REAL if (data / name).exists()] if data else []
    recordings = [*map(_record, _SIMULATED), *map(_record, real)]
    for recording in recordings:
        others, starts = [one for one in recordings if one is not recording], recording.starts()
        for _ in range(_REPEATS):
            other = others[random.integers(len(others))]
            yield from _trials(recording, int(random.choice(starts)), other, random)


def _trials(
    recording: _Recording, start: int, other: _Recording, random: np.random.Generator
) -> Iterator[PlaceTrial]:
    def pick(moments: Sequence[_Moment]) -> Planar:
        return moments[int(random.integers(len(moments)))].map_from_base

    sound, short = recording.stretch(start, _SOUND), recording.stretch(start, _AFTER)
    here, grid = sound[0].map_from_base, recording.grid
    guess = here @ Planar(*random.normal(0, _ROUGHLY).tolist())
    yield _run(recording, place_score.SOUND, sound, grid, guess)
    crowded = recording._replace(name=f"{recording.name} with people")
    yield _run(crowded, place_score.SOUND, _with_people(short, random), grid, guess)
    changed = recording._replace(name=f"{recording.name} with moved furniture")
    yield _run(changed, place_score.SOUND, short, _rearranged(grid, random), guess)
    yield _run(recording, place_score.WRONG_MAP, short, other.grid, pick(other.mapped))

    far = [one for one in recording.mapped if here.to(one.map_from_base).exceeds(*_FAR)]
    if far:
        yield _run(recording, place_score.WRONG_START, short, grid, pick(far))
    before = recording.stretch(start, _BEFORE)
    targets = [
        index
        for index, one in enumerate(recording.moments)
        if before[-1].map_from_base.to(one.map_from_base).exceeds(*_FAR)
        and one.scan.stamp < recording.moments[-1].scan.stamp - _AFTER
    ]
    if targets:
        after = _carried(before[-1], recording.stretch(int(random.choice(targets)), _AFTER))
        onset = after[0].scan.stamp
        yield _run(recording, place_score.KIDNAPPED, before + after, grid, guess, onset)


def _run(
    recording: _Recording,
    fault: str,
    moments: Sequence[_Moment],
    grid: Grid,
    guess: Planar,
    onset: int = 0,
) -> PlaceTrial:
    driver, steps = Driver({"start_pose": tuple(guess)}), []
    driver.slam.load(grid)
    driver.slam.tree.add(Edge(_BASE, "scanner", recording.mount))
    references = {one.scan.stamp: one.map_from_base.spatial for one in moments}
    for scan, odom_from_base, _ in moments:
        wheels = Edge("odom", _BASE, odom_from_base.spatial, scan.stamp, static=False)
        for reading in (Transforms(scan.stamp, "", (wheels,)), replace(scan, frame="scanner")):
            for result in driver.feed(reading):
                stamp, sent = result.tracked.stamp, result.pose.pose if result.pose else None
                steps.append(PlaceStep(stamp, sent, references[stamp], driver.slam.diagnostics()))
    return place_score.score(LaserSlam.NAME, recording.name, recording.real, fault, steps, onset)


def _record(name: str | Path) -> _Recording:
    driver, rows, fixes = Driver({}), [], list[LaserFix]()
    tree = driver.slam.tree
    with closing(driver.pipeline), open_source(name) as source:
        for _, reading in source.readings({"/scan", "/tf", "/tf_static"} & set(source.topics)):
            for step in feed(driver.pipeline, "scan", reading):
                scan, result = step.inputs[topics.SCAN], step.result
                body = find_body(tree, scan.frame, "odom")
                fixes[: len(result.revised)] = result.revised
                fixes.append(result.fix)
                wheels = step.inputs.transforms.get((body.owner, body.root))
                rows.append((scan, wheels, result.tracked))
            if len(rows) >= _MOST_SCANS:
                break
        driver.pipeline.finish()
    keyframes, grids, moments = driver.slam.mapper.keyframes().tolist(), Grids(FINE), []
    for index, ((scan, wheels, tracked), fix) in enumerate(zip(rows, fixes, strict=True)):
        pose = Planar(*keyframes[fix.keyframe]) @ fix.keyframe_from_base
        if tracked.key and index < _MAPPED * len(rows):
            grids.insert(tracked.oriented_scan, pose)
        if wheels:
            moments.append(_Moment(scan, Planar.of(wheels), pose))
    mount = tree.lookup(body.root, scan.frame, scan.stamp)
    return _Recording(Path(name).name, isinstance(name, Path), mount, moments, grids.picture())


def _carried(last: _Moment, moments: Sequence[_Moment]) -> list[_Moment]:
    """They follow `last` at once, and the wheels notice nothing."""
    delay = last.scan.stamp + SECOND // 5 - moments[0].scan.stamp
    shift = last.odom_from_base @ moments[0].odom_from_base.inverse()
    return [
        _Moment(replace(scan, stamp=scan.stamp + delay), shift @ wheels, pose)
        for scan, wheels, pose in moments
    ]


def _with_people(moments: Sequence[_Moment], random: np.random.Generator) -> list[_Moment]:
    radii, bearings, rates = random.uniform((0.6, -np.pi, -0.5), (2, np.pi, 0.5), (_PEOPLE, 3)).T

    def crowded(scan: Scan) -> Scan:
        seconds = (scan.stamp - moments[0].scan.stamp) / SECOND
        rays = scan.angle_min + np.arange(len(scan.ranges)) * scan.angle_increment
        people = radii * np.exp(1j * (bearings + rates * seconds - rays[:, None]))
        depths = _BODY**2 - people.imag**2
        met = (depths > 0) & (people.real > 0)
        ranges = np.where(met, people.real - np.sqrt(np.abs(depths)), np.inf).min(axis=1)
        hidden = ranges < np.nan_to_num(scan.distances(), nan=np.inf, posinf=np.inf)
        return replace(scan, ranges=np.where(hidden, ranges, scan.ranges).astype(np.float32))

    return [one._replace(scan=crowded(one.scan)) for one in moments]


def _rearranged(grid: Grid, random: np.random.Generator) -> Grid:
    """The map lacks a metre of some walls, and has boxes or shut doors that are not there."""
    cells: Array = grid.cells.copy()
    count, half = round(_CHANGED * (cells == FREE).sum() * FINE**2), round(0.5 / FINE)
    for was, now, size in ((OCCUPIED, FREE, half), (FREE, OCCUPIED, half // 2)):
        for row, column in random.choice(np.argwhere(grid.cells == was), count):
            block = cells[max(row - size, 0) : row + size, max(column - size, 0) : column + size]
            block[block == was] = now
    return replace(grid, cells=cells)
