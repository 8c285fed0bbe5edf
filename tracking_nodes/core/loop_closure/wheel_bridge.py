"""Notices gaps in visual odometry through which the odometry on TF followed the robot."""

from collections import deque

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Odometry

_LEAST_MOTION = 0.05
"""Metres or radians that the wheels must add to the camera's step. Less may be noise."""
_GAPS = 10
"""Gaps that are remembered, since a keyframe may arrive some poses after its gap."""


class WheelBridge:
    def __init__(self) -> None:
        self._last: tuple[Odometry, Pose] | None = None
        self._gaps: deque[tuple[int, int]] = deque(maxlen=_GAPS)

    def add(self, odometry: Odometry, on_tf: Pose | None) -> None:
        """Visual odometry leaves out the motion in a gap, so the two differ by that motion."""
        if on_tf is None:
            return
        if self._last:
            before, before_on_tf = self._last
            seen, rolled = before.pose.inverse() @ odometry.pose, before_on_tf.inverse() @ on_tf
            if max(seen.distance(rolled)) > _LEAST_MOTION:
                self._gaps.append((before.stamp, odometry.stamp))
        self._last = odometry, on_tf

    def covers(self, stamp: int) -> bool:
        return any(first < stamp <= last for first, last in self._gaps)
