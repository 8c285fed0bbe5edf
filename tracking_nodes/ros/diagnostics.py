"""Publishes a node's findings on `diagnostics`, and logs each problem when it appears."""

import time
from collections.abc import Mapping

from rclpy.node import Node

from tracking_nodes.core.health import Finding, Level
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE, Status, diagnostics_message
from tracking_nodes.ros.build import build, message_class

_REPEAT = 30.0
"""Seconds before the same problem is logged again."""


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(message_class(DIAGNOSTICS_TYPE), "diagnostics", 10)
        self._logged: dict[tuple[Level, str], float] = {}

    def publish(self, findings: list[Finding], values: Mapping[str, object]) -> None:
        findings = sorted(findings, key=lambda finding: -finding.level)
        status = Status(
            self._node.get_fully_qualified_name().lstrip("/"),
            findings[0].level if findings else Level.OK,
            " | ".join(finding.text for finding in findings) or "ok",
            {name: str(value) for name, value in values.items()},
        )
        stamp = self._node.get_clock().now().nanoseconds
        self._publisher.publish(build(diagnostics_message(status, stamp)))
        self._log(findings)

    def _log(self, findings: list[Finding]) -> None:
        now, logger = time.monotonic(), self._node.get_logger()
        self._logged = {key: at for key, at in self._logged.items() if now - at < _REPEAT}
        for level, subject, text in findings:
            if level is Level.OK or (level, subject) in self._logged:
                continue
            self._logged[level, subject] = now
            if level is Level.ERROR:
                logger.error(text)
            else:
                logger.warning(text)
