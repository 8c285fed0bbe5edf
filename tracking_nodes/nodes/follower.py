"""The `follower` node. It adds the services, and the stops that no step would make."""

import math
import time
from dataclasses import replace
from typing import Any, cast

from rclpy.duration import Duration

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.following import topics
from tracking_nodes.core.following.follower import Follower
from tracking_nodes.core.following.parameters import OFF, TWIST_STAMPED
from tracking_nodes.core.following.result import Followed
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.outputs import Output, Step
from tracking_nodes.core.stream.readings import Reading, Twist, TwistStamped
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.lock_step import TOPIC as RECEIPTS
from tracking_nodes.ros.outputs import OutputPublisher

_LOCK_STEP_TIMEOUT = 10.0
"""Seconds. In lock step the objects wait for the slowest node, which is not a sensor's silence."""
_REPEAT = 0.1
"""Seconds between the stops that are sent while nothing arrives."""
_LAST_WORDS = Duration(seconds=0.3)


class FollowerNode(CapabilityNode):
    def __init__(self) -> None:
        super().__init__()
        self._follower = cast(Follower, self.pipeline.capability)
        self._commands: OutputPublisher | None = None
        if (mode := self._follower.parameters.cmd_vel) != OFF:
            kind = TwistStamped if mode == TWIST_STAMPED else Twist
            self._commands = OutputPublisher(self, replace(topics.COMMAND, kind=kind))
        self._stepped = self._halted = -math.inf
        self._active = False
        """Whether someone was chosen at the last step, so that the robot may be moving."""
        self.serve("follow_nearest", self._follow_nearest)
        self.serve("stop", self._follower.release)

    def outputs(self) -> list[Output[Any]]:
        """What moves a robot has no publisher until it is switched on."""
        unused = [topics.COMMAND] if self.values["nav2_goals"] else [topics.COMMAND, topics.GOAL]
        return [one for one in super().outputs() if one not in unused]

    def publish(self, step: Step[Followed]) -> None:
        self._stepped = time.monotonic()
        self._send(step)

    def work(self) -> float:
        sleep = super().work()
        follower, channels = self._follower, self.pipeline.matcher.channels
        if not self._in_lock_step():
            # A stop gesture does not wait for the objects of its stamp.
            for one in (topics.GESTURES, topics.POSES):
                follower.heed_stop(channels[one.name].queue)
        if self._active and not follower.engaged:
            self._halt()
        if not follower.engaged:
            return sleep
        if not self.paused and (left := self._time_left()) > 0:
            return min(sleep, left)
        if time.monotonic() - self._halted >= _REPEAT:
            self._halt("it is paused" if self.paused else "no objects arrive; check fusion and TF")
        return min(sleep, _REPEAT)

    def flush(self) -> None:
        """Objects that were held back until the inputs fell silent are too old to drive by."""
        if not self._follower.engaged:
            super().flush()

    def destroy_node(self) -> None:
        try:
            if self._active:
                self._follower.release()
                self._halt()
                moving = [self.resolve_topic_name(o.topic) for o in (topics.COMMAND, topics.GOAL)]
                for publisher in self.publishers:
                    if publisher.topic_name in moving:
                        publisher.wait_for_all_acked(_LAST_WORDS)
        finally:
            super().destroy_node()

    def _in_lock_step(self) -> bool:
        """A recorder that listens to the receipts must not lengthen the timeout."""
        if not self._receipts.wanted:
            return False
        listeners = self.get_subscriptions_info_by_topic(self.resolve_topic_name(RECEIPTS))
        return any(one.node_name == "player" for one in listeners)

    def _time_left(self) -> float:
        timeout = _LOCK_STEP_TIMEOUT if self._in_lock_step() else self._follower.parameters.timeout
        return self._stepped + timeout - time.monotonic()

    def _follow_nearest(self) -> str:
        if self.paused or self._time_left() <= 0:
            raise DataError("no objects arrive; start fusion, or call ~/resume")
        return self._follower.follow_nearest()

    def _halt(self, reason: str = "") -> None:
        self._halted = time.monotonic()
        result = self._follower.halt(reason)
        self._send(Step(self._follower, SyncedInputs(Reading(0, "")), result, flushed=True))

    def _send(self, step: Step[Followed]) -> None:
        self._active = self._follower.engaged
        if self._commands and self._commands.wanted:
            # A base's controller drops a command whose stamp is not recent.
            now = self.get_clock().now().nanoseconds
            for command in step.output(topics.COMMAND):
                self._commands.publish(replace(command, stamp=now))
        super().publish(step)
