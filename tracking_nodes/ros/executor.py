"""Waits for one node's messages, service calls and timers, at a fraction of rclpy's cost.

rclpy's executor builds a wait set, a timer and a task for every message. This one keeps its wait
set and calls subscriptions directly. What is rare it leaves to rclpy: services, clients and the
watchers for QoS faults.
"""

import time
from typing import Any

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.subscription import Subscription

from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.ros.base_node import BaseNode, is_clock, take_message

_DRAIN = 0.05
"""Seconds of callbacks after which the node's work gets its turn anyway."""
_SLEPT = 0.003
"""Seconds of waiting that show that there is no backlog."""
_QOS_PERIOD = 1.0
"""Seconds between looks for QoS faults, which are only logged."""


class Executor:
    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._rare = _RareCallbacks(context=node.context)
        self._rare.add_node(node)
        self._wait_set: Any = None
        self._sizes = (-1, -1, -1)
        node.every(_QOS_PERIOD, self._rare.run_ready)

    def spin_once(self, seconds: float) -> None:
        """Waits up to so long for something to do, and then runs every callback that is ready.

        Taking in all that waits before working is what lets a node skip to the newest data.
        """
        node, began = self._node, time.monotonic()
        node.urgent = False
        busy = self._run_ready(min(seconds, *(timer.due - began for timer in node.schedule)))
        woke = time.monotonic()
        if node.urgent and woke - began > _SLEPT:
            busy = False
        while busy and time.monotonic() < woke + _DRAIN:
            busy = self._run_ready(0.0)
        for timer in node.schedule:
            timer.run_if_due()

    def _run_ready(self, seconds: float) -> bool:
        """Takes one message from each subscription in turn. False if nothing came in time."""
        subscriptions = [one for one in self._node.subscriptions if not is_clock(one)]
        wait_set = self._wait(subscriptions, max(seconds, 0.0))
        ready = wait_set.get_ready_entities("subscription")
        for one in subscriptions if ready else ():
            if one.handle.pointer in ready:
                take_message(one)
        if called := any(map(wait_set.get_ready_entities, ("service", "client"))):
            self._rare.run_ready()
        return bool(ready) or called

    def _wait(self, subscriptions: list[Subscription], seconds: float) -> Any:
        clients, services = list(self._node.clients), list(self._node.services)
        if (sizes := (len(subscriptions), len(clients), len(services))) != self._sizes:
            self._sizes, guards, timers, events = sizes, 0, 0, 0
            self._wait_set = rclpy_implementation.WaitSet(
                sizes[0], guards, timers, *sizes[1:], events, self._node.context.handle
            )
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        for client in clients:
            wait_set.add_client(client.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(nanoseconds(seconds))
        return wait_set


class _RareCallbacks(SingleThreadedExecutor):
    def can_execute(self, entity: Any) -> bool:
        return not isinstance(entity, Subscription) and super().can_execute(entity)

    def run_ready(self) -> None:
        # An answer's future schedules its callbacks for the next pass.
        if self._run_pass():
            self._run_pass()

    def _run_pass(self) -> bool:
        """`spin_once` until nothing is left. False if there was nothing to do."""
        ran = False
        while True:
            try:
                handler, _, _ = self.wait_for_ready_callbacks(timeout_sec=0.0)
            except TimeoutException:
                return ran
            handler()
            if error := handler.exception():
                raise error
            ran = True
