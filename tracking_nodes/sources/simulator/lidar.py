"""A spinning 3D LiDAR of 32 beams, in Velodyne's layout. The robot moves while it turns."""

import math
from collections.abc import Callable

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.shapes import Shape, table

FRAME = "lidar"
RATE = 10

_RINGS, _COLUMNS, _PACKETS = 32, 900, 60
_ELEVATIONS = np.radians(np.linspace(-25, 15, _RINGS))
_RANGE = 60.0
_NOISE = 0.01
_DROPOUT = 0.005
_LAYOUT = np.dtype(
    [*((name, "f4") for name in ("x", "y", "z", "intensity")), ("ring", "u2"), ("time", "f4")]
)


def directions() -> Array:
    """(columns, rings, 3): each beam's unit vector."""
    azimuth, elevation = np.meshgrid(
        math.pi - math.tau * np.arange(_COLUMNS) / _COLUMNS, _ELEVATIONS, indexing="ij"
    )
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def sweep(
    shapes: list[Shape],
    scene_from_lidar: Callable[[int], Pose],
    stamp: int,
    random: np.random.Generator,
) -> Cloud:
    """One clockwise turn that starts behind, at `stamp`. A packet's points share one moment."""
    beams = directions().reshape(_PACKETS, -1, 3)
    solids, windows = table(shapes), np.tile([0, 1, 0, beams.shape[1]], (len(shapes), 1))
    delays = np.arange(_PACKETS) * SECOND // (RATE * _PACKETS)
    ranges = np.empty(beams.shape[:2])
    for packet, delay in enumerate(delays.tolist()):
        pose = scene_from_lidar(stamp + delay)
        rays = (beams[packet] @ pose.rotation_matrix.T)[None]
        ranges[packet] = raycast.cast(solids, windows, np.array(pose.translation), rays)[0][0]
    ranges += random.normal(0, _NOISE, ranges.shape)
    seen = (ranges <= _RANGE) & (random.random(ranges.shape) >= _DROPOUT)
    packets, rays = np.nonzero(seen)
    points = np.zeros(len(rays), _LAYOUT)
    points["x"], points["y"], points["z"] = beams[seen].T * ranges[seen]
    points["ring"], points["time"] = rays % _RINGS, delays[packets] / SECOND
    return Cloud(stamp, FRAME, points)
