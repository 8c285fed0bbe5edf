"""A process of one node, or of several with a thread each: its set-up and its signals."""

import ctypes
import gc
import platform
import signal
import sys
import threading
from collections.abc import Mapping
from typing import Any

import cv2
import rclpy
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from tracking_nodes.core.errors import ExpectedError, ParameterError
from tracking_nodes.core.text import printable
from tracking_nodes.ros.base_node import IDLE
from tracking_nodes.ros.node_life import NodeLife
from tracking_nodes.ros.parameters import parameter_files

_GRACE = 1.0
"""Seconds that work in progress gets after a signal, before it is interrupted."""
_SWITCH_INTERVAL = 0.0002
"""Seconds for which a composed node may keep the GIL from another. A step asks for the GIL again
after each kernel, so Python's 5 ms would let one busy node hold up the rest."""


def run(kinds: Mapping[str, Any]) -> int:
    """Runs BaseNode subclasses, by name, until all finish or a signal comes. Gives the status."""
    _tune_process()
    for kind in kinds.values():
        kind.warm_up()
    # A full collection of numba's objects would stall a node for several frames.
    gc.freeze()
    composed = len(kinds) > 1
    lives = [NodeLife(name, kind, composed) for name, kind in kinds.items()]
    _catch_signals(lives)
    try:
        _init()
        if composed:
            _run_on_threads(lives)
        else:
            lives[0].run()
    except ExpectedError as error:
        get_logger(",".join(kinds)).error(printable(str(error)))
        return 1
    finally:
        # `ros2 launch` passes on a Ctrl-C that the node has already had from the terminal.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
    # Collecting on the way out would take seconds.
    gc.freeze()
    return 0 if all(life.succeeded for life in lives) else 1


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


def _run_on_threads(lives: list[NodeLife]) -> None:
    """A node that fails ends alone, as it would in a process of its own."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    threads = [threading.Thread(target=life.run, name=life.name) for life in lives]
    for thread in threads:
        thread.start()
    for thread in threads:
        while thread.is_alive():
            # Only this thread handles signals, and one that lands on another does not wake it.
            thread.join(IDLE)


def _catch_signals(lives: list[NodeLife]) -> None:
    def stop(number: int, frame: object) -> None:
        if not lives[0].stopping:
            signal.setitimer(signal.ITIMER_REAL, _GRACE, _GRACE / 4)
        for life in lives:
            life.stopping = True

    def interrupt(number: int, frame: object) -> None:
        for life in lives:
            life.interrupt()

    signal.signal(signal.SIGALRM, interrupt)
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)


def _tune_process() -> None:
    # Nodes are the unit of parallelism; OpenCV's pool would only spin between small calls.
    cv2.setNumThreads(0)
    if platform.libc_ver()[0] == "glibc":
        # Keeps freed image buffers, whose page faults are otherwise most of a subscriber's CPU.
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
        ctypes.CDLL(None).mallopt(trim_threshold, 128 << 20)
