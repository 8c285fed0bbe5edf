"""`tracking-nodes bench laser`."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.coverage import percent
from tracking_nodes.benchmarks.laser import localisation_tables, trials, upkeep_tables
from tracking_nodes.benchmarks.laser.benchmark import (
    LogScore,
    find_logs,
    relocalise,
    run_log,
    unpacked,
)
from tracking_nodes.benchmarks.suite_options import chosen, values_for
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.parameters import GRAPH, PARTICLES
from tracking_nodes.replay.results.laser_slam import LaserResults
from tracking_nodes.replay.results_folder import refuse_to_replace, staged
from tracking_nodes.sources.simulator.floor.floors import OFFICE_LAP
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import print_table, progress, say

_NO_WHEELS, _LOCALISE = "no_wheels", "localise"
_RUNS = (GRAPH, PARTICLES, _NO_WHEELS, _LOCALISE)
_PARTS = (*_RUNS, *localisation_tables.PARTS, "two_runs", "floors", "lifelong", "soak")
_LOGS = (
    *("Data", "Run", "Scans", "Relations", "Mean\nerror (m)", "Deviation\n(m)"),
    *("Mean error\n(degrees)", "Loops", "Times\nreal time", "Peak\n(MB)"),
)
_COVERAGE = ("Data", "Run", "Within 10 s", "Revisits", "Revisits, taken\nas independent")
_FLOORS = (
    *("Floor", "ATE (m)", "End without\nloops (m)", "End in the\nmap (m)", "Degenerate"),
    *("Loops", "False", "In 95%\nbound", "Sigma over\nerror"),
)
_HOUR, _LAPS = 3600, 10


def run(options: Namespace) -> int:
    parts = chosen(options.parts, _PARTS)
    values = values_for(LaserSlam.NAME, options)
    if values["map_file"]:
        raise ParameterError("the benchmark makes new maps; leave map_file empty")
    # First, so that freed memory of other parts cannot hide growth.
    if "soak" in parts:
        _soak(values)
    if runs := [part for part in _RUNS if part in parts]:
        _logs(options, values, runs)
    if set(parts) & set(localisation_tables.PARTS):
        localisation_tables.print_localisation(_named_logs(options), values, parts, options.starts)
    if "two_runs" in parts:
        upkeep_tables.two_runs(_named_logs(options), values)
    if "floors" in parts:
        _floors(values)
    if "lifelong" in parts:
        upkeep_tables.lived_in(values)
    return 0


def _named_logs(options: Namespace) -> dict[str, Path]:
    logs: dict[str, Path] = {}
    found = (log for given in options.data for log in find_logs(Path(given).expanduser().resolve()))
    for number, log in enumerate(dict.fromkeys(found), 1):
        name = unpacked(log).stem
        logs[f"{name}-{number}" if name in logs else name] = log
    return logs


def _logs(options: Namespace, values: Mapping[str, Any], runs: Sequence[str]) -> None:
    logs, rows, covered, notes = _named_logs(options), [], [], []
    for part in runs:
        for name, log in logs.items():
            out = options.out and options.out / name / part
            with _folder(out, log, options.overwrite) as folder, progress(name) as advance:
                if part == _LOCALISE:
                    score = relocalise(log, values, folder, advance)
                elif part == _NO_WHEELS:
                    score = run_log(log, values, folder, advance, wheels=False)
                else:
                    score = run_log(log, {**values, "algorithm": part}, folder, advance)
            rows.append((name, part, *_cells(score)))
            if score.coverage:
                covered.append((name, part, *map(percent, score.coverage)))
            notes += [f"{name}, {part}: {note}" for note in score.outcome.notes]
    print_table("Recordings. Speed is by CPU time, files included", rows, _LOGS, left=2)
    if covered:
        print_table("Relations within the 95% bound of laser/pose", covered, _COVERAGE, left=2)
    for note in notes:
        say(f"Note: {note}")


@contextmanager
def _folder(out: Path | None, log: Path, overwrite: bool) -> Iterator[Path]:
    if out:
        refuse_to_replace({log: "the source"}, out, LaserResults.FILES)
        with staged(out, LaserResults.FILES, overwrite) as stage:
            yield stage.path
    else:
        with draft_folder() as scratch:
            yield scratch


def _cells(score: LogScore) -> list[object]:
    summary, errors = score.outcome.summary[LaserSlam.NAME], score.errors
    cells = [summary["frames"], f"{len(errors.metres)} of {score.relations}" if errors else "-"]
    if errors and len(errors.metres):
        cells += f"{errors.metres.mean():.4f}", f"{errors.metres.std():.4f}"
        cells.append(f"{np.degrees(errors.radians.mean()):.2f}")
    else:
        cells += "---"
    return [*cells, summary.get("loops", "-"), f"{score.speed:.0f}", f"{score.megabytes:.0f}"]


def _floors(values: Mapping[str, Any]) -> None:
    rows = []
    with progress("Simulating") as advance:
        for name, tour in trials.TRIALS.items():
            trial = trials.run_trial(tour(), values)
            metres = (f"{value:.3f}" for value in (trial.ate, trial.drift, trial.miss))
            counts = f"{trial.degenerate:.0%}", trial.loops, trial.false_loops
            bound = percent(trial.covered), f"{trial.sigma_ratio:.1f}"
            rows.append((name, *metres, *counts, *bound))
            advance(len(rows) / len(trials.TRIALS))
    print_table(f"Simulated floors, by {values['algorithm']}", rows, _FLOORS)


def _soak(values: Mapping[str, Any]) -> None:
    with progress("Simulating"):
        keyframes, growth = trials.park(values, _HOUR)
        places = trials.circle({**values, "algorithm": GRAPH}, _LAPS, OFFICE_LAP)
    rows = {
        "Keyframes added in an hour parked": keyframes,
        "Memory added in that hour": f"{growth:.1%}",
        f"Keyframes after each of {_LAPS} laps": " ".join(map(str, places)),
    }
    print_table("Simulated long runs", rows.items())
