"""Runs tasks on Dask: on a cluster of this process's own, or through a user's scheduler."""

import logging
import pickle
import queue
import uuid
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.stream.worker_process import WorkerError
from tracking_nodes.replay.batch.processes import call_in_process, end_processes
from tracking_nodes.replay.batch.state import JobState
from tracking_nodes.replay.batch.task import Task

try:
    import distributed
    from dask.system import CPU_COUNT
except ImportError:
    raise ExpectedError(
        "several runs at once need Dask; in the checkout, run: pip install '.[batch]'"
    ) from None

_RETRIES = 2
"""Of a run whose process died. Dask itself repeats the runs of a worker that died."""
_TICK = 0.2
"""Seconds between looks at the progress."""
_LOOPBACK = "127.0.0.1"


def run_tasks(
    tasks: Mapping[int, Task], jobs: int | None, scheduler: str | None
) -> Generator[dict[int, tuple[JobState, str]], None, None]:
    """Yields, several times a second, the tasks that have ended. Closing it stops the others."""
    batch = uuid.uuid4().hex
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _client(min(jobs or CPU_COUNT, len(tasks)), scheduler) as client:
        waiting = {}
        try:
            for index, task in tasks.items():
                key, call = f"replay-{batch}-{index}", pickle.dumps(task.run)
                future = client.submit(call_in_process, batch, call, key=key, retries=_RETRIES)
                future.add_done_callback(ended.put)
                waiting[future] = index
            while waiting:
                try:
                    future = ended.get(timeout=_TICK)
                except queue.Empty:
                    yield {}
                else:
                    yield {waiting.pop(future): _result(future)}
        finally:
            # The scheduler may be gone, or its workers may lack this package.
            with suppress(Exception):
                if client.status == "running":
                    client.cancel(list(waiting))
                    client.run(end_processes, batch, on_error="ignore")
            end_processes(batch)


def _result(future: Any) -> tuple[JobState, str]:
    try:
        return future.result()
    except (WorkerError, distributed.KilledWorker):
        cause = "its process died at every try; check free memory, and replay this source alone"
    except CancelledError:
        cause = "the scheduler dropped it, or is gone; run the same command again"
    except Exception as error:
        cause = (
            f"the cluster cannot run it ({error.__cause__ or error!r}); install the same "
            "tracking_nodes for the scheduler and every worker"
        )
    return JobState.FAILED, cause


@contextmanager
def _client(jobs: int, scheduler: str | None) -> Iterator[Any]:
    with ExitStack() as stack:
        # Every failure is reported once, with its run.
        log = logging.getLogger("distributed")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        address = scheduler or stack.enter_context(_local_cluster(jobs))
        try:
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ExpectedError(
                f"cannot reach a Dask scheduler at {scheduler}: {error}; give the address that "
                "`dask scheduler` prints"
            ) from None
        stack.callback(client.close)
        yield client


def _local_cluster(jobs: int) -> Any:
    """Its worker only waits for the processes that replay, so it can be a part of this one."""
    return distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=jobs,
        processes=False,
        memory_limit=0,
        protocol="tcp://",
        host=_LOOPBACK,
        # Without a dashboard, the scheduler still answers health checks at this address.
        dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )
