"""A stream's motion between any two moments, as its body twist summed over time.

Two frames of one rigid body have twists that are linear in each other, and so are those sums,
over any span. Comparing two sensors therefore needs no composition of poses.
"""

from abc import ABC, abstractmethod

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.geometry.matrices import cross
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND

_LONGEST_STEP = 1.05
"""Seconds between samples, beyond which the motion is unknown. Some odometry comes at 1 Hz."""
_RECENT = 100
"""Samples in the mean period."""
_MOST_QUEUED = 10_000
"""Samples. It bounds the memory of a stream that has nothing to be compared with."""
_ALIKE = 1.5
"""A ratio of intervals. Jitter stays below it, and bursts do not."""


class Odometer(ABC):
    """Samples are only queued as they come, and summed in one batch when they are needed."""

    def __init__(self) -> None:
        self.stamps = np.zeros(0, np.int64)
        self.sums = np.zeros((0, 7))
        """At each stamp: linear and angular motion so far, and the number of unknown steps."""
        self.newest: int | None = None
        self._queued: list[tuple[float, ...]] = []
        self._queued_stamps: list[int] = []
        self._interrupted = True

    @property
    def period(self) -> float:
        """Seconds between recent samples."""
        steps = np.diff(self.stamps[-_RECENT:]) / SECOND
        return float(steps.clip(max=_LONGEST_STEP).sum()) / max(len(steps), 1)

    @property
    def regular(self) -> bool:
        """Whether the middle half of the recent intervals are alike."""
        steps = np.sort(np.diff(self.stamps[-_RECENT:]))
        return bool(len(steps) and steps[3 * len(steps) // 4] < _ALIKE * steps[len(steps) // 4])

    def interrupt(self) -> None:
        """The motion up to the next sample is unknown."""
        self._interrupted = True

    def flush(self, since: int) -> None:
        """Sums what is queued, and forgets what is older than the stamp `since`."""
        if len(self._queued) < 2:
            return
        stamps, rows = np.array(self._queued_stamps), np.array(self._queued)
        del self._queued[:-1], self._queued_stamps[:-1]
        if not len(self.stamps):
            self.stamps, self.sums = stamps[:1], np.zeros((1, 7))
        seconds = np.diff(stamps) / SECOND
        unknown = (rows[1:, 0] > 0) | (seconds > _LONGEST_STEP)
        steps = np.where(unknown[:, None], 0.0, self._steps(rows[:, 1:], seconds))
        sums = self.sums[-1] + np.column_stack([steps, unknown]).cumsum(0)
        kept = self.stamps.searchsorted(since)
        self.stamps = np.concatenate([self.stamps[kept:], stamps[1:]])
        self.sums = np.concatenate([self.sums[kept:], sums])

    def between(self, spans: Array) -> Array:
        """For first and last stamps (..., 2): the motion (..., 6), or NaN where it is unknown."""
        if len(stamps := self.stamps) < 2:
            return np.full((*spans.shape[:-1], 6), np.nan)
        after = stamps.searchsorted(spans).clip(1, len(stamps) - 1)
        share = (spans - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
        before = self.sums[after - 1]
        sums = before + share[..., None] * (self.sums[after] - before)
        motion = sums[..., 1, :] - sums[..., 0, :]
        known = (motion[..., 6] < 1e-6) & (share[..., 0] >= 0) & (share[..., 1] <= 1)
        return np.where(known[..., None], motion[..., :6], np.nan)

    def _queue(self, stamp: int, values: tuple[float, ...]) -> None:
        if self.newest is None or stamp > self.newest:
            self._queued.append((self._interrupted, *values))
            self._queued_stamps.append(stamp)
            self.newest, self._interrupted = stamp, False
            if len(self._queued) > _MOST_QUEUED:
                self.flush(self._queued_stamps[0])

    @abstractmethod
    def _steps(self, samples: Array, seconds: Array) -> Array:
        """(n - 1, 6) from n samples."""


class PoseOdometer(Odometer):
    _pose = Pose()

    def add(self, stamp: int, pose: Pose) -> None:
        """The pose may be in any fixed frame."""
        self._pose = pose
        self._queue(stamp, (*pose.translation, *pose.rotation))

    def add_step(self, start: int, end: int, start_from_end: Pose) -> None:
        """For a stream that measures steps, which need not follow each other."""
        if start != self.newest:
            self.interrupt()
            self.add(start, self._pose)
        self.add(end, self._pose @ start_from_end)

    def _steps(self, samples: Array, seconds: Array) -> Array:
        """A step along an arc is a straight one in the frame halfway through it."""
        first, second = samples[:-1, 3:], samples[1:, 3:]
        cosines = (first * second).sum(1, keepdims=True)
        second = second * np.copysign(1, cosines)
        axes = first[:, 3:] * second[:, :3] - second[:, 3:] * first[:, :3]
        axes -= cross(first[:, :3], second[:, :3])
        sines = np.maximum(lengths(axes), 1e-12)[:, None]
        halfway = (first + second) / lengths(first + second)[:, None]
        shifts = np.diff(samples[:, :3], axis=0)
        twice = 2 * cross(shifts, halfway[:, :3])
        shifts += halfway[:, 3:] * twice + cross(twice, halfway[:, :3])
        return np.hstack([shifts, axes * 2 * np.arctan2(sines, abs(cosines)) / sines])


class GyroOdometer(Odometer):
    def add(self, stamp: int, rate: Array) -> None:
        self._queue(stamp, rate.tolist())

    def _steps(self, samples: Array, seconds: Array) -> Array:
        turns = (samples[1:] + samples[:-1]) * seconds[:, None] / 2
        return np.hstack([0 * turns, turns])
