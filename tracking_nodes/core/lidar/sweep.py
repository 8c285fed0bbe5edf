"""One turn of a 3D LiDAR or a planar scanner, as positions and the moments of their measurement."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.lidar.timing import (
    AUTO,
    LONGEST_SWEEP,
    OFF,
    TIMINGS,
    duration,
    ray_times,
    stated_timing,
)
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud, Scan

UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "nanoseconds": 1e-9}

_TIME_FIELDS = ("time", "t", "timestamp", "time_stamp", "offset_time")
_SHORTEST_SWEEP = 1e-3
"""Seconds. Point times that span less are in another unit; coarser ones are unusable."""


class Sweep(NamedTuple):
    points: Array
    """(n, 3) float32 in the sensor's frame: the returns, and nothing that stands for a miss."""
    times: Array | None
    """(n,) float32 seconds after the stamp. None if they are not known."""
    planar: bool
    warning: str = ""
    """Why the times that it has cannot be used."""


def read_sweep(reading: Cloud | Scan, point_time: str = AUTO) -> Sweep:
    """`point_time` is `auto`, `off`, one of `UNITS` for a cloud, or of `TIMINGS` for a scan."""
    if isinstance(reading, Scan):
        return _from_scan(reading, point_time)
    fields = reading.points
    points = np.empty((len(fields), 3), np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for axis, field in enumerate("xyz"):
            points[:, axis] = fields[field]
        squares = squared_ranges(points)
    # Ouster and Livox send the origin for a miss, and others NaN.
    valid = (squares > 0) & (squares < np.inf)
    kept = slice(None) if valid.all() else valid
    points = points if isinstance(kept, slice) else points.compress(kept, axis=0)
    heights = points[:, 2]
    planar = not len(points) or all(np.ptp(one) < 1e-4 for one in (heights[::100], heights))
    name = next((name for name in _TIME_FIELDS if name in (fields.dtype.names or ())), None)
    if name is None or point_time == OFF or not len(points):
        return Sweep(points, None, planar)
    values = fields[name][kept]
    if values.ndim == 1 and values.min() == values.max():
        return Sweep(points, None, planar)
    times = _seconds(values, (reading.sent or 0) / SECOND, UNITS.get(point_time))
    if times is None:
        warning = (
            f"the cloud's {name} field runs from {values.min():.12g} to {values.max():.12g}, which "
            "is no sweep's time, so motion within sweeps is not corrected; check point_time"
        )
        return Sweep(points, None, planar, warning)
    return Sweep(points, times.astype(np.float32), planar)


def squared_ranges(points: Array) -> Array:
    """Of points (n, 3). NumPy is slow to sum rows of three, and BLAS is not."""
    return np.square(points) @ np.ones(3, points.dtype)


def _from_scan(scan: Scan, timing: str) -> Sweep:
    ranges = scan.distances()
    (rays,) = np.nonzero(np.isfinite(ranges))
    angles = scan.angle_min + rays * scan.angle_increment
    points = np.zeros((len(rays), 3), np.float32)
    points[:, 0], points[:, 1] = ranges[rays] * np.cos(angles), ranges[rays] * np.sin(angles)
    if timing != OFF and scan.time_increment and len(rays) > 1 and not duration(scan):
        warning = (
            f"the scan's time_increment of {scan.time_increment:g} s is too long for "
            f"{len(ranges)} rays, so motion within scans is not corrected; check its driver"
        )
        return Sweep(points, None, True, warning)
    times = ray_times(scan, rays, timing if timing in TIMINGS else stated_timing(scan))
    return Sweep(points, times, planar=True)


def _seconds(values: Array, stamp: float, given: float | None) -> Array | None:
    """Drivers share field names but not units, so the unit is the one that makes a sweep of it."""
    first, last = float(values.min()), float(values.max())
    units = [given] if given else list(UNITS.values())
    if values.dtype.kind != "f" and not given:
        units.reverse()
    unit = next(
        (unit for unit in units if _SHORTEST_SWEEP <= (last - first) * unit <= LONGEST_SWEEP), None
    )
    if unit is None or values.ndim != 1 or np.spacing(values.max()) * unit > _SHORTEST_SWEEP:
        return None
    start = first * unit
    if abs(start) > LONGEST_SWEEP:
        # Absolute times. On another clock than the stamp's, the sweep is taken to start with it.
        start = start - stamp if abs(start - stamp) <= LONGEST_SWEEP else 0.0
    return (values.astype(float) - first) * unit + start
