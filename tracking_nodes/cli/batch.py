"""`tracking-nodes replay` with several sources, or a sweep."""

import shlex
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from tracking_nodes.api.batch import replay_many
from tracking_nodes.cli.main import INTERRUPTED
from tracking_nodes.core.text import printable
from tracking_nodes.replay.batch.state import JobResult, JobState
from tracking_nodes.terminal import interruptible, say


def is_batch(options: Namespace) -> bool:
    return bool(len(options.sources) > 1 or options.sweep or options.jobs or options.scheduler)


def run_batch(options: Namespace, arguments: Mapping[str, Any]) -> int:
    """`arguments` are `replay`'s, except the source and `progress`."""
    told: set[str] = set()
    with interruptible("Replaying") as carry_on:

        def progress(share: float, runs: Sequence[JobResult]) -> bool:
            ended = [run for run in runs if run.state is not JobState.UNFINISHED]
            told.update(run.name for run in ended if run.state is JobState.SKIPPED)
            for run in ended:
                if run.name not in told:
                    told.add(run.name)
                    line = f"[{len(told)}/{len(runs)}] {run.name}: {run.error or run.state.value}"
                    print(printable(line), file=sys.stderr)
            return carry_on(share)

        batch = replay_many(
            options.sources,
            sweep=options.sweep,
            jobs=options.jobs,
            scheduler=options.scheduler,
            progress=progress,
            **arguments,
        )
    counts = Counter(run.state for run in batch.runs)
    say("Runs: " + ", ".join(f"{counts[one]} {one.value}" for one in JobState if counts[one]))
    for run in batch.failed:
        say(f"Failed: {run.name}: {run.error}")
    if any(run.complete for run in batch.runs):
        say(f"Next: tracking-nodes compare {shlex.quote(str(batch.folder))}")
    if counts[JobState.UNFINISHED]:
        say("The same command continues the batch.")
        return INTERRUPTED
    return 1 if batch.failed else 0
