"""`tracking-nodes replay`."""

from argparse import Namespace
from pathlib import Path

from tracking_nodes.api.replaying import replay
from tracking_nodes.cli.batch import is_batch, run_batch
from tracking_nodes.cli.main import INTERRUPTED
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results_folder import REPORT
from tracking_nodes.terminal import interruptible, print_table, say


def run(options: Namespace) -> int:
    if options.select:
        if len(options.sources) > 1:
            raise ParameterError("--select draws a box in one source; name only that one")
        from tracking_nodes.api.selecting import select_in_source

        box = select_in_source(options.sources[0], options.remaps, options.start)
        options.assignments.append(f"tracker.initial_box:={[round(side) for side in box]}")
        say(f'To start here again: -p "{options.assignments[-1]}"')
    arguments = {
        "nodes": options.nodes,
        "parameters": options.assignments,
        "out": options.out,
        "overwrite": options.overwrite,
        "parameter_file": options.params,
        "remaps": options.remaps,
        "start": options.start,
        "skip_frames": options.skip_frames,
        "duration": options.duration,
        "truth": options.truth,
        "video": options.video,
    }
    if is_batch(options):
        return run_batch(options, arguments)
    with interruptible("Replaying") as carry_on:
        done = replay(options.sources[0], **arguments, progress=carry_on)
    return conclude(done.outcome, done.folder)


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
