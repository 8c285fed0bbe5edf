"""A second interpreter that calls functions for this one.

multiprocessing would import the main module again, and leave its child behind after a SIGKILL.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from tracking_nodes.core.errors import ExpectedError

_PROGRAM = (
    f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
)


class WorkerError(ExpectedError):
    """The worker process ended before its job did."""


class WorkerProcess:
    """`call` blocks, and starts the process if need be. Another thread may `kill` or `close`."""

    def __init__(self) -> None:
        self.cpu_seconds = 0.0
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._closed = False

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        process, link = self._started()
        try:
            link.send_bytes(request)
            seconds, trace, value = link.recv()
        except (EOFError, OSError):
            self.kill()
            raise WorkerError(
                f"the worker process ended with status {process.returncode} and its job is lost; "
                "it starts again with the next one, so check free memory if this recurs"
            ) from None
        self.cpu_seconds += seconds
        if trace:
            raise value from RuntimeError(f"in the worker process:\n{trace}")
        return value

    def kill(self) -> None:
        with self._lock:
            if self._running:
                process = self._running[0]
                process.kill()
                process.wait()
                assert process.stdin
                process.stdin.close()
                self._running = None

    def close(self) -> None:
        self._closed = True
        self.kill()

    def _started(self) -> tuple["subprocess.Popen[bytes]", Connection]:
        if (running := self._running) and running[0].poll() is not None:
            self.kill()
        with self._lock:
            if self._closed:
                raise WorkerError("the worker process has been closed")
            if self._running is None:
                ours, theirs = Pipe()
                with theirs:
                    # In a session of its own, a terminal's Ctrl-C misses it even while it starts.
                    process = subprocess.Popen(
                        [sys.executable, "-c", _PROGRAM, str(theirs.fileno()), *map(str, sys.path)],
                        stdin=subprocess.PIPE,
                        pass_fds=[theirs.fileno()],
                        start_new_session=True,
                    )
                self._running = process, ours
            return self._running


def serve(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_parent()
    with Connection(descriptor) as link, suppress(EOFError, OSError):
        while True:
            link.send_bytes(_answer(link.recv_bytes()))


def _end_with_parent() -> None:
    """The kernel sends a fatal SIGIO when stdin closes; a watching thread would need the GIL."""
    import fcntl

    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([sys.stdin], [], [], 0)[0]:
        sys.exit()


def _answer(request: bytes) -> bytes:
    before = time.process_time()
    try:
        function, arguments = pickle.loads(request)
        # Unpickling imports the function's module, which is warm-up and not work.
        before = time.process_time()
        result = function(*arguments)
        return pickle.dumps((time.process_time() - before, "", result), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        seconds, trace = time.process_time() - before, traceback.format_exc()
        try:
            return pickle.dumps((seconds, trace, pickle.loads(pickle.dumps(error))))
        except Exception:
            return pickle.dumps((seconds, trace, RuntimeError(repr(error))))
