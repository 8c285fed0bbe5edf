"""Goals for Nav2's `goal_pose`, each of which replaces the last."""

import math

from tracking_nodes.core.following.result import FloorPose

_PERIOD, _MOVED = 1.0, 0.3
"""Seconds and metres between goals. Each one makes Nav2 plan again, by default at 1 Hz."""


class Goals:
    def __init__(self) -> None:
        self._sent: complex | None = None
        self._time = -math.inf

    def behind(
        self, person: complex, robot: FloorPose, distance: float, time: float
    ) -> FloorPose | None:
        """`distance` short of the person, if that is news."""
        towards = FloorPose.facing(person, person - robot.place).heading
        if abs(person - robot.place) <= distance:
            return self.stop(robot)
        place = person - distance * towards
        last = robot.place if self._sent is None else self._sent
        if abs(place - last) < _MOVED or time - self._time < _PERIOD:
            return None
        self._sent, self._time = place, time
        return FloorPose(place, towards)

    def stop(self, robot: FloorPose | None) -> FloorPose | None:
        """A topic cannot cancel a goal, so the robot is sent to where it is, once."""
        under_way, self._sent = self._sent is not None, None
        return robot if under_way else None
