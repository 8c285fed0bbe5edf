"""`tracking-nodes compare`."""

from argparse import Namespace

from tracking_nodes.api.comparing import compare
from tracking_nodes.replay.compare.comparison import Comparison
from tracking_nodes.replay.compare.page import PAGE
from tracking_nodes.replay.results_folder import fresh_folder
from tracking_nodes.terminal import print_table, say


def run(options: Namespace) -> int:
    folder = options.out or fresh_folder("compare")
    comparison = compare(options.results, options.require, folder, overwrite=options.overwrite)
    _print(comparison)
    for failure in comparison.failures:
        say(f"Failed: {failure.run}: {failure.text}")
    if options.require and comparison.passed:
        say(f"Every run meets {' and '.join(options.require)}.")
    say(f"Page: {(folder / PAGE).resolve()}")
    return 0 if comparison.passed else 1


def _print(comparison: Comparison) -> None:
    """The longer side of the table runs down the terminal."""
    series = comparison.parameters() + comparison.telling_figures()
    names, title = [run.name for run in comparison.runs], "Parameters that differ, and figures"
    if len(names) <= len(series):
        headings = [f"#{number}" for number in range(1, len(names) + 1)]
        for heading, name in zip(headings, names, strict=True):
            say(f"{heading}: {name}")
        print_table(title, ([one.name, *one.cells] for one in series), ["", *headings])
    else:
        rows = zip(names, *(one.cells for one in series), strict=True)
        print_table(title, rows, ["Run", *(one.name.replace(".", ".\n", 1) for one in series)])
