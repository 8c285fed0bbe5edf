"""The tables of `bench laser` on maps that are extended, merged and lived in."""

from collections.abc import Mapping
from itertools import islice, permutations
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.laser import lifelong
from tracking_nodes.benchmarks.laser.benchmark import unpacked
from tracking_nodes.benchmarks.laser.metrics import read_relations
from tracking_nodes.benchmarks.laser.two_runs import FIRST, SECOND_HALF, joined_scores
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.laser_slam.merging import merge
from tracking_nodes.core.laser_slam.parameters import GRAPH
from tracking_nodes.replay.results.laser_slam import MAP_FILE
from tracking_nodes.sources.simulator.floor.lived_in import refurnished_office
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.laser_map import read_map
from tracking_nodes.terminal import print_table, progress, say

_RUNS = 20
_JOINED = (
    *("Data", "Mapped as", "Relations", "Mean\nerror (m)", "Times\none run's"),
    *("Across the\nhalves", "Their\nerror (m)", "CPU (s)"),
)
_LIFELONG = (
    *("Run", "New cells", "Drawn", "Cells left", "Cleared"),
    *("Stray", "Keyframes", "File (MB)", "CPU (s)"),
)


def two_runs(logs: Mapping[str, Path], values: Mapping[str, Any]) -> None:
    """Logs without relations are left out."""
    beside = {name: unpacked(log).with_suffix(".relations") for name, log in logs.items()}
    names, rows, notes = [name for name in logs if beside[name].is_file()], [], []
    with draft_folder() as scratch, progress("Mapping in halves") as advance:
        for name in names:
            (folder := scratch / name).mkdir()
            relations, settings = read_relations(beside[name]), {**values, "algorithm": GRAPH}
            scores = list(joined_scores(logs[name], relations, settings, folder))
            for way, errors, across, seconds, note in scores:
                ratio = f"{errors.mean() / scores[0].errors.mean():.2f}"
                figures = len(errors), _mean(errors), ratio, len(across), _mean(across)
                rows.append((name, way, *figures, f"{seconds:.1f}"))
                notes += [f"{name}, {way}: {note}"] if note else []
            advance(len(rows) / (3 * len(names)))
        strangers = [(a, b, _merged(scratch / a, scratch / b)) for a, b in permutations(names, 2)]
    print_table("Recordings mapped in two halves", rows, _JOINED, left=2)
    if strangers:
        print_table("Halves of different recordings", strangers, ("A", "B", "Merging"), left=3)
    for note in notes:
        say(f"Note: {note}")


def lived_in(values: Mapping[str, Any]) -> None:
    tours, runs = islice(refurnished_office(), _RUNS), []
    with draft_folder() as scratch, progress("Simulating") as advance:
        for run in lifelong.run_after_run(
            tours, {**values, "algorithm": GRAPH}, scratch / MAP_FILE
        ):
            runs.append(run)
            advance(len(runs) / _RUNS)
        company = [
            (name, *lifelong.in_company(it, values)) for name, it in lifelong.COMPANY.items()
        ]
    rows = [
        (number, *_share(drawn), *_share(cleared), stray, count, f"{size / 1e6:.2f}", f"{cpu:.2f}")
        for number, (drawn, cleared, stray, count, size, cpu) in enumerate(runs, 1)
    ]
    print_table("A simulated office, with furniture moved before each run", rows, _LIFELONG)
    count, right = _share(np.concatenate([part for run in runs[1:] for part in run[:2]]))
    say(f"Of the {count} cells that changed after the first run, {right} are right.")
    print_table("A lap of the office", company, ("With", "False wall cells", "True ones"))


def _merged(first: Path, second: Path) -> str:
    try:
        merged = merge(
            read_map(first / FIRST / MAP_FILE), read_map(second / SECOND_HALF / MAP_FILE)
        )
    except DataError as error:
        return f"refused: {error}"
    return f"accepted: {merged.overlap}"


def _mean(errors: Array) -> str:
    return f"{errors.mean():.4f}" if len(errors) else "-"


def _share(right: Array) -> tuple[int, str]:
    return len(right), f"{right.mean():.1%}" if len(right) else "-"
