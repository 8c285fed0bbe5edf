"""A node's life: start, one thread of callbacks and work, and a clean stop."""

import contextlib
import ctypes
import gc
import platform
import signal
import sys
import time
from typing import Any

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.text import printable
from tracking_nodes.ros.base_node import BaseNode
from tracking_nodes.ros.parameters import parameter_files

_DRAIN = 0.05
"""Seconds of callbacks after which the node's work gets its turn anyway."""
_SLEPT = 0.003
"""Seconds of waiting that show that there is no backlog."""
_GRACE = 1.0
"""Seconds that work in progress gets after a signal, before it is interrupted."""


class _Interrupted(BaseException):
    pass


def run(name: str, kind: Any) -> int:
    """Runs a BaseNode subclass until it finishes or is signalled. Returns the exit status."""
    _tune_process()
    kind.warm_up()
    stops = _catch_signals()
    with contextlib.ExitStack() as cleanup:
        try:
            _init()
            cleanup.callback(rclpy.try_shutdown)
            node = kind()
            cleanup.callback(node.destroy_node)
            _spin(node, stops)
        except ExpectedError as error:
            get_logger(name).error(printable(str(error)))
            return 1
        except _Interrupted:
            pass
        finally:
            # `ros2 launch` passes on a Ctrl-C that the node has already had from the terminal.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
                signal.signal(number, signal.SIG_IGN)
    # Collecting numba's objects on the way out would take seconds.
    gc.freeze()
    return 0


def _init() -> None:
    # Our reader goes first, because it names a faulty file's line in fewer words than rcl.
    parameter_files()
    try:
        rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        reason = " ".join(str(error).split(", at ")[0].split())
        if "same type" in reason:
            reason += "; write all numbers of a list with a decimal point, or none"
        raise ParameterError(reason) from None


def _spin(node: BaseNode, stops: list[int]) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    sleep = 0.0
    while not stops and not node.finished:
        # Taking in all that waits before working is what lets a node skip to the newest data.
        began = time.monotonic()
        if _run_callback(executor, sleep) and not (
            node.urgent and time.monotonic() - began > _SLEPT
        ):
            _drain(executor)
        node.heeds_qos_events = node.urgent = False
        sleep = node.work()


def _drain(executor: SingleThreadedExecutor) -> None:
    """rclpy takes one message per subscription and then times out, though more may be waiting.

    So only two time-outs in a row mean that nothing is left.
    """
    deadline, timeouts = time.monotonic() + _DRAIN, 0
    while timeouts < 2 and time.monotonic() < deadline:
        timeouts = 0 if _run_callback(executor, 0.0) else timeouts + 1


def _run_callback(executor: SingleThreadedExecutor, timeout: float) -> bool:
    """`spin_once`, but it tells whether there was anything to do."""
    try:
        handler, _, _ = executor.wait_for_ready_callbacks(timeout_sec=timeout)
    except TimeoutException:
        return False
    handler()
    if error := handler.exception():
        raise error
    return True


def _catch_signals() -> list[int]:
    stops: list[int] = []

    def stop(number: int, frame: object) -> None:
        if not stops:
            signal.setitimer(signal.ITIMER_REAL, _GRACE, _GRACE / 4)
        stops.append(number)

    def interrupt(number: int, frame: object) -> None:
        raise _Interrupted

    signal.signal(signal.SIGALRM, interrupt)
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    return stops


def _tune_process() -> None:
    # Nodes are the unit of parallelism; OpenCV's pool would only spin between small calls.
    cv2.setNumThreads(0)
    if platform.libc_ver()[0] == "glibc":
        # Keeps freed image buffers, whose page faults are otherwise most of a subscriber's CPU.
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
