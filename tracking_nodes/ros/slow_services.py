"""Triggers whose work runs on a thread, while the node carries on."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node
from std_srvs.srv import Trigger

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stream.background import Background


class ServiceJob(NamedTuple):
    work: Callable[[], Any]
    """Runs on the thread, so it shares nothing that the node changes."""
    finish: Callable[[Any], str]
    """Runs on the node's thread with the result, and gives the answer."""


class SlowServices:
    """Offers `~/name` for each action, one call at a time. Call `answer` several times a second.

    An ExpectedError from an action or its job is the answer of a call that failed.
    """

    def __init__(self, node: Node, actions: Mapping[str, Callable[[], ServiceJob]]) -> None:
        self._node = node
        self._background = Background()
        self._open: tuple[str, ServiceJob, Callable[[Trigger.Response], None]] | None = None
        for name, action in actions.items():
            service = node.create_service(Trigger, f"~/{name}", lambda _, response: response)
            # rclpy answers as soon as a callback returns, and polls a coroutine without rest.
            # So the call is taken over at the point where it would be answered.
            service.send_response = partial(self._begin, name, action, service.send_response)

    def answer(self) -> None:
        if not self._open:
            return
        _, job, send = self._open
        try:
            result = self._background.take(real_time=True)
            if self._background.busy:
                return
            response = Trigger.Response(success=True, message=job.finish(result))
            self._node.get_logger().info(response.message)
        except ExpectedError as error:
            response = self._refusal(error)
        self._open = None
        send(response)

    def close(self) -> None:
        self._background.close()

    def _begin(
        self,
        name: str,
        action: Callable[[], ServiceJob],
        send: Callable[[Trigger.Response, Any], None],
        blank: Trigger.Response,
        caller: Any,
    ) -> None:
        try:
            if self._open:
                raise ExpectedError(f"~/{self._open[0]} is still at work; call again after it")
            job = action()
        except ExpectedError as error:
            send(self._refusal(error), caller)
            return
        self._open = name, job, lambda response: send(response, caller)
        self._background.start(job.work, real_time=True)

    def _refusal(self, error: ExpectedError) -> Trigger.Response:
        self._node.get_logger().warning(str(error))
        return Trigger.Response(success=False, message=str(error))
