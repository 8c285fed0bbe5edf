"""Gives each thread of a Dask worker a process to replay in, which it keeps for the batch.

A run then has its own GIL, CPU clock and working directory, however the worker was started. A
decoder that crashes on a bad bag takes no other run with it.
"""

import pickle
import threading
from typing import Any

from tracking_nodes.core.stream.worker_process import WorkerProcess

_PROCESSES: dict[tuple[str, int], WorkerProcess] = {}
"""By batch and thread."""


def call_in_process(batch: str, pickled: bytes) -> Any:
    """The function comes pickled, so that neither scheduler nor worker imports its libraries."""
    process = _PROCESSES.setdefault((batch, threading.get_ident()), WorkerProcess())
    return process.call(_call, (pickled,))


def end_processes(batch: str) -> None:
    for key in [key for key in list(_PROCESSES) if key[0] == batch]:
        _PROCESSES.pop(key).close()


def _call(pickled: bytes) -> Any:
    return pickle.loads(pickled)()
