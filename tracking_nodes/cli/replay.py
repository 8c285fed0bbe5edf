"""`tracking-nodes replay`."""

import re
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import cv2

from tracking_nodes.benchmarks.laser.report import add_laser_truth
from tracking_nodes.benchmarks.slam.report import add_paths
from tracking_nodes.benchmarks.target.metrics import add_target_truth
from tracking_nodes.benchmarks.tracking.metrics import read_truth
from tracking_nodes.benchmarks.tracking.report import add_truth
from tracking_nodes.cli.main import INTERRUPTED
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results_folder import REPORT, fresh_folder, refuse_to_replace, staged
from tracking_nodes.replay.runner import Replay, specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.terminal import deferred_interrupt, print_table, progress, say


def run(options: Namespace) -> int:
    values = gather(specs_of(options.nodes), options.params, options.assignments)
    if options.truth and ("tracker" not in values or options.start):
        raise ParameterError("--truth scores the tracker from the first frame on: no --start")
    truth = read_truth(options.truth) if options.truth else None
    with closing(open_source(options.source)) as source:
        replay = Replay(source, values, options.remaps, options.start, options.skip_frames)
        path = Path(options.source).resolve()
        folder = options.out or fresh_folder(re.sub(r"[^\w.-]+", "_", path.stem))
        refuse_to_replace({path: "the source", **replay.inputs}, folder, replay.files)
        with staged(folder, replay.files, options.overwrite) as stage, deferred_interrupt() as stop:
            outcome = run_with_progress(replay, stage.path, stop)
            stage.complete = not outcome.interrupted
            if truth is not None:
                add_truth(outcome, truth)
            add_paths(outcome, source)
            add_target_truth(outcome, source)
            add_laser_truth(outcome, source)
            outcome.write(
                stage.path, source.name, f"Replay of {', '.join(values)} on this {source.format}"
            )
    return conclude(outcome, stage.destination)


def run_with_progress(replay: Replay, stage: Path, stop: list[int]) -> Outcome:
    cv2.setNumThreads(0)
    with progress("Replaying") as advance:

        def carry_on(share: float) -> bool:
            advance(share)
            return not stop

        return replay.run(stage, carry_on)


def conclude(outcome: Outcome, folder: Path) -> int:
    """Prints the closing tables, and returns the exit status."""
    for node, section in outcome.sections.items():
        for title, rows in section.tables.items():
            if rows:
                print_table(f"{node}: {title.lower()}", rows.items())
    for note in outcome.notes:
        say(f"Note: {note}")
    say(f"Report: {(folder / REPORT).resolve()}")
    return INTERRUPTED if outcome.interrupted else 0
