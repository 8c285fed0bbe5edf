"""A node's life: start, one thread of callbacks and work, and a clean stop."""

import ctypes
import threading
from typing import Any

from rclpy.logging import get_logger
from rclpy.node import Node

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.text import printable
from tracking_nodes.ros.executor import Executor


class _Interrupted(BaseException):
    pass


class NodeLife:
    """`kind` is a BaseNode subclass. The node lives on whichever thread calls `run`."""

    def __init__(self, name: str, kind: Any, composed: bool) -> None:
        self.name = name
        self.stopping = False
        """Set it to stop the node after the work in progress."""
        self.succeeded = False
        self._node = kind.__new__(kind)
        self._node.composed = composed
        self._started = False
        self._working_thread: int | None = None

    def run(self) -> None:
        try:
            self._spin()
        except ExpectedError as error:
            get_logger(self.name).error(printable(str(error)))
            return
        except _Interrupted:
            pass
        finally:
            self._working_thread = None
            self._leave_graph()
        self.succeeded = True

    def interrupt(self) -> None:
        """Breaks off the work in progress, but never the node's tidying up."""
        if (thread := self._working_thread) == threading.get_ident():
            raise _Interrupted
        if thread:
            raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
            raise_in_thread(ctypes.c_ulong(thread), ctypes.py_object(_Interrupted))

    def _spin(self) -> None:
        self._working_thread, node = threading.get_ident(), self._node
        node.__init__()
        self._started = True
        executor, sleep = Executor(node), 0.0
        while not self.stopping and not node.finished:
            executor.spin_once(sleep)
            sleep = node.work()

    def _leave_graph(self) -> None:
        """A node that failed to start leaves too, or `player` would wait for it."""
        if self._started:
            self._node.destroy_node()
        elif self._node.in_graph:
            Node.destroy_node(self._node)
