"""The CPU time and peak memory of a whole process, with its workers."""

import resource
import subprocess
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import psutil

from tracking_nodes.core.errors import ExpectedError

_PERIOD = 0.05
"""Seconds between looks at the memory. Each takes a few milliseconds."""


class Cost(NamedTuple):
    seconds: float
    """Of CPU, from the process's start to its end."""
    megabytes: float
    """The peak of its proportional set size."""
    step_ms: float
    """CPU time a reading, without the start."""


class MemoryWatch:
    """Use in `with`."""

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        self._process, self._done = psutil.Process(pid), threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "MemoryWatch":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while True:
            with suppress(psutil.Error):
                family = [self._process, *self._process.children(recursive=True)]
                now = sum(one.memory_full_info().pss for one in family) / 1e6
                self.megabytes = max(self.megabytes, now)
            if self._done.wait(_PERIOD):
                return


def ended_seconds() -> float:
    """The CPU time of all child processes that have ended and been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_module(module: str, *arguments: object) -> tuple[float, float, str]:
    """`python -m`: its CPU seconds, its peak megabytes, and the last line that it printed."""
    command, before = [sys.executable, "-m", module, *map(str, arguments)], ended_seconds()
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
        MemoryWatch(process.pid) as memory,
    ):
        try:
            printed, errors = map(_last_line, process.communicate())
        finally:
            process.terminate()
    if process.returncode:
        raise ExpectedError(f"it stopped with status {process.returncode}: {errors}")
    return ended_seconds() - before, memory.megabytes, printed


def _last_line(text: bytes) -> str:
    return text.decode(errors="replace").strip().rpartition("\n")[2]
