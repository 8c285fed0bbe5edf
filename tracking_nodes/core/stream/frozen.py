"""Notices a driver that keeps sending one reading with new stamps."""

from collections.abc import Callable

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.verdicts import Aspect, State, Verdict, passed

_MOVED = 0.05, 0.05
"""Metres and radians of motion, over which a working sensor's readings must change."""
_LASTING = 3
"""Repeats in a row. A driver that fills up its rate with copies sends fewer."""
_SKIP = 16
"""Of an image, one pixel in so many each way is compared."""


class FrozenWatch:
    """A simulator without noise repeats itself at rest, so it takes a motion to tell."""

    def __init__(self, sensor: str, called: str) -> None:
        text = f"{called} is frozen: it repeats one reading as the robot moves"
        self._fault = Verdict(sensor, Aspect.MOTION, State.WRONG, text, "restart its driver", True)
        self._verdict: Verdict | None = None
        self._sample = b""
        self._first = self._stamp = self._repeats = 0
        self._pose: Pose | None = None

    def is_frozen(self, stamp: int, content: Array, pose: Callable[[], Pose | None]) -> bool:
        """`pose` gives the robot's by some other sensor, and is called only for a repeat."""
        sample = (content[::_SKIP, ::_SKIP] if content.ndim > 1 else content).tobytes()
        # Readings that show nothing are alike without being frozen.
        if sample != self._sample or sample[content.itemsize :] == sample[: -content.itemsize]:
            if self._verdict is self._fault:
                self._verdict = passed(self._fault, stamp - self._first)
            self._sample, self._first, self._repeats, self._pose = sample, stamp, 0, None
        elif stamp != self._stamp and (now := pose()):
            self._pose, self._repeats = self._pose or now, self._repeats + 1
            metres, radians = now.distance(self._pose)
            if self._repeats >= _LASTING and (metres > _MOVED[0] or radians > _MOVED[1]):
                self._verdict = self._fault
        self._stamp = stamp
        return self._verdict is self._fault

    def is_stale(self, stamp: int, content: Array, pose: Callable[[], Pose | None]) -> bool:
        """As `is_frozen`, but from the first repeat on, for an input that a step can do without."""
        return self.is_frozen(stamp, content, pose) or self._repeats > 0

    def verdicts(self) -> list[Verdict]:
        return [self._verdict] if self._verdict else []
