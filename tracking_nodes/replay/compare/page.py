"""A comparison's files: a self-contained page, and the whole table as CSV."""

import os
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from tracking_nodes.replay.compare.comparison import MISSING, Comparison
from tracking_nodes.replay.compare.paths import path_plots
from tracking_nodes.replay.report import write_page
from tracking_nodes.replay.results.csv_file import CsvFile, as_text
from tracking_nodes.replay.results_folder import REPORT

PAGE, TABLE = "compare.html", "compare.csv"


def write_comparison_page(path: Path, comparison: Comparison, shown_in: Path) -> None:
    """Links to the runs' reports start from the folder `shown_in`."""
    reports = [os.path.relpath(run.folder / REPORT, shown_in) for run in comparison.runs]
    telling = comparison.telling_figures()
    write_page(
        path,
        "compare/page.html",
        title=f"Comparison of {len(comparison.runs)} runs",
        comparison=comparison,
        links=[f"./{quote(os.fsencode(report))}" for report in reports],
        parameters=comparison.parameters(),
        figures=telling,
        same=[one for one in comparison.figures() if one not in telling],
        missing=MISSING,
        plots=list(path_plots(comparison.runs)),
    )


def write_comparison_table(path: Path, comparison: Comparison) -> None:
    columns = comparison.parameters() + comparison.figures()
    titles = ["run", "source", "problem", *(as_text(one.name) for one in columns)]
    with closing(CsvFile(path, titles)) as table:
        for index, run in enumerate(comparison.runs):
            cells = [run.name, run.source, run.problem, *(one.cells[index] for one in columns)]
            table.write(*map(_csv_cell, cells))


def _csv_cell(cell: str) -> str:
    try:
        float(cell)
    except ValueError:
        return "" if cell == MISSING else as_text(cell).encode(errors="replace").decode()
    return cell
