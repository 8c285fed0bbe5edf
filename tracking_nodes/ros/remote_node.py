"""A running node's parameters and services, for a command that is not a node itself."""

import os
from typing import Any

from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.exceptions import NameValidationException
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.ros.private_node import PrivateNode

_DISCOVERY = 5.0
_STRAGGLERS = 1.5
"""Seconds that discovery gets after the first node, to show a second."""
_PREFERRED = "/loop_closure"
"""Among several, it is the one that is meant without a name."""
_ANSWER = 120.0


class RemoteError(ExpectedError):
    """Another node is absent, or did not do what was asked."""


class RemoteNode(PrivateNode):
    """Joins the graph that the environment names. Use with `contextlib.closing`."""

    def __init__(self, name: str | None) -> None:
        """Without a name, it is the only node that offers the service."""
        self._name = f"/{name.strip('/')}" if name else ""
        super().__init__(f"_tracking_nodes_{os.getpid()}", start_parameter_services=False)
        self._clients: dict[str, Any] = {}

    def trigger(self, service: str, parameter: str, value: str) -> str:
        """Sets a parameter and calls a Trigger. Unless that succeeds, the parameter is put back."""
        self._name = self._name or self._only_server(service)
        self._client(service, Trigger)
        (before,) = self._call("get_parameters", GetParameters, names=[parameter]).values
        try:
            self._set(Parameter(parameter, value=value).to_parameter_msg())
            response = self._call(service, Trigger)
            if not response.success:
                raise RemoteError(response.message)
        except (RemoteError, KeyboardInterrupt):
            if self._clients[service].service_is_ready():
                self._set(ParameterMessage(name=parameter, value=before))
            raise
        return str(response.message)

    def _set(self, parameter: ParameterMessage) -> None:
        (result,) = self._call("set_parameters", SetParameters, parameters=[parameter]).results
        if not result.successful:
            raise RemoteError(f"{self._name} refused {parameter.name}: {result.reason}")

    def _call(self, service: str, kind: Any, **fields: Any) -> Any:
        client = self._client(service, kind)
        future = client.call_async(kind.Request(**fields))
        self.wait(lambda: future.done() or not client.service_is_ready(), _ANSWER)
        if not future.done():
            raise RemoteError(f"{self._name} did not answer {service}; see its log")
        return future.result()

    def _client(self, service: str, kind: Any) -> Any:
        if service not in self._clients:
            try:
                self._clients[service] = self.node.create_client(kind, f"{self._name}/{service}")
            except NameValidationException:
                raise RemoteError(f"{self._name} is not a valid node name") from None
        if not self.wait(self._clients[service].service_is_ready, _DISCOVERY):
            raise RemoteError(f"no node {self._name} offers {service}; {self._cure(service)}")
        return self._clients[service]

    def _only_server(self, service: str) -> str:
        if self.wait(lambda: self._servers(service), _DISCOVERY):
            self.wait(lambda: len(self._servers(service)) > 1, _STRAGGLERS)
        if _PREFERRED in (servers := self._servers(service)):
            return _PREFERRED
        if len(servers) != 1:
            count = "several nodes offer" if servers else "no node offers"
            raise RemoteError(f"{count} {service}; {self._cure(service)}")
        return servers[0]

    def _servers(self, service: str) -> list[str]:
        offered = (name.rpartition("/") for name, _ in self.node.get_service_names_and_types())
        return sorted({node for node, _, last in offered if last == service} - {self._name})

    def _cure(self, service: str) -> str:
        if others := self._servers(service):
            return f"choose {' or '.join(others[:5])} with --node"
        return "start it, or check ROS_DOMAIN_ID"
