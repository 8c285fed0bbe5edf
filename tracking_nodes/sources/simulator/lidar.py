"""3D LiDARs in Velodyne's layout, spinning or solid-state. The robot moves while they measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.shapes import Shape, table

FRAME = "lidar"
RATE = 10

_PACKETS = 60
_RANGE = 60.0
_NOISE = 0.01
_DROPOUT = 0.005
_LAYOUT = np.dtype(
    [*((name, "f4") for name in ("x", "y", "z", "intensity")), ("ring", "u2"), ("time", "f4")]
)


@dataclass(frozen=True)
class Spinning:
    """One clockwise turn that starts behind."""

    rings: int = 32
    lowest: float = -25.0
    highest: float = 15.0
    """Degrees of elevation."""
    columns: int = 900

    def beams(self, stamp: int = 0) -> Array:
        """Unit vectors (columns, rings, 3), in the order of their firing."""
        azimuths = math.pi - math.tau * np.arange(self.columns) / self.columns
        elevations = np.radians(np.linspace(self.lowest, self.highest, self.rings))
        return _directions(*np.meshgrid(azimuths, elevations, indexing="ij"))


@dataclass(frozen=True)
class Rosette:
    """Two prisms that turn against each other, as in a Livox. No sweep repeats another."""

    rings: int = 6
    field: float = 70.0
    """Degrees across."""
    shots: int = 4020
    prisms: tuple[float, float] = (121.6, -77.7)
    """Turns a second."""

    def beams(self, stamp: int) -> Array:
        seconds = stamp / SECOND + np.arange(self.shots) / (self.shots * RATE)
        swing = np.exp(1j * math.tau * np.outer(seconds, self.prisms)).sum(1)
        degrees = swing[:, None] * self.field / 4 + 0.4j * (np.arange(self.rings) - self.rings / 2)
        return _directions(np.radians(degrees.real), np.radians(degrees.imag))


Pattern = Spinning | Rosette
USUAL = Spinning()


def sweep(
    shapes: list[Shape],
    scene_from_lidar: Callable[[int], Pose],
    stamp: int,
    random: np.random.Generator,
    pattern: Pattern = USUAL,
) -> Cloud:
    """It starts at `stamp`. A packet's points share one moment."""
    beams, solids = pattern.beams(stamp).reshape(_PACKETS, -1, 3), table(shapes)
    delays = np.arange(_PACKETS) * SECOND // (RATE * _PACKETS)
    ranges = np.empty(beams.shape[:2])
    for packet, delay in enumerate(delays.tolist()):
        pose = scene_from_lidar(stamp + delay)
        origin, rays = np.array(pose.translation), beams[packet] @ pose.rotation_matrix.T
        windows = np.outer(_in_cone(solids, origin, rays), [0, 1, 0, len(rays)])
        ranges[packet] = raycast.cast(solids, windows, origin, rays[None])[0][0]
    ranges += random.normal(0, _NOISE, ranges.shape)
    seen = (ranges <= _RANGE) & (random.random(ranges.shape) >= _DROPOUT)
    packets, rays = np.nonzero(seen)
    points = np.zeros(len(rays), _LAYOUT)
    points["x"], points["y"], points["z"] = beams[seen].T * ranges[seen]
    points["ring"], points["time"] = rays % pattern.rings, delays[packets] / SECOND
    return Cloud(stamp, FRAME, points)


def _directions(azimuth: Array, elevation: Array) -> Array:
    level = np.cos(elevation)
    axes = [level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)]
    return np.stack(axes, axis=-1)


def _in_cone(solids: Array, origin: Array, rays: Array) -> Array:
    """Whether the sphere round each solid meets the cone round the rays. The rest are not hit."""
    axis = rays.sum(0) / np.linalg.norm(rays.sum(0))
    offsets = solids["centre"] - origin
    distances, radii = (np.linalg.norm(one, axis=1) for one in (offsets, solids["half"]))
    apart = np.arccos((offsets @ axis / np.maximum(distances, 1e-9)).clip(-1, 1))
    widths = np.arcsin(radii / np.maximum(distances, radii))
    return (distances <= radii) | (apart <= widths + math.acos(min((rays @ axis).min(), 1)) + 1e-6)
