"""The `gesture` node. Only a live node acts on the bindings."""

from functools import partial
from typing import Any, cast

from std_srvs.srv import Trigger

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, FileError
from tracking_nodes.core.gesture.bindings import Binding
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.gesture.hand import Gestured
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.ros.user_messages import user_message

_QUEUE = 10


class GestureNode(CapabilityNode):
    def __init__(self) -> None:
        super().__init__()
        self._bound_clients: dict[str, Any] = {}
        self._bound_messages: dict[Binding, tuple[Any, Any]] = {}
        self._calls: dict[str, Any] = {}
        """By service: the future of its last call."""
        for one in cast(Gesture, self.pipeline.capability).bindings.table:
            if one.topic:
                self._bound_messages[one] = self._open_topic(one)
            elif one.service not in self._bound_clients:
                self._bound_clients[one.service] = self.create_client(Trigger, one.service)

    def publish(self, step: Step[Gestured]) -> None:
        super().publish(step)
        for one in step.result.actions:
            if one.service:
                self._call(one)
                continue
            publisher, message = self._bound_messages[one]
            if hasattr(message, "header") and "stamp" not in one.message.get("header", {}):
                message.header.stamp = self.get_clock().now().to_msg()
            publisher.publish(message)

    def diagnostics(self) -> list[Diagnostic]:
        absent = [
            one.srv_name for one in self._bound_clients.values() if not one.service_is_ready()
        ]
        text = f"no node offers the bound Trigger service {', '.join(absent)}"
        found = [Diagnostic(Level.WARN, "bindings", text, silence=True)] if absent else []
        return self._excuse_silence(found) + super().diagnostics()

    def _open_topic(self, binding: Binding) -> tuple[Any, Any]:
        """Its publisher and its message."""
        try:
            message = user_message(binding.type, binding.message)
            topic = self.resolve_topic_name(binding.topic)
            if any(
                one.topic_name == topic and one.msg_type is not type(message)
                for one in self.publishers
            ):
                raise DataError(f"this node already publishes another type on {topic}")
        except DataError as error:
            raise FileError(f"{self.values['bindings_file']}: {binding.gesture}: {error}") from None
        return self.create_publisher(type(message), binding.topic, _QUEUE), message

    def _call(self, binding: Binding) -> None:
        """A call is never held back: a service that comes up later must not get a stale command."""
        client = self._bound_clients[binding.service]
        if not client.service_is_ready():
            self._failed(binding, "no node offers it")
            return
        if (last := self._calls.get(binding.service)) and not last.done():
            client.remove_pending_request(last)
        self._calls[binding.service] = future = client.call_async(Trigger.Request())
        future.add_done_callback(partial(self._answered, binding))

    def _answered(self, binding: Binding, future: Any) -> None:
        if (response := future.result()) and not response.success:
            self._failed(binding, response.message or "it refused")

    def _failed(self, binding: Binding, why: str) -> None:
        text = f"{binding.gesture} called {binding.service} in vain: {why}"
        self.incident(f"binding {binding.service}", text, Level.WARN)
