"""Work that takes longer than a frame: beside the steps when live, and within them otherwise."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, NamedTuple

from tracking_nodes.core.stream.worker_process import WorkerProcess

_LAST_WORDS = 0.5
"""Seconds that a running job gets at `close`: native code may crash if Python ends under it."""


class _Job(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    outcome: "Future[Any]"


class Background:
    """Runs one job at a time. Pass `real_time` on, and leave a job's arguments unchanged.

    The worker is a thread, for code that releases the GIL. With `process` it is a process, and
    the function must be importable, and its arguments and result fit for pickle.
    """

    def __init__(self, process: bool = False) -> None:
        self._process = WorkerProcess() if process else None
        self._thread: threading.Thread | None = None
        self._thread_seconds = 0.0
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._outcome: Future[Any] | None = None

    @property
    def busy(self) -> bool:
        """From `start` until the result is taken or the job is cancelled."""
        return self._outcome is not None

    @property
    def has_worker(self) -> bool:
        return self._thread is not None

    @property
    def cpu_seconds(self) -> float:
        """What the worker has spent on the jobs that have ended. Inline jobs are not in it."""
        return self._thread_seconds + (self._process.cpu_seconds if self._process else 0.0)

    def start(self, function: Callable[..., Any], *arguments: Any, real_time: bool) -> None:
        if self.busy:
            raise RuntimeError("take or cancel the last job before starting another")
        outcome: Future[Any] = Future()
        if real_time:
            self._jobs.put(_Job(function, arguments, outcome))
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="background", daemon=True)
                self._thread.start()
        else:
            try:
                outcome.set_result(function(*arguments))
            except Exception as error:
                outcome.set_exception(error)
        self._outcome = outcome

    def take(self, real_time: bool) -> Any:
        """The job's result or exception, once. None if there is no job, or no time to wait."""
        outcome = self._outcome
        if outcome is None or (real_time and not outcome.done()):
            return None
        self._outcome = None
        return outcome.result()

    def cancel(self) -> None:
        """Forgets the job. A process is stopped; a thread runs on, and the next job follows it."""
        outcome, self._outcome = self._outcome, None
        if outcome and not outcome.cancel() and outcome.running() and self._process:
            self._process.kill()

    def close(self) -> None:
        self.cancel()
        if self._process:
            self._process.close()
        if self._thread:
            self._jobs.put(None)
            self._thread.join(_LAST_WORDS)
            self._thread = None

    def _work(self) -> None:
        while job := self._jobs.get():
            if job.outcome.set_running_or_notify_cancel():
                self._run(job)
            del job

    def _run(self, job: _Job) -> None:
        before = time.thread_time()
        try:
            try:
                if self._process:
                    result = self._process.call(job.function, job.arguments)
                else:
                    result = job.function(*job.arguments)
            finally:
                self._thread_seconds += time.thread_time() - before
        except BaseException as error:
            job.outcome.set_exception(error)
        else:
            job.outcome.set_result(result)
