"""Decides when a check measures a sensor's own motion, so that it takes little time.

Steps follow each other closely while the robot makes a motion that would settle an open question,
and while they disagree with TF. Otherwise one step in a few seconds keeps watch.
"""

import math

from tracking_nodes.core.estimation.strides import MOVING
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds

STRIDE = nanoseconds(0.25)
"""Between the starts of close steps, and between looks at TF's speed."""
TRAVEL, TURN, CHANGE = range(3)
"""The kinds of motion. A change of speed shows a time offset."""

_RELAXED = 6 * SECOND
"""Between steps that only keep watch."""
_MOST = 10 * SECOND
"""Of close steps for each kind of motion. What those leave open is too slight to be a fault."""
_VIGIL = SECOND
"""How long steps follow closely after a change of speed, or a step that disagrees."""
_CHANGED = 0.08
"""m/s or rad/s, since the last change."""
_LEAP = 1.6
"""The ratio of the speeds at two looks in a row."""
_PATIENCE = 6
"""Failed steps in a row, after which each failure adds a stride to the wait."""
_SLOWEST = MOVING.tolist()


class StepSchedule:
    def __init__(self, thorough: bool) -> None:
        self._thorough = thorough
        self.open = [True, True, True]
        """For each kind of motion, whether a verdict is waiting for it."""
        self.speeds = 0.0, 0.0
        """By TF, in m/s and rad/s."""
        self._steady = self.speeds
        self._left, self._wanted = [_MOST] * 3, [False] * 3
        self._looked: tuple[int, Pose | None] = 0, None
        self._changed_until = self._vigilant_until = self._failures = 0

    @property
    def is_turning(self) -> bool:
        return self.speeds[TURN] > _SLOWEST[TURN]

    def is_eager(self, stamp: int) -> bool:
        return self._thorough or any(self._wanted) or stamp < self._vigilant_until

    def wait(self, stamp: int) -> int:
        """From the start of one step to that of the next."""
        if not self.is_eager(stamp):
            return _RELAXED
        return min(STRIDE * max(self._failures - _PATIENCE, 1), _RELAXED)

    def expedite(self, stamp: int) -> None:
        self._vigilant_until = stamp + _VIGIL

    def count(self, spent: int | None) -> None:
        """A step that took so long, or that failed."""
        self._failures = 0 if spent else self._failures + 1
        for kind, wanted in enumerate(self._wanted):
            self._left[kind] -= (spent or STRIDE // 2) * wanted

    def look(self, stamp: int, pose: Pose | None) -> None:
        """`pose` is the sensor's by TF."""
        then, before = self._looked
        if stamp - then < STRIDE and before:
            return
        metres, radians = pose.distance(before) if pose and before else (0.0, 0.0)
        seconds, last = max(stamp - then, 1) / SECOND, self.speeds[TRAVEL]
        self._looked, self.speeds = (stamp, pose), (metres / seconds, radians / seconds)
        if math.dist(self.speeds, self._steady) > _CHANGED:
            self._steady, self._changed_until = self.speeds, stamp + _VIGIL
            # No robot stops dead or leaps ahead, but odometry does when it hangs or slips.
            if pose == before or self.speeds[TRAVEL] > _LEAP * last > 2 * _CHANGED:
                self.expedite(stamp)
        made = self.speeds[TRAVEL] > _SLOWEST[TRAVEL], self.is_turning, stamp < self._changed_until
        self._wanted = [
            now and waits and left > 0
            for now, waits, left in zip(made, self.open, self._left, strict=True)
        ]
