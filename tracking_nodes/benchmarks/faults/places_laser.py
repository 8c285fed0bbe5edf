"""Trials of `laser_slam` in a loaded map."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tracking_nodes.benchmarks.faults import place_score
from tracking_nodes.benchmarks.faults.place_score import PlaceStep, PlaceTrial
from tracking_nodes.benchmarks.laser.recording import MappedRecording, RecordedScan, carried, record
from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import FINE
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.picture import FREE, OCCUPIED
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Grid, Scan

_SIMULATED = ("sim:office", "sim:aisles")
_REAL = (
    "laser/intel.clf.bz2",
    "laser/fr079.clf.bz2",
    "bags/ros1_zaki_scan_odom",
    "bags/ros2_turtlebot4_rplidar",
    "bags/ros2_neato_2025_person",
)
_MOST_SCANS = 5000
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


def laser_trials(data: Path | None, random: np.random.Generator) -> Iterator[PlaceTrial]:
    LaserSlam.warm_up()
    real = [data / name for name in _REAL if (data / name).exists()] if data else []
    names: list[str | Path] = [*_SIMULATED, *real]
    recordings = [record(name, _MOST_SCANS) for name in names]
    for recording in recordings:
        others, starts = [one for one in recordings if one is not recording], _starts(recording)
        for _ in range(_REPEATS):
            other = others[random.integers(len(others))]
            yield from _trials(recording, int(random.choice(starts)), other, random)


def _trials(
    recording: MappedRecording, start: int, other: MappedRecording, random: np.random.Generator
) -> Iterator[PlaceTrial]:
    def pick(moments: Sequence[RecordedScan]) -> Planar:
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
        after = carried(before[-1], recording.stretch(int(random.choice(targets)), _AFTER))
        onset = after[0].scan.stamp
        yield _run(recording, place_score.KIDNAPPED, before + after, grid, guess, onset)


def _run(
    recording: MappedRecording,
    fault: str,
    moments: Sequence[RecordedScan],
    grid: Grid,
    guess: Planar,
    onset: int = 0,
) -> PlaceTrial:
    driver, steps = Driver({"start_pose": tuple(guess)}), []
    driver.slam.load(grid)
    for result, reference in recording.play(driver, moments):
        stamp, sent = result.tracked.stamp, result.pose.pose if result.pose else None
        steps.append(PlaceStep(stamp, sent, reference.spatial, driver.slam.diagnostics()))
    return place_score.score(LaserSlam.NAME, recording.name, recording.real, fault, steps, onset)


def _starts(recording: MappedRecording) -> list[int]:
    """On the mapped route. Scans that did not make the map are taken, if there are any."""
    latest, first = recording.moments[-1].scan.stamp - _AFTER, len(recording.mapped)
    near = [at for at in recording.on_route() if recording.moments[at].scan.stamp < latest]
    return [at for at in near if at >= first] or near


def _with_people(
    moments: Sequence[RecordedScan], random: np.random.Generator
) -> list[RecordedScan]:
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
