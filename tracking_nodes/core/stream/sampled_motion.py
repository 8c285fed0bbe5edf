"""Measures a sensor's own motion between a few of its readings, for a node that needs none of it.

Steps follow each other closely until the robot has both travelled and turned enough for a fit, and
again while they disagree with TF. Otherwise one step in a few seconds keeps watch.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Generic, NamedTuple, TypeVar

from tracking_nodes.core.estimation.motion_fit import MOVING
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds

View = TypeVar("View")

_SHORTEST, _FIRST, _LONGEST = nanoseconds(0.055), nanoseconds(0.1), nanoseconds(0.4)
"""Between the two readings of a step. Within these limits it follows the speed."""
_STRIDE = nanoseconds(0.25)
"""Between the starts of steps that do not join, and between looks at TF's speed."""
_RELAXED = 4 * SECOND
"""Between steps that only keep watch."""
_ENOUGH = 8.0
"""Seconds of each kind of motion, linear and angular, that are measured closely at the start."""
_SURPRISE, _LEAST = 0.3, (0.04, 0.04)
"""A step disagrees with TF by this share of the motion, and by so many metres or radians."""
_VIGIL = SECOND
"""How long steps follow closely after one that disagrees."""
_PATIENCE = 4
"""Failed steps in a row, after which each failure adds a stride to the wait."""


class Measured(NamedTuple):
    before_from_after: Pose | None
    load: float
    """The motion, as a multiple of that which the method measures best."""


class _Start(NamedTuple):
    stamp: int
    pose: Pose | None


class SampledMotion(ABC, Generic[View]):
    METRIC: ClassVar[bool]
    """If not, only the direction of a step's translation means anything."""

    def __init__(self, thorough: bool) -> None:
        self.path = PoseOdometer()
        self._thorough = thorough
        self._view: View | None = None
        self._start = self._looked = _Start(0, None)
        self._gap = _FIRST
        self._wanted = [_ENOUGH, _ENOUGH]
        self._moving = [False, False]
        self._vigilant_until = self._failures = 0

    def is_due(self, stamp: int) -> bool:
        """Whether a step is under way, or would start at `stamp`."""
        wait = _STRIDE * max(self._failures - _PATIENCE, 1) if self._is_eager(stamp) else _RELAXED
        return self._view is not None or stamp >= self._start.stamp + min(wait, _RELAXED)

    def hurry(self, stamp: int) -> None:
        self._vigilant_until = stamp + _VIGIL

    def add(self, stamp: int, pose: Pose | None, view: Callable[[], View | None]) -> bool:
        """Call it for each reading, with the sensor's pose by TF. True if that ended a step.

        The pose only decides when to measure. `view` is called if the reading is needed.
        """
        self._look(stamp, pose)
        before, elapsed = self._view, stamp - self._start.stamp
        if elapsed < 0.85 * self._gap or not self.is_due(stamp):
            return False
        if before is None:
            self._begin(stamp, pose, view())
            return False
        self._view, after = None, view()
        step, load = Measured(None, 1.0) if after is None else self._measure(before, after, elapsed)
        self._gap = min(max(int(elapsed / max(load, 0.1)), _SHORTEST), _LONGEST)
        self._failures = 0 if step else self._failures + 1
        if step:
            self._record(stamp, pose, step)
        # Joined steps add up to a stride, if they have lengths.
        if self.is_due(stamp + _STRIDE * (self.METRIC and bool(step))) and self._is_eager(stamp):
            self._begin(stamp, pose, after)
        return bool(step)

    @abstractmethod
    def _measure(self, before: View, after: View, elapsed: int) -> Measured: ...

    def _is_eager(self, stamp: int) -> bool:
        wanted = any(left > 0 and now for left, now in zip(self._wanted, self._moving, strict=True))
        return self._thorough or wanted or stamp < self._vigilant_until

    def _begin(self, stamp: int, pose: Pose | None, view: View | None) -> None:
        self._start, self._view = _Start(stamp, pose), view
        self._failures += view is None

    def _look(self, stamp: int, pose: Pose | None) -> None:
        then, before = self._looked
        if stamp - then >= _STRIDE or not before:
            motion = pose.distance(before) if pose and before else (0.0, 0.0)
            least = (MOVING * (stamp - then) / SECOND).tolist()
            self._moving = [one > limit for one, limit in zip(motion, least, strict=True)]
            self._looked = _Start(stamp, pose)

    def _record(self, stamp: int, pose: Pose | None, step: Pose) -> None:
        then, before = self._start
        self.path.add_step(then, stamp, step)
        seconds = max(stamp - then, 0 if self.METRIC else _STRIDE) / SECOND
        self._wanted = [
            left - seconds * now for left, now in zip(self._wanted, self._moving, strict=True)
        ]
        if pose and before:
            expected = before.inverse() @ pose
            sizes = expected.distance(Pose())
            if not self.METRIC:
                x, y, z = (sizes[0] * one for one in step.translation)
                step = Pose((x, y, z) if x or y or z else expected.translation, step.rotation)
            misses = zip(step.distance(expected), sizes, _LEAST, strict=True)
            if any(miss > max(_SURPRISE * size, least) for miss, size, least in misses):
                self.hurry(stamp)
