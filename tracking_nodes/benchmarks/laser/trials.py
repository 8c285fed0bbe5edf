"""Simulated trials of `laser_slam`: hard floors, and long runs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.laser.metrics import false_loops
from tracking_nodes.benchmarks.laser.pose_coverage import true_coverage
from tracking_nodes.benchmarks.soak.benchmark import resident
from tracking_nodes.benchmarks.trajectory_metrics import compare
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.graph_slam import GraphSlam
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.planar import composed, to_matrices
from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading, Scan
from tracking_nodes.sources.simulator.floor import floors
from tracking_nodes.sources.simulator.floor.floor import BASE, Floor, Tour
from tracking_nodes.sources.simulator.floor.route import Route

TRIALS: dict[str, Callable[[], Tour]] = {
    "Office": floors.office,
    "Office, no wheels": lambda: replace(floors.office(), odometer=None),
    "Blank 30 m corridor": floors.corridor,
    "Blank 30 m corridor, no wheels": lambda: replace(floors.corridor(), odometer=None),
    "Identical aisles": floors.aisles,
    "Identical aisles, 60 m long": lambda: floors.aisles(60),
    "Ring with slipping wheels": floors.ring,
}
_PARKED_SCANS = 25


class FloorTrial(NamedTuple):
    ate: float
    drift: float
    """How far from the truth the last pose is by scan matching alone."""
    miss: float
    """And in the map."""
    degenerate: float
    """The share of the scans."""
    loops: int
    false_loops: int
    covered: float | None
    """The share of the poses, as published, within their 95% bound."""
    sigma_ratio: float


class Driver:
    """Feeds the capability, and keeps nothing itself."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.pipeline = Pipeline(LaserSlam, values)
        assert isinstance(self.pipeline.capability, LaserSlam)
        self.slam = self.pipeline.capability

    def feed(self, reading: Reading) -> list[LaserEstimate]:
        name = "scan" if isinstance(reading, Scan) else "initial_pose"
        return [step.result for step in feed(self.pipeline, name, reading)]

    def drive(self, floor: Floor) -> Iterator[LaserEstimate]:
        for reading in readings(floor):
            yield from self.feed(reading)


def readings(floor: Floor) -> Iterator[Reading]:
    return (reading for _, reading in floor)


def run_trial(tour: Tour, values: Mapping[str, Any]) -> FloorTrial:
    floor, driver = Floor("trial", tour), Driver(values)
    driver.slam.keeps_path = True
    driver.slam.reset()
    steps = list(driver.drive(floor))
    driver.pipeline.finish()
    mapper, fixes = driver.slam.mapper, list[LaserFix]()
    for step in steps:
        fixes[: len(step.revised)] = step.revised
        fixes += filter(None, [step.fix])
    places = mapper.keyframes()[[fix.keyframe for fix in fixes]]
    poses = composed(places, np.array([fix.keyframe_from_base for fix in fixes]))
    stamps, truth = np.array([step.tracked.stamp for step in steps]), floor.truth(BASE)
    assert truth is not None
    end = floor.poses(stamps[-1:])[0, :2]
    graph = mapper.graph if isinstance(mapper, GraphSlam) else None
    return FloorTrial(
        compare(Trajectory(stamps, to_matrices(poses)), truth).ate,
        float(np.linalg.norm(steps[-1].tracked.local_from_base[:2] - end)),
        float(np.linalg.norm(poses[-1, :2] - end)),
        float(np.mean([step.tracked.degenerate for step in steps])),
        int((graph.constraints["loop"] & graph.constraints["kept"]).sum()) if graph else 0,
        false_loops(graph, truth) if graph else 0,
        *true_coverage([step.pose for step in steps if step.pose], floor.poses(stamps)),
    )


def park(values: Mapping[str, Any], seconds: float) -> tuple[int, float]:
    """The keyframes, and the share of memory, that a robot gains after its first 25 scans."""
    tour, driver = floors.office(), Driver(values)
    period = 1 / tour.scanner.rate
    random = np.random.default_rng(0)
    scans = [tour.scan(0, 0, random) for _ in range(_PARKED_SCANS)]
    keyframes, before = 0, 0.0
    for number, scan in enumerate(islice(cycle(scans), _PARKED_SCANS + round(seconds / period))):
        steps = driver.feed(replace(scan, stamp=nanoseconds((number + 1) * period)))
        if number < _PARKED_SCANS:
            before = resident()
        else:
            keyframes += sum(step.tracked.key for step in steps)
    return keyframes, resident() / before - 1


def circle(values: Mapping[str, Any], laps: int, corners: list[tuple[float, float]]) -> list[int]:
    """The graph's places after each lap of a route through the office."""
    route = Route([corners[-1], *corners * laps], speed=1.5)
    floor, driver = Floor("laps", replace(floors.office(), route=route)), Driver(values)
    counts = [len(driver.slam.mapper.keyframes()) for _ in driver.drive(floor)]
    return [counts[(lap + 1) * len(counts) // laps - 1] for lap in range(laps)]
