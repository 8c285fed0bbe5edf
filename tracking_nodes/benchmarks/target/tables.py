"""`tracking-nodes bench target`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from tracking_nodes.benchmarks.coverage import percent
from tracking_nodes.benchmarks.detection import tables
from tracking_nodes.benchmarks.detection.board_photos import REFERENCE, BoardPhotos
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.benchmarks.target.benchmark import photo_errors, run_set_up, set_ups
from tracking_nodes.benchmarks.target.ground_draws import DRAWS, draw_cuts
from tracking_nodes.benchmarks.target.metrics import TargetErrors
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.sources.data_sets.otmp import DESCRIPTION, Otmp, write_otmp
from tracking_nodes.sources.simulator.target.flight import FlightTrial, TargetFlight
from tracking_nodes.storage.detector_model import model_path, read_model
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.target_pictures import SHAPES
from tracking_nodes.terminal import print_table, progress, say

_PARTS = ("detection", "pose", "station", "photos")
_SEEDS = (11, 12, 13)
_STATIONS = ((0.5, 2.0), (0.5, 5.0), (1.5, 5.0), (1.5, 15.0), (30.0, 50.0), (30.0, 300.0))
"""The camera's height, and the distance along the ground."""


def run(options: Namespace) -> int:
    parts = chosen(options.parts, _PARTS)
    for path in options.data:
        if not path.is_dir():
            raise FileError(f"{path} is not a folder")
    with draft_folder() as scratch:
        sets = [path for path in options.data if (path / DESCRIPTION).is_file()]
        if not sets and {"detection", "pose"} & set(parts):
            options.data += (sets := _simulate(scratch))
        tables.report(options, parts)
        if "pose" in parts:
            _poses(sets, options.model)
    if "photos" in parts and options.board_model:
        _photos(options.board_model, options.data)
    if "station" in parts:
        _stations()
    return 0


def _simulate(scratch: Path) -> list[Path]:
    trials = [FlightTrial(label, seed) for label in SHAPES for seed in _SEEDS]
    folders = [scratch / f"{trial.target}_{trial.seed}" for trial in trials]
    with progress("Simulating") as advance:
        for number, (trial, folder) in enumerate(zip(trials, folders, strict=True), 1):
            folder.mkdir()
            write_otmp(TargetFlight(trial), folder)
            advance(number / len(trials))
    say(f"The data sets are simulated: seeds {', '.join(map(str, _SEEDS))} of each target.")
    return folders


def _poses(sets: Sequence[Path], model: Path | None) -> None:
    runs: dict[tuple[str, str], list[tuple[TargetErrors, float]]] = {}
    with progress("Locating") as advance:
        for number, source in enumerate(map(Otmp, sets), 1):
            assert source.target
            for name, given in set_ups(source, model).items():
                runs.setdefault((source.target.label, name), []).append(run_set_up(source, given))
            advance(number / len(sets))
    rows = []
    columns: list[str] = []
    for key, results in runs.items():
        errors, times = zip(*results, strict=True)
        pooled = TargetErrors(
            np.vstack([one.rows for one in errors]), sum(e.frames for e in errors)
        )
        table = pooled.table()
        columns = max(columns, list(table), key=len)
        rows.append((*key, f"{fmean(times):.1f}", *table.values()))
    title = f"Poses from the detector's boxes, {len(sets)} data sets"
    print_table(title, rows, ("Target", "From", "CPU a frame (ms)", *columns), left=2)


def _photos(model: Path, data: Sequence[Path]) -> None:
    for folder in (file.parent for path in data for file in sorted(path.rglob(REFERENCE))):
        errors = list(photo_errors(read_model(model_path(model)), BoardPhotos(folder)))
        found = [abs(error.range) for error in errors if error]
        rows = [("Photos with a pose", f"{len(found)} of {len(errors)}")]
        if found:
            rows += [("Mean error", f"{fmean(found):.2%}"), ("Largest error", f"{max(found):.2%}")]
            rows.append(("Within the 95% bound", percent(fmean(one.held for one in errors if one))))
        print_table(f"Range in the real photos of {folder.resolve().name}", rows)


def _stations() -> None:
    usual, rows = LocatorParameters(), []
    for height, distance in _STATIONS:
        spread = draw_cuts(height, distance, usual.aim_error, usual.ground_error)
        pairs = (f"{a:.3f} / {b:.3f}" for a, b in zip(spread.stated, spread.drawn, strict=True))
        rows.append((height, distance, *pairs, f"{spread.within:.1%}"))
    columns = ("Height (m)", "Distance (m)", "Along, stated / drawn (m)", "Across", "Within 95%")
    print_table(f"The ground cut's error, {DRAWS} draws each", rows, columns, left=0)
