"""Runs the command as a user does, start-up included."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.replay.batch.state import read_batch_file
from tracking_nodes.replay.results_folder import REPORT, RUN, SUMMARY

COMMAND = (sys.executable, "-m", "tracking_nodes.cli.main")
_POLL = 0.05
"""Seconds."""
_PATIENCE = 120.0
"""Seconds for a scheduler to start."""
_DIFFERING = (SUMMARY, REPORT, RUN)
"""They hold CPU times, or a batch's fingerprint."""


class Timing(NamedTuple):
    wall: float
    start_up_cpu: float
    """The command's, before its first process starts."""
    command_cpu: float
    worker_cpu: list[float]
    """Of each process that replayed. All are seconds."""

    @property
    def on_free_cores(self) -> float:
        """An estimate of the wall time if nothing else ran: the longest chain of CPU work."""
        return self.start_up_cpu + max(self.worker_cpu, default=0.0)


def timed(arguments: Sequence[str]) -> Timing:
    began = time.monotonic()
    cpu: dict[int, float] = {}
    process = psutil.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    family, looked, start_up = [process], 0.0, 0.0
    while process.poll() is None:
        with suppress(psutil.Error):
            if len(family) == 1 or time.monotonic() > looked + 1:
                family, looked = [process, *process.children()], time.monotonic()
            cpu |= {one.pid: sum(one.cpu_times()[:2]) for one in family if one.is_running()}
            start_up = cpu[process.pid] if len(family) == len(cpu) == 1 else start_up
        time.sleep(_POLL)
    if process.returncode:
        raise ExpectedError(f"the batch failed: {process.communicate()[0].decode()}")
    return Timing(time.monotonic() - began, start_up, cpu.pop(process.pid), list(cpu.values()))


@contextmanager
def loopback_cluster(folder: Path) -> Iterator[tuple[str, list["subprocess.Popen[bytes]"]]]:
    """`dask scheduler` and two `dask worker` processes. Gives the address and the workers."""
    file, stack = folder / "scheduler.json", ExitStack()

    def start(*words: str) -> "subprocess.Popen[bytes]":
        local = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        command = [sys.executable, "-m", "dask", *words, *local]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment)
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    with stack:
        scheduler, end = start("scheduler", "--port=0", f"--scheduler-file={file}"), _deadline()
        while not (address := _address(file)):
            if scheduler.poll() is not None or time.monotonic() > end:
                raise ExpectedError("`dask scheduler` did not start; install the extra `batch`")
            time.sleep(_POLL)
        yield address, [start("worker", address, "--nthreads=1", "--no-nanny") for _ in range(2)]


def with_a_worker_killed(arguments: Sequence[str], out: Path, after: int) -> int:
    """Kills one of two workers once `after` runs are complete. Gives the runs left by then."""
    with loopback_cluster(out.parent) as (address, workers):
        command = [*COMMAND, *arguments, f"--scheduler={address}", f"--out={out}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as batch:
            assert batch.stderr
            ended = (line for line in batch.stderr if line.startswith(b"["))
            for _ in zip(range(after), ended, strict=False):
                pass
            workers[0].kill()
            return sum(1 for _ in ended)


def same_results(one: Path, other: Path) -> bool:
    """Whether two runs' files are equal byte for byte, and their figures but for CPU times."""

    def content(folder: Path) -> object:
        files = (path for path in folder.rglob("*") if path.is_file())
        kept = {f.relative_to(folder): f.read_bytes() for f in files if f.name not in _DIFFERING}
        summary = json.loads((folder / SUMMARY).read_bytes())
        return kept, [
            (node, name, value)
            for node, figures in summary.items()
            for name, value in figures.items()
            if not name.startswith("cpu_")
        ]

    return (one / SUMMARY).exists() and content(one) == content(other)


def equal_runs(batch: Path, reference: Path) -> int:
    return sum(same_results(batch / r.name, reference / r.name) for r in read_batch_file(reference))


def _deadline() -> float:
    return time.monotonic() + _PATIENCE


def _address(file: Path) -> str:
    with suppress(OSError, ValueError):
        return json.loads(file.read_bytes())["address"]
    return ""
