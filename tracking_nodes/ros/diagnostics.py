"""Publishes a node's status on `diagnostics`, and logs each problem when it appears."""

import re
import time
from collections.abc import Mapping

from rclpy.node import Node

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.text import printable
from tracking_nodes.messages.diagnostics import DIAGNOSTICS_TYPE, Status, diagnostics_message
from tracking_nodes.ros.build import build, message_class

PENDING = "pending "
"""Begins the subject of what is no problem yet, but is worth a line in the log."""
_REPEAT = 30.0
"""Seconds for which a problem must have been gone, before it is logged again."""


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(message_class(DIAGNOSTICS_TYPE), "diagnostics", 10)
        self._logged: dict[tuple[Level, str, str], float] = {}

    def publish(self, diagnostics: list[Diagnostic], values: Mapping[str, object]) -> None:
        diagnostics = sorted(diagnostics, key=lambda diagnostic: -diagnostic.level)
        status = Status(
            self._node.get_fully_qualified_name().lstrip("/"),
            diagnostics[0].level if diagnostics else Level.OK,
            " | ".join(diagnostic.text for diagnostic in diagnostics) or "ok",
            {name: str(value) for name, value in values.items()},
        )
        stamp = self._node.get_clock().now().nanoseconds
        self._publisher.publish(build(diagnostics_message(status, stamp)))
        self._log(diagnostics)

    def _log(self, diagnostics: list[Diagnostic]) -> None:
        now, logger = time.monotonic(), self._node.get_logger()
        self._logged = {key: at for key, at in self._logged.items() if now - at < _REPEAT}
        for level, subject, text, _, silence, *_ in diagnostics:
            quiet = level is Level.OK and not subject.startswith(PENDING)
            # Another cause under the same subject is news, and another figure is not.
            key = level, subject, "" if silence else re.sub(r"[-\d.]+", "", text)
            known, self._logged[key] = key in self._logged, now
            if quiet or known:
                continue
            text = printable(text)
            if level is Level.ERROR:
                logger.error(text)
            elif level is Level.WARN:
                logger.warning(text)
            else:
                logger.info(text)
