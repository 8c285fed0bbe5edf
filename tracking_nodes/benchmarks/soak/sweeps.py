"""LiDAR odometry along an endless colonnade, so that its map never stops getting new voxels."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.soak.benchmark import resident
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar_odometry.odometry import LidarOdometry
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.sources.simulator import lidar
from tracking_nodes.sources.simulator.shapes import BOX, Shape

_BAY, _SWEEPS_A_BAY, _STRETCHES = 9.0, 30, 10
_PERIOD = SECOND // lidar.RATE


class SweepStretch(NamedTuple):
    sweeps: int
    """So far."""
    miss: float
    """The last pose's error, as a share of the way so far."""
    cpu_ms: float
    voxels: int
    resident: float
    """Megabytes."""


def drive_on(sweeps: int, tick: Callable[[], None]) -> Iterator[SweepStretch]:
    """One bay is rendered, and played again and again."""
    LidarOdometry.warm_up()
    bay, pipeline = _render_bay(), Pipeline(LidarOdometry, {})
    size, began, position = -(-sweeps // _STRETCHES), time.process_time(), (0.0, 0.0, 0.0)
    for count in range(1, sweeps + 1):
        stamp = (count - 1) * _PERIOD
        cloud = bay[(count - 1) % _SWEEPS_A_BAY]
        pipeline.add("points", replace(cloud, stamp=SECOND + stamp))
        for step in pipeline.steps(final=True):
            position = step.result.odometry.pose.translation if step.result.odometry else position
        tick()
        if count % size == 0 or count == sweeps:
            way = _pose(stamp).translation[0]
            miss = math.dist(position, (way, 0, 0)) / max(way, _BAY)
            cpu_ms = 1000 * (time.process_time() - began) / ((count - 1) % size + 1)
            voxels = int(str(pipeline.capability.figures()["voxels"]))
            yield SweepStretch(count, miss, cpu_ms, voxels, resident())
            began = time.process_time()


def _pose(stamp: int) -> Pose:
    return Pose((_BAY * stamp / (_SWEEPS_A_BAY * _PERIOD), 0.0, 1.0))


def _render_bay() -> list[Cloud]:
    shapes = [Shape(BOX, (0, 0, -0.05), (200, 200, 0.1), 0)]
    for x in _BAY * np.arange(-8, 10):
        shapes.append(Shape(BOX, (x, 5, 2), (2, 2, 4), 0, yaw=0.3))
        shapes.append(Shape(BOX, (x + 3, -7, 3), (4, 3, 6), 0))
    random = np.random.default_rng(0)
    return [lidar.sweep(shapes, _pose, index * _PERIOD, random) for index in range(_SWEEPS_A_BAY)]
