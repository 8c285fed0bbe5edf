"""What became of each job, and `batch.json`, which lists that."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tracking_nodes.core.errors import FileError
from tracking_nodes.replay.batch.plan import Job
from tracking_nodes.replay.results_folder import BATCH
from tracking_nodes.replay.run_file import read_versioned, write_versioned

_VERSION = 1


class JobState(str, Enum):
    DONE = "done"
    SKIPPED = "skipped"
    """It was complete already."""
    FAILED = "failed"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class JobResult(Job):
    state: JobState = JobState.UNFINISHED
    error: str = ""

    @property
    def complete(self) -> bool:
        return self.state in (JobState.DONE, JobState.SKIPPED)


def write_batch_file(folder: Path, results: Sequence[JobResult]) -> None:
    write_versioned(folder / BATCH, _VERSION, {"runs": [vars(one) for one in results]})


def read_batch_file(folder: Path) -> list[JobResult]:
    try:
        runs = read_versioned(folder / BATCH, _VERSION)["runs"]
        return [JobResult(**{**one, "state": JobState(one["state"])}) for one in runs]
    except (KeyError, TypeError, ValueError):
        raise FileError(f"{folder / BATCH} is damaged; run the batch again") from None
