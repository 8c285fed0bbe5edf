"""Cuts the motion of a sensor and its reference into strides, and keeps those that move."""

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.estimation.motion_verdicts import (
    MotionComparison,
)
from tracking_nodes.core.estimation.odometer import Odometer
from tracking_nodes.core.estimation.strides import ANGULAR, LINEAR, MOVING, Strides
from tracking_nodes.core.geometry.matrices import cross_matrices
from tracking_nodes.core.stamps import SECOND, nanoseconds

STRIDE, _SHORTEST = nanoseconds(0.3), nanoseconds(0.05)
"""Long enough to stand out of the noise, and short enough to show changes of speed. A stride
that a gap in the stream cuts short is used if it has the second length."""

_OF_EACH_KIND = 8
"""Strides with a turn, and with linear motion, that stay in the fits after a long time without."""
_ALONG = 0.9
"""The cosine within which a stride runs along the robot."""
_AGREED, _AGREED_SHARE = 2, 0.25
"""Forward strides that must agree. A scanner that faces back is dragged along in a few."""


class StrideHistory:
    def __init__(self, comparison: MotionComparison, sensor: Odometer, reference: Odometer) -> None:
        self._comparison, self._sensor, self._reference = comparison, sensor, reference
        self.spans, self._motions = np.zeros((0, 2), np.int64), np.zeros((0, 2, 3))
        """Of the strides in which either stream moved."""
        self.mount = np.eye(4)
        """`reference_from_sensor`."""
        self.unsigned = False
        """Whether the sensor's steps backward are taken as steps forward."""
        self._cut: int | None = None

    def __len__(self) -> int:
        return len(self.spans)

    def keep(self, chosen: Array | slice) -> None:
        self.spans, self._motions = self.spans[chosen], self._motions[chosen]

    def extend(self, since: int) -> int:
        """Cuts the sensor's stream at its own samples, as far as the reference has come."""
        stamps, sums = self._sensor.stamps, self._sensor.sums
        first = int(stamps.searchsorted(self._cut or 0))
        end = int(stamps.searchsorted(self._reference.newest or 0, "right"))
        times, gaps, cuts, start = stamps[first:end].tolist(), sums[first:end, 6].tolist(), [], 0
        for index in range(1, len(times)):
            if gaps[index] > gaps[start]:
                if times[index - 1] - times[start] >= _SHORTEST:
                    cuts.append((start, index - 1))
                start = index
            elif times[index] - times[start] >= STRIDE:
                cuts.append((start, index))
                start = index
        self._cut = times[start] if times else self._cut
        if not cuts:
            return 0
        indices = first + np.array(cuts)
        spans = stamps[indices]
        motions = (sums[indices[:, 1], :6] - sums[indices[:, 0], :6]).reshape(-1, 2, 3)
        ours, theirs = lengths(motions), lengths(self._reference.between(spans).reshape(-1, 2, 3))
        if not self._comparison.scaled:
            ours[:, LINEAR] = 0
        moving = (np.maximum(ours, theirs) > np.diff(spans) / SECOND * MOVING).any(1)
        kept = self.spans[:, 0] >= since
        self.spans = np.concatenate([self.spans[kept], spans[moving]])
        self._motions = np.concatenate([self._motions[kept], motions[moving]])
        return int(moving.sum())

    def newest(self, count: int) -> Array:
        """The last strides, and a few older ones of a kind of motion that those lack."""
        chosen = np.arange(len(self.spans))[::-1] < count
        moving = lengths(self._motions) > np.diff(self.spans) / SECOND * MOVING
        for kind in (LINEAR, ANGULAR):
            chosen[np.flatnonzero(moving[:, kind])[-_OF_EACH_KIND:]] = True
        return chosen

    def strides(self, chosen: Array | slice) -> Strides:
        spans, comparison = self.spans[chosen], self._comparison
        lever = cross_matrices(self.mount[:3, 3])
        seen = [[1, 1, 0], [0, 0, 1]] if comparison.planar else 1

        def reference(offsets: Array) -> Array:
            shifted = spans + (offsets * SECOND).astype(np.int64)[:, None, None]
            motions = self._reference.between(shifted).reshape(len(offsets), -1, 2, 3)
            motions[..., LINEAR, :] += motions[..., ANGULAR, :] @ lever
            return motions * seen

        measured = self._motions[chosen] @ self.mount[:3, :3].T
        if self.unsigned:
            forward = measured[:, LINEAR]
            forward[forward[:, 0] < -_ALONG * lengths(forward)] *= -1
        seconds = np.diff(spans)[:, 0] / SECOND
        return Strides(measured, reference, seconds, bool(comparison.scaled), comparison.gyro)

    def may_be_unsigned(self) -> bool:
        """Some odometry counts a step backward as one forward. Its reversing rules that out."""
        ours = self._motions[:, LINEAR] @ self.mount[:3, :3].T
        theirs = self._reference.between(self.spans)[:, 0]
        least = np.diff(self.spans)[:, 0] / SECOND * MOVING[LINEAR]
        agreed = (theirs > least) & (ours[:, 0] > _ALONG * lengths(ours))
        enough = agreed.sum() >= max(_AGREED, _AGREED_SHARE * (theirs > least).sum())
        return bool(enough and not (theirs < -least).any())
