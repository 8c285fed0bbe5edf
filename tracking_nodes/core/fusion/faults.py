"""Signs that a sweep or a mount is not what fusion takes it for. Empty text means none."""

import math
from collections.abc import Iterable

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.geometry.body import is_world
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Cloud, Scan

_SAMPLES = 997
"""The most points of a sweep that are looked at."""
_LINGER = 3 * SECOND
"""How long diagnostics keep a warning, so that one bad sweep is not missed."""


class Warnings:
    def __init__(self) -> None:
        self._by_subject: dict[str, tuple[int, Diagnostic]] = {}

    @property
    def recent(self) -> list[Diagnostic]:
        return [warning for _, warning in self._by_subject.values()]

    def add(self, stamp: int, others: Iterable[Diagnostic], **texts: str) -> None:
        found = [Diagnostic(Level.WARN, subject, text) for subject, text in texts.items() if text]
        kept = {key: old for key, old in self._by_subject.items() if stamp - old[0] < _LINGER}
        self._by_subject = kept | {one.subject: (stamp, one) for one in (*found, *others)}


def sweep_fault(reading: Cloud | Scan, sweep: Sweep, max_range: float) -> str:
    name = "cloud" if isinstance(reading, Cloud) else "scan"
    count = len(reading.points if isinstance(reading, Cloud) else reading.ranges)
    if not count:
        return f"the {name} is empty; check the LiDAR's driver and any filter after it"
    if not len(sweep.points) and isinstance(reading, Scan) and _all_beyond_limits(reading):
        return (
            f"all ranges of the scan lie outside its own limits, range_min {reading.range_min:g} "
            f"and range_max {reading.range_max:g} m; check its driver"
        )
    if not len(sweep.points):
        return f"all {count} points of the {name} are NaN or without a return; is it covered?"
    nearest = np.linalg.norm(_sample(sweep.points).astype(float), axis=1).min()
    if is_world(reading.frame) or nearest > max_range:
        return (
            f"the {name} is in {reading.frame}, from whose origin its nearest point is "
            f"{nearest:.0f} m; fusion needs it in metres and in the LiDAR's own frame"
        )
    return ""


def misaim(points: Array, view: CameraView | None) -> str:
    if view is None or len(points) < 100:
        return ""
    if view.lens.pinhole.contains(view.pixels(_sample(points))).any():
        return ""
    return "no LiDAR point falls in the image; check the camera's mount in TF, and its direction"


def _all_beyond_limits(scan: Scan) -> bool:
    return bool((np.isnan(scan.distances()) & np.isfinite(scan.ranges) & (scan.ranges > 0)).any())


def _sample(points: Array) -> Array:
    return points[:: math.ceil(len(points) / _SAMPLES)]
