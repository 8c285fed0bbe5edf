"""The scans that the map is drawn from, and which of them newer ones have made needless."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import Planar

_CELLS = 2
"""Cells of the map along a cell in which evidence is counted."""
_HIT, _ENOUGH = 4, 80
"""Evidence, in misses: of a hit, and what decides a counted cell whatever was drawn before."""
_LEAST_NEWS = 8
"""Rays' steps in undecided cells for which a scan is kept. Fewer are range noise behind walls."""


class ScanView(NamedTuple):
    """A scan that hangs on a keyframe, and moves with it."""

    keyframe: int
    keyframe_from_base: Planar
    oriented_scan: OrientedScan

    def map_from_base(self, poses: Array) -> Planar:
        return Planar(*poses[self.keyframe].tolist()) @ self.keyframe_from_base


def needed(views: Sequence[ScanView], poses: Array, resolution: float) -> Iterator[bool]:
    """For each view, the newest first: whether it shows floor that newer ones leave undecided.

    A cell keeps only so many views, so their number follows the area and not the time.
    """
    if not views:
        return
    reach = max(float(np.abs(view.oriented_scan.ends).max(initial=0)) for view in views[::8])
    cell, corner = _CELLS * resolution, poses[:, :2].min(axis=0) - 1.5 * reach
    columns, rows = (np.ptp(poses[:, :2], axis=0) + 3 * reach) / cell + 1
    evidence = np.zeros((int(rows), int(columns)), np.uint8)
    grid_from_map = Planar(*corner.tolist()).inverse()
    for view in reversed(views):
        scan, (x, y, yaw) = view.oriented_scan, grid_from_map @ view.map_from_base(poses)
        place, turn = complex(x, y) / cell, np.exp(1j * yaw) / cell
        start = place + turn * complex(*scan.origin)
        news = _tally(evidence, scan.surfaces, start, place, turn, _HIT)
        if len(scan.voids):
            news += _tally(evidence, scan.voids, start, place, turn, 0)
        yield news >= _LEAST_NEWS


def pruned(views: Sequence[ScanView], poses: Array, resolution: float) -> list[ScanView]:
    keep = list(needed(views, poses, resolution))
    return [view for view, kept in zip(views, reversed(keep), strict=True) if kept]


@kernel
def _tally(
    evidence: Array, ends: Array, start: complex, place: complex, turn: complex, hit: int
) -> int:
    """Adds the rays' evidence, and counts their steps in cells that needed it."""
    news = 0
    for ray in range(len(ends)):
        end = place + turn * complex(ends[ray, 0], ends[ray, 1])
        steps = int(max(abs(end.real - start.real), abs(end.imag - start.imag))) + 1
        step = (end - start) * (1 / steps)
        for left in range(steps):
            at = end - left * step
            if not (0 <= at.imag < evidence.shape[0] and 0 <= at.real < evidence.shape[1]):
                news += 1
            elif evidence[int(at.imag), int(at.real)] < _ENOUGH:
                evidence[int(at.imag), int(at.real)] += 1 if left else hit
                news += 1
    return news
