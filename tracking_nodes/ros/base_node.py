"""What every node has: checked parameters, diagnostics, and reset, pause and resume."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, ExpectedError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import Spec
from tracking_nodes.core.stream.checkpoint import Checkpoint
from tracking_nodes.ros import distro, parameters, transport
from tracking_nodes.ros.diagnostics import Diagnostics
from tracking_nodes.ros.restarts import Restarts

IDLE = 0.2
"""Seconds that a node with nothing to do may sleep."""
_REPORT_PERIOD = 0.5
_INCIDENT_LIFE = 5.0


@dataclass
class Timer:
    """On the steady clock: watchdogs must run when simulated time stands still."""

    period: float
    callback: Callable[[], None]
    due: float

    def run_if_due(self) -> None:
        if (late := time.monotonic() - self.due) >= 0:
            self.due += (late // self.period + 1) * self.period
            self.callback()


class BaseNode(Node):
    PROFILE = transport.RECEIVER
    composed = False
    """Whether it shares its process with other nodes."""
    in_graph = False
    """Whether rclpy's part of it exists, even if the rest of its start has failed."""
    urgent = False
    """Set by a callback whose work should not wait for a look at the other subscriptions."""

    def __init__(self, name: str, specs: Mapping[str, Spec]) -> None:
        with transport.fast_dds_profile(self.PROFILE):
            super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.in_graph = True
        self.values = parameters.declare(self, name, specs, self.reconfigure)
        self.paused = False
        self.finished = False
        self.published: dict[str, int] = {}
        """How many messages each `OutputPublisher` has sent, by topic."""
        self.edges_heard: dict[str, int] = {}
        """How many edges have come, by topic, if it listens to TF."""
        self._incidents: dict[str, tuple[float, Diagnostic]] = {}
        self._diagnostics = Diagnostics(self)
        self._restarts: Restarts | None = None
        self.schedule: list[Timer] = []
        self._born = time.monotonic()
        self.every(_REPORT_PERIOD, self.report)
        self.serve("reset", self.reset)
        self.serve("pause", lambda: setattr(self, "paused", True))
        self.serve("resume", lambda: setattr(self, "paused", False))
        self.get_logger().info(distro.describe())

    def declare_parameters(self, namespace: str, given: Any, ignore_override: bool = False) -> Any:
        """ROS reads `[]` as no value, which rclpy refuses to declare. Empty text means the same."""
        given = [(one[0], "", *one[2:]) if one[1:2] == (None,) else one for one in given]
        return super().declare_parameters(namespace, given, ignore_override)

    def get_clock(self) -> Any:
        """/clock is read only here, when someone asks the time, so that its ticks wake nobody."""
        for subscription in filter(is_clock, self.subscriptions):
            take_message(subscription)
        return super().get_clock()

    @classmethod
    def warm_up(cls) -> None:
        """Slow preparation, done before the node joins the graph."""

    def work(self) -> float:
        """Called whenever the waiting callbacks have run. Returns how long it may sleep."""
        return IDLE

    def reset(self) -> None:
        """Returns to the state after start-up."""

    def reconfigure(self, changes: dict[str, Any]) -> None:
        """Takes checked values for live parameters, or raises ExpectedError."""

    def diagnostics(self) -> list[Diagnostic]:
        return []

    def figures(self) -> Mapping[str, object]:
        """The key-value pairs of its diagnostics."""
        return {}

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """All timers count from the node's start, so that they share wake-ups."""
        self.schedule.append(Timer(seconds, callback, self._born + seconds))

    def listen_to_tf(self, take: Callable[[Edge], None]) -> None:
        """Calls `take` with every valid edge, and reports the others."""
        topics = [self.resolve_topic_name(name) for name in ("/tf", "/tf_static")]
        self.edges_heard = dict.fromkeys(topics, 0)

        def check(edge: Edge) -> None:
            self.edges_heard[topics[edge.static]] += 1
            try:
                take(edge.checked())
            except DataError as error:
                self.incident(f"edge {edge}", str(error))

        self._tf_listener = distro.listen_to_tf(self, check)

    def mind_restarts(self, checkpoint: Checkpoint) -> Restarts:
        """From now on it reports a restart, and passes `checkpoint` from process to process."""
        self._restarts = Restarts(self, checkpoint)
        return self._restarts

    def look_back(self) -> None:
        if not (restarts := self._restarts):
            return
        if restarts.look():
            text = f"restarted while the rest ran on (restart {restarts.count})"
            self.incident("restart", text, Level.WARN)
        restarts.store()
        if restarts.problem:
            self.get_logger().warning(restarts.problem, once=True)

    def destroy_node(self) -> None:
        if self._restarts:
            self._restarts.close()
        super().destroy_node()

    def incident(self, subject: str, text: str, level: Level = Level.ERROR) -> None:
        """Reports something that happened once, for long enough to be seen."""
        self._incidents[subject] = (time.monotonic(), Diagnostic(level, subject, text))

    def report(self) -> None:
        self.look_back()
        recent = time.monotonic() - _INCIDENT_LIFE
        self._incidents = {key: kept for key, kept in self._incidents.items() if kept[0] > recent}
        if self.paused:
            diagnostics = [Diagnostic(Level.WARN, "paused", "paused; call ~/resume")]
        else:
            diagnostics = self.diagnostics() + [
                diagnostic for _, diagnostic in self._incidents.values()
            ]
        self._diagnostics.publish(diagnostics, self.figures())

    def serve(self, name: str, action: Callable[[], str | None]) -> None:
        """Offers the Trigger `~/name`. It answers with the text that `action` returns or raises."""

        def respond(request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message = action() or ""
                response.success = True
            except ExpectedError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, f"~/{name}", respond)


def is_clock(subscription: Subscription) -> bool:
    """rclpy subscribes with a queue of one, which always holds the newest tick."""
    return subscription.msg_type is Clock


def take_message(subscription: Subscription) -> None:
    """Passes the oldest waiting message, if there is one, to the subscription's callback."""
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    if taken:
        subscription.callback(taken[0])
