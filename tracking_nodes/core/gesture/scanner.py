"""One planar scanner: its learned background, what stands before that, and what it cannot see."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Scan

_LEARNING, _FEWEST_SCANS = 0.5, 5
"""Seconds and scans from which the background is first learned."""
_FAR = 1000.0
"""The range of a beam that meets nothing."""
_MARGIN = 0.07
"""Metres before the background from which a return is something else."""
_GONE_AFTER = 2.0
"""Seconds for which a beam must end beyond the background, before that is replaced."""
_GAP = 0.05
"""A step in range that parts two things."""
_FINGER, _HAND, _TOO_WIDE = 0.02, 0.12, 0.22
"""Widths in metres."""
_NOISE = 0.01
"""Metres, one sigma of a range."""
_MOVED, _FEWEST_MOVED = 0.08, 10
"""The share of the beams, and their number, that must end elsewhere when the scanner has moved."""


class ScanRegion(NamedTuple):
    centre: Array
    """x and y in the scanner's frame."""
    width: float
    error: float
    score: float
    """How much one scan of it speaks for a hand, from 0 to 1."""


class WallScanner:
    def __init__(self, absorb_after: float, max_range: float) -> None:
        self._absorb_after, self._max_range = absorb_after, max_range
        self._angles = np.zeros(0)
        self._first: list[Array] = []
        self._began = self.time = -math.inf
        self.period = 0.0
        self.moved = False
        """Whether its background is being learned again, because it did not stay still."""
        self._background: Array | None = None

    @property
    def learning(self) -> bool:
        return self._background is None

    def see(self, scan: Scan) -> list[ScanRegion]:
        time = scan.stamp / SECOND
        ranges = self._on_grid(scan, time)
        seconds, self.time = min(time - self.time, 0.25), time
        if seconds <= 0:
            return []
        self.period += (seconds - self.period) / (len(self._first) + 1 if self.learning else 10)
        if self._background is None:
            self._learn(ranges, time)
            return []
        # A beam at an edge of the background meets now one side of it and now the other.
        nearest = minimum_filter1d(self._background, 3)
        before = ranges < nearest - _MARGIN - 0.005 * np.minimum(nearest, 20)
        self._ranges = ranges
        if self._has_moved(self._background, ranges, before):
            self._background, self._began, self.moved = None, time, True
            return []
        self.moved = False
        self._adapt(self._background, ranges, before, seconds)
        return self._regions(ranges, before)

    def clearness(self, place: Array, uncertainty: float) -> float:
        """How surely a finger within `uncertainty` of there would have been seen, from 0 to 1."""
        reach, step = math.hypot(*place), self._step
        if self.learning or not 0.01 < reach < self._max_range:
            return 0.0
        turn = (
            (math.atan2(place[1], place[0]) - self._angles[0]) * math.copysign(1, step) % math.tau
        )
        middle, half = round(turn / abs(step)), math.ceil(uncertainty / reach / abs(step))
        if middle >= len(self._angles):
            return 0.0
        ranges = self._ranges[max(middle - half, 0) : middle + half + 1]
        return 0.0 if ranges.min() < reach + _GAP else min(_FINGER / (reach * abs(step)), 1.0)

    def _on_grid(self, scan: Scan, time: float) -> Array:
        """The ranges at the first scan's angles, since cheap scanners vary their beam count."""
        count, step = len(scan.ranges), scan.angle_increment
        if count < 2 or not 0 < abs(step) < 1 or not math.isfinite(scan.angle_min):
            raise DataError(
                f"the scan of {scan.frame} has {count} ranges from {scan.angle_min:g} in steps of "
                f"{step:g} rad, which is no sweep; check its driver"
            )
        if not len(self._angles):
            self._angles, self._step, self._began = (
                scan.angle_min + step * np.arange(count),
                step,
                time,
            )
        ranges = np.append(np.fmin(scan.distances(), _FAR), _FAR)
        turns = (
            (self._angles - scan.angle_min) * math.copysign(1, step) + abs(step) / 2
        ) % math.tau
        return ranges[np.minimum((turns / abs(step)).astype(int), count)]

    def _learn(self, ranges: Array, time: float) -> None:
        self._first.append(ranges)
        if len(self._first) >= _FEWEST_SCANS and time - self._began >= _LEARNING:
            self._background = np.quantile(self._first, 0.25, axis=0, method="lower")
            self._ranges = ranges
            self._nearer, self._farther = np.zeros((2, len(ranges)))
            self._first = []

    def _has_moved(self, background: Array, ranges: Array, before: Array) -> bool:
        """Hands only come before the background. A scanner that moves also sees behind it."""
        known = (background < _FAR) & (ranges < _FAR)
        farthest = maximum_filter1d(background, 3)
        behind = known & (ranges > farthest + _MARGIN + 0.02 * background)
        return min(behind.sum(), before.sum()) > max(_MOVED * known.sum(), _FEWEST_MOVED)

    def _adapt(self, background: Array, ranges: Array, before: Array, seconds: float) -> None:
        """What has been put down becomes background, and what has been taken away ceases to be."""
        behind = ranges > background + _MARGIN
        self._nearer = np.maximum(self._nearer + np.where(before, seconds, -3 * seconds), 0)
        self._farther = np.where(behind, self._farther + seconds, 0)
        changed = (before & (self._nearer > self._absorb_after)) | (self._farther > _GONE_AFTER)
        background[changed] = ranges[changed]
        self._nearer[changed] = self._farther[changed] = 0

    def _regions(self, ranges: Array, before: Array) -> list[ScanRegion]:
        (beams,) = np.nonzero(before & (ranges < self._max_range))
        # A beam that grazes an edge returns a range between the two things that it meets.
        padded = np.pad(ranges, 1, constant_values=_FAR)
        sides = np.array([padded[beams], padded[beams + 2]]) - ranges[beams]
        beams = beams[~((sides.min(axis=0) < -_GAP) & (np.abs(sides).min(axis=0) > _GAP))]
        if not len(beams):
            return []
        breaks = (np.diff(beams) > 2) | (np.abs(np.diff(ranges[beams])) > _GAP)
        groups = np.split(beams, np.nonzero(breaks)[0] + 1)
        count = round(math.tau / abs(self._step))
        seam = len(groups) > 1 and beams[0] + count - beams[-1] <= 2
        if seam and abs(ranges[beams[0]] - ranges[beams[-1]]) <= _GAP:
            groups[0] = np.append(groups.pop() - len(ranges), groups[0])
        return [region for group in groups if (region := self._region(group, ranges[group]))]

    def _region(self, beams: Array, ranges: Array) -> ScanRegion | None:
        middle = np.sort(ranges)[(len(ranges) - 1) // 2]
        spacing = middle * abs(self._step)
        width = float(beams[-1] - beams[0] + 1) * spacing
        if width + spacing < _FINGER / 2:
            return None
        # Beams meet the near side, so the middle is further by most of the radius.
        reach = ranges[np.abs(ranges - middle) <= 3 * _NOISE].mean() + 0.39 * min(width, _HAND / 2)
        angle = np.angle(np.exp(1j * self._angles[beams[[0, -1]]]).sum())
        extent = math.hypot(width, max(np.ptp(ranges) - 4 * _NOISE, 0))
        shape = min(max((_TOO_WIDE - extent) / (_TOO_WIDE - _HAND), 0.0), 1.0)
        return ScanRegion(
            reach * np.array([math.cos(angle), math.sin(angle)]),
            width,
            max(_NOISE / math.sqrt(len(beams)), spacing / 3, width / 10),
            shape * (0.3, 0.5, 1.0)[min(len(beams), 3) - 1],
        )
