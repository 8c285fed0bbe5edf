"""What node tests do all the time."""

import sys
from pathlib import Path

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from tracking_nodes.core.stream.readings import Boxes
from tracking_nodes.messages.convert import message_type
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE, read_statuses
from tracking_nodes.ros.build import message_class
from tracking_nodes.ros.local_graph import LocalGraph

PATIENCE = 90
"""Long enough for a cold compile on a busy machine. No test waits this long when it passes."""


class Graph(LocalGraph):
    def __init__(self, logs):
        super().__init__(logs)
        self._reports = {}

    def until(self, condition, seconds=PATIENCE):
        assert self.wait(condition, seconds), f"timed out; statuses: {self._latest()}"

    def idle(self, seconds):
        self.wait(lambda: False, seconds)

    def start_probe(self, *arguments):
        script = str(Path(__file__).with_name("probe.py"))
        return self.start("probe", [sys.executable, script, "--ros-args", *arguments])

    def publisher(self, topic, kind, qos=10):
        name = kind if isinstance(kind, str) else message_type(kind)
        return self.node.create_publisher(message_class(name), topic, qos)

    def connected(self, topic, kind, qos=10):
        publisher = self.publisher(topic, kind, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def boxes(self, topic="tracker/target"):
        return self.listen(topic, message_type(Boxes), 1000)

    def status(self, node, accept=lambda status: True, seconds=PATIENCE, meanwhile=lambda: None):
        """The next status of `node` that `accept` likes, or that holds it if it is text."""
        topic = f"{node.rpartition('/')[0]}/diagnostics"
        if topic not in self._reports:
            self._reports[topic] = self.listen(topic, DIAGNOSTICS_TYPE)
        reports, first = self._reports[topic], len(self._reports[topic])
        test = accept if callable(accept) else lambda status: accept in status.message

        def find():
            statuses = (status for report in reports[first:] for status in read_statuses(report))
            return next((one for one in statuses if one.node == node and test(one)), None)

        self.until(lambda: meanwhile() or find(), seconds)
        return find()

    def call(self, service, kind=Trigger, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        if not self.wait(future.done, 30):
            # Fast DDS drops an answer if the server has yet to discover the client's reader.
            future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def set(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(f"{node}/set_parameters", SetParameters, parameters=parameters).results[0]

    def _latest(self):
        reports = (report for reports in self._reports.values() for report in reports)
        return {one.node: one.message for report in reports for one in read_statuses(report)}
