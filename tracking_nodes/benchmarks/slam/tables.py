"""`tracking-nodes bench slam`."""

import shutil
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2

from tracking_nodes.benchmarks.coverage import percent
from tracking_nodes.benchmarks.slam import (
    disparity,
    inertial_drives,
    inertial_tables,
    lidar_loops,
    lidar_tables,
)
from tracking_nodes.benchmarks.slam.benchmark import MODES, SlamScore, find_sets, run_modes
from tracking_nodes.benchmarks.slam.metrics import share_of_length
from tracking_nodes.benchmarks.slam.odometry_coverage import TruthSigma
from tracking_nodes.benchmarks.slam.place_recognition import TRUTH, PlaceScore, run_places
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.core.errors import ExpectedError, FileError
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator.drive import DRIVES
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import print_table, progress, say

_SLAM = (
    *("Data", "Mode", "Frames", "Posed", "Length\n(m)", "Odometry\nATE (m)", "Of\nlength"),
    *("Final\nATE (m)", "Of\nlength", "Loops", "False", "Odometry\n(ms)", "Times\nORB"),
    "Closure\n(ms)",
)
_COVERAGE = ("Run", "Position", "Orientation", "Linear velocity", "Angular velocity")
_PLACES = ("Data", "Images", "Revisits", "Found", "False loops", "CPU an image (ms)")


def run(options: Namespace) -> int:
    if options.lidar_odometry or options.sensors:
        return lidar_tables.run(_named(options.data), options)
    modes = chosen(options.modes, MODES, "mode")
    if options.imu:
        drives = {name: one for name, one in inertial_drives.DRIVES.items() if name in options.data}
        given = _named([name for name in options.data if name not in drives])
        return inertial_tables.run(
            {**given, **drives}, modes, options.imu == "faults", options.imu == "starts"
        )
    sets = _named(options.data)
    if options.disparity_offset:
        return disparity.run(sets)
    if options.lidar_loops:
        return lidar_loops.run(sets, options.lidars)
    if options.out:
        _prepare(options.out, list(sets), options.overwrite)
    sigma = options.truth_sigma and TruthSigma(*options.truth_sigma)
    slam, covered, places, notes, failures = [], [], [], [], []
    for name, data in sets.items():
        try:
            if isinstance(data, Path) and (data / TRUTH).is_file():
                places.append((name, *_place_cells(run_places(data))))
                continue
            if not (scores := _replay(name, data, modes, options.out, sigma)):
                notes.append(f"{name} has no topics for {' or '.join(modes)}")
            for mode, score in scores.items():
                slam.append((name, mode, *_slam_cells(score)))
                if score.coverage:
                    covered.append((f"{name}, {mode}", *map(percent, score.coverage)))
                notes += [f"{name}, {mode}: {note}" for note in score.notes]
        except ExpectedError as error:
            failures.append(f"{name}: {error}")
    if slam:
        title = f"Visual SLAM, OpenCV {cv2.__version__}. mono is aligned in scale; times are CPU"
        print_table(f"{title} a frame", slam, _SLAM, left=2)
    if covered:
        print_table("Errors of vo/odom within its 95% bound", covered, _COVERAGE)
    if places:
        print_table("Place recognition", places, _PLACES)
    for note in notes:
        say(f"Note: {note}")
    if failures:
        raise ExpectedError("; ".join(failures))
    return 0


def _named(data: Sequence[str]) -> dict[str, Path | str]:
    """By a name that is unique, and is a relative path."""
    found: list[tuple[str, Path | str]] = []
    for given in data:
        if given in DRIVES:
            found.append((given, given))
        else:
            top = Path(given).expanduser().resolve()
            found += [(str(path.relative_to(top.parent)), path) for path in find_sets(top)]
    sets: dict[str, Path | str] = {}
    for number, (name, source) in enumerate(found, 1):
        if source not in sets.values():
            sets[f"{name}-{number}" if name in sets else name] = source
    return sets


def _kept_in(out: Path, name: str) -> Path:
    return out / name.replace(":", "_")


def _prepare(out: Path, names: Sequence[str], overwrite: bool) -> None:
    taken = [
        path for name in names for mode in MODES if (path := _kept_in(out, name) / mode).exists()
    ]
    if taken and not overwrite:
        raise FileError(f"{taken[0]} exists; choose another --out, or add --overwrite")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot write to {out}: {error.strerror}") from None


def _replay(
    name: str, data: Path | str, modes: Sequence[str], out: Path | None, sigma: TruthSigma | None
) -> dict[str, SlamScore]:
    with (
        closing(open_source(data)) as source,
        draft_folder() as scratch,
        progress(name) as advance,
    ):
        scores = run_modes(source, modes, scratch, advance, sigma)
        if out:
            for mode in scores:
                shutil.copytree((scratch / mode), _kept_in(out, name) / mode, dirs_exist_ok=True)
    return scores


def _slam_cells(score: SlamScore) -> list[object]:
    scored = score.corrected or score.odometry
    cells: list[object] = [score.frames, f"{score.posed / score.frames:.1%}"]
    cells.append(f"{scored.length:.1f}" if scored else "-")
    for found in (score.odometry, score.corrected):
        cells += (f"{found.ate:.4f}", share_of_length(found) or "-") if found else ("-", "-")
    cells += score.loops, "-" if score.false_loops is None else score.false_loops
    ratio = score.odometry_ms / score.orb_ms
    return [*cells, f"{score.odometry_ms:.1f}", f"{ratio:.2f}", f"{score.closure_ms:.1f}"]


def _place_cells(score: PlaceScore) -> list[object]:
    found = f"{len(score.true_loops)} ({score.recall:.0%})"
    cpu = f"{1000 * score.cpu_seconds / score.images:.1f}"
    return [score.images, score.loop_matches, found, len(score.false_loops), cpu]
