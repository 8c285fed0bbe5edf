"""The `touch` node."""

import time
from typing import cast

from rclpy.duration import Duration

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.touch.events import TouchFrame
from tracking_nodes.core.touch.touch import Touch
from tracking_nodes.nodes.touch_mouse import MouseOutput
from tracking_nodes.nodes.touch_tuio import TuioOutput
from tracking_nodes.ros.capability_node import CapabilityNode
from tracking_nodes.storage.files import Loaded
from tracking_nodes.storage.screen_file import read_screen, screen_path

_FILE_PERIOD = 0.2
_LOCK_STEP_TIMEOUT = 10.0
"""Seconds. In lock step the hands wait for the slowest node, which is not a sensor's silence."""
_LAST_WORDS = Duration(seconds=0.3)


class TouchNode(CapabilityNode):
    def __init__(self) -> None:
        super().__init__()
        self._touch = cast(Touch, self.pipeline.capability)
        given = self._touch.parameters
        self._mouse = MouseOutput(given.mouse_area) if given.mouse else None
        self._tuio = TuioOutput(given.tuio_host, given.tuio_port) if given.tuio else None
        self._devices = {
            name: one for name, one in (("tuio", self._tuio), ("mouse", self._mouse)) if one
        }
        self._heard = time.monotonic()
        self._file_state: object = None
        self._file_problem = ""
        self._watch_file()
        self.every(_FILE_PERIOD, self._watch_file)
        self.serve("load_screen", self._load)

    def load_files(self) -> list[Loaded]:
        """The screen's file is watched instead, since it may be calibrated while this runs."""
        return []

    def publish(self, step: Step[tuple[TouchFrame, ...]]) -> None:
        super().publish(step)
        for moment in step.result:
            for device in self._devices.values():
                device.send(moment)
        if not step.flushed:
            self._heard = time.monotonic()

    def work(self) -> float:
        sleep = super().work()
        if self._touch.down:
            timeout = (
                _LOCK_STEP_TIMEOUT if self._receipts.wanted else self._touch.parameters.timeout
            )
            left = self._heard + timeout - time.monotonic()
            if self.paused:
                self._touch.release_all()
            elif left <= 0:
                self._touch.time_out()
            sleep = min(sleep, max(left, 0.0))
        self._publish_releases()
        return min(sleep, self._tuio.keep_alive()) if self._tuio else sleep

    def diagnostics(self) -> list[Diagnostic]:
        problems = {name: device.problem for name, device in self._devices.items()}
        problems["screen_file"] = self._file_problem
        found = [Diagnostic(Level.ERROR, name, text) for name, text in problems.items() if text]
        return found + super().diagnostics()

    def destroy_node(self) -> None:
        try:
            self._touch.release_all()
            self._publish_releases()
            if self._tuio:
                self._tuio.close()
            for publisher in self.publishers:
                if publisher.topic_name == self.resolve_topic_name("touch/events"):
                    publisher.wait_for_all_acked(_LAST_WORDS)
        finally:
            super().destroy_node()

    def _publish_releases(self) -> None:
        for step in self.pipeline.flush():
            self.publish(step)

    def _watch_file(self) -> None:
        """A file that cannot be used leaves the last calibration in force."""
        path = screen_path(self._touch.parameters.screen_file)
        try:
            found = path.stat()
            state: object = (path, found.st_ino, found.st_ctime_ns, found.st_size)
        except OSError as error:
            state = (path, error.errno)
            if isinstance(error, FileNotFoundError) and not self._touch.screen:
                self._file_state, self._file_problem = state, ""
        if state != self._file_state:
            self._file_state = state
            try:
                self.get_logger().info(self._load())
            except FileError as error:
                kept = "; the last calibration stays in use" if self._touch.screen else ""
                self._file_problem = f"{error}{kept}"

    def _load(self) -> str:
        path = screen_path(self._touch.parameters.screen_file)
        self._touch.calibrate(read_screen(path))
        self._file_problem = ""
        return f"loaded {path}: {self._touch.screen}"
