"""`replay_many`: many sources, and sweeps over parameters, on Dask."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tracking_nodes.api.replaying import PathName, replay
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.replay.batch.fingerprint import digest, fingerprint
from tracking_nodes.replay.batch.plan import checked_sweep, checked_values, plan
from tracking_nodes.replay.batch.state import JobResult, JobState, write_batch_file
from tracking_nodes.replay.batch.task import Task
from tracking_nodes.replay.runner import specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.storage.drafts import writing_in

Progress = Callable[[float, Sequence[JobResult]], bool | None]


@dataclass(frozen=True)
class Batch:
    folder: Path
    runs: list[JobResult]
    """Each has its results in `folder / run.name`."""

    @property
    def failed(self) -> list[JobResult]:
        return [run for run in self.runs if run.state is JobState.FAILED]


def replay_many(
    sources: Sequence[PathName],
    nodes: Sequence[str] | None = None,
    parameters: Mapping[str, Any] | Sequence[str] = (),
    out: PathName | None = None,
    *,
    sweep: Mapping[str, Sequence[Any]] | Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Batch:
    """Replays each source with each combination of `sweep`. `options` go to every `replay`.

    `progress` gets the share that is done and every run's state, and stops by returning False.
    """
    if jobs is not None and (scheduler or jobs < 1):
        raise ParameterError("--jobs counts local processes, from 1 up; omit it with --scheduler")
    inspect.signature(replay).bind_partial(**options)
    sources = [sources] if isinstance(sources, str | os.PathLike) else sources
    nodes = nodes.split(",") if isinstance(nodes, str) else nodes
    fixed, swept = checked_values(parameters), checked_sweep(sweep)
    _check_settings(nodes, options.get("parameter_file"), fixed, swept)

    runs = [JobResult(**vars(job)) for job in plan([os.fspath(one) for one in sources], swept)]
    arguments = [
        {"source": run.source, "nodes": nodes, "parameters": fixed | run.swept, **options}
        for run in runs
    ]
    # The same command finds the same folder again.
    folder = Path(out or f"results/batch-{digest(arguments)[:8]}").resolve()
    with writing_in(folder) as draft:
        tasks = []
        for index, (run, given) in enumerate(zip(runs, arguments, strict=True)):
            places = folder / run.name, Path.cwd(), draft / str(index)
            known_by = fingerprint({**given, "source": os.path.abspath(run.source)})
            tasks.append(Task(replay, given, known_by, overwrite, *places))
            if not overwrite and tasks[-1].is_complete():
                runs[index] = replace(run, state=JobState.SKIPPED)
        _run_unfinished(folder, runs, tasks, jobs, scheduler, progress)
        write_batch_file(folder, runs)
    return Batch(folder, runs)


def _check_settings(
    nodes: Sequence[str] | None,
    file: PathName | None,
    fixed: Mapping[str, Any],
    swept: Mapping[str, Sequence[Any]],
) -> None:
    """A mistake that would fail every run is one error, before anything starts."""
    if both := sorted(fixed.keys() & swept.keys()):
        raise ParameterError(f"{both[0]} is both set and swept; keep one of the two")
    if nodes:
        first = {target: values[0] for target, values in swept.items()}
        gather(specs_of(nodes), Path(file) if file else None, {**fixed, **first})


def _run_unfinished(
    folder: Path,
    runs: list[JobResult],
    tasks: Sequence[Task],
    jobs: int | None,
    scheduler: str | None,
    progress: Progress | None,
) -> None:
    """Updates `runs` and the batch's file as each ends."""
    if not (left := {index: task for index, task in enumerate(tasks) if not runs[index].complete}):
        return
    from tracking_nodes.replay.batch.cluster import run_tasks

    with closing(run_tasks(dict(left), jobs, scheduler)) as ticks:
        for ended in ticks:
            for index, (state, error) in ended.items():
                runs[index] = replace(runs[index], state=state, error=error)
                del left[index]
            if ended:
                write_batch_file(folder, runs)
            share = 1 - sum(1 - task.share_done() for task in left.values()) / len(runs)
            if progress and progress(share, runs) is False:
                return
