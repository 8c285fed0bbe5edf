"""Reads results folders back: each run's figures, parameters and trajectory files."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import FileError
from tracking_nodes.replay.batch.state import read_batch_file
from tracking_nodes.replay.results_folder import BATCH, PARAMETERS, SUMMARY
from tracking_nodes.replay.run_file import RunFile, read_json
from tracking_nodes.storage.parameter_file import read_parameter_file

Figure = float | str

_LEADING_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?(?=%| |$)")


@dataclass(frozen=True)
class StoredRun:
    """The mappings are by `node.name`."""

    folder: Path
    name: str = ""
    source: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, Figure] = field(default_factory=dict)
    scored: Sequence[str] = ()
    """The figures that are against truth."""
    notes: Sequence[str] = ()
    problem: str = ""
    """Why it has no complete results, if so."""


def find_runs(paths: Sequence[Path]) -> list[StoredRun]:
    """In the order given, each named by the part of its path that the others do not share."""
    runs: dict[Path, StoredRun] = {}
    for path in paths:
        if not (path := path.expanduser()).is_dir():
            raise FileError(f"{path} is not a folder; name the folder of a replay's results")
        if not (found := list(_runs_in(path.resolve()))):
            raise FileError(f"{path} holds no results of a replay: there is no {SUMMARY} in it")
        runs |= {run.folder: run for run in found if run.folder not in runs}
    if not runs:
        raise FileError("no results were given")
    shared = os.path.commonpath([folder.parent for folder in runs])
    return [replace(run, name=str(run.folder.relative_to(shared))) for run in runs.values()]


def _runs_in(folder: Path) -> Iterator[StoredRun]:
    """A batch also gives its failed runs, so that none is missed."""
    if (folder / BATCH).exists():
        for job in read_batch_file(folder):
            if job.complete:
                yield _read(folder / job.name)
            else:
                problem = job.error or "it has not finished"
                yield StoredRun(folder / job.name, "", job.source, job.swept, problem=problem)
    elif (folder / SUMMARY).exists():
        # `check` writes a summary too, but no parameters.
        if (folder / PARAMETERS).exists():
            yield _read(folder)
    else:
        for inner in sorted(folder.iterdir()):
            if inner.is_dir() and not inner.is_symlink() and inner.name[0] != ".":
                yield from _runs_in(inner)


def _read(folder: Path) -> StoredRun:
    """One damaged folder does not hide the others."""
    try:
        summary, about = read_json(folder / SUMMARY), RunFile.read(folder)
        if not all(isinstance(rows, dict) for rows in (*summary.values(), *about.truth.values())):
            raise FileError(f"{folder / SUMMARY} is damaged; replay it again")
        sections = read_parameter_file(folder / PARAMETERS)
    except FileError as error:
        return StoredRun(folder, problem=str(error))
    parameters = {f"{one.node}.{name}": v for one in sections for name, v in one.values.items()}
    interrupted = any(figures.get("interrupted") for figures in summary.values())
    scored = {
        f"{node}.{_figure_name(label)}": _from_cell(str(cell))
        for node, rows in about.truth.items()
        for label, cell in rows.items()
    }
    figures = scored | {
        f"{node}.{name}": _from_summary(value)
        for node, rows in summary.items()
        for name, value in rows.items()
        if name != "interrupted"
    }
    problem = "it was interrupted" if interrupted else ""
    return StoredRun(
        folder, "", about.source, parameters, figures, list(scored), about.notes, problem
    )


def _figure_name(label: str) -> str:
    """`ATE (m)` becomes `ate_m`."""
    return "_".join(re.findall(r"[a-z0-9]+(?:\.\d+)?", label.lower()))


def _from_cell(cell: str) -> Figure:
    """A report's cell counts as the number that it begins with, as in `3.9 px` or `98% of 50`."""
    return float(number[0]) if (number := _LEADING_NUMBER.match(cell)) else cell


def _from_summary(value: object) -> Figure:
    """A list, such as of problems, counts as its length."""
    if isinstance(value, list):
        return float(len(value))
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    return str(value)
