"""`tracking-nodes bench slam --lidar-odometry`."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from tracking_nodes.benchmarks.coverage import percent
from tracking_nodes.benchmarks.slam import kiss_peer
from tracking_nodes.benchmarks.slam.lidar_runs import POINTS, RUNS, LidarScore, run_sensors
from tracking_nodes.benchmarks.slam.odometry_coverage import TruthSigma, stated_sigma
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.core.errors import ParameterError
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import print_table, progress, say

_COLUMNS = (
    *("Data", "Sensors", "Length\n(m)", "Posed", "Degen-\nerate", "ATE\n(m)", "Drift"),
    *("Jump\n(m)", "TF gap\n(s)", "TF\nowners", "CPU\n(ms)"),
)
_COVERAGE = ("Run", "Position", "Orientation", "Linear velocity", "Angular velocity")


def run(sets: Mapping[str, Path | str], options: Namespace) -> int:
    if options.out or options.modes:
        raise ParameterError("--lidar-odometry takes --sensors, and neither --modes nor --out")
    runs = chosen(options.sensors, RUNS, "set of sensors")
    given = options.truth_sigma and TruthSigma(*options.truth_sigma)
    rows, covered = [], []
    for name, data in sets.items():
        with closing(open_source(data)) as source, draft_folder() as scratch:
            if POINTS not in source.topics:
                say(f"Note: {name} has no LiDAR")
                continue
            sigma = given or stated_sigma(source)
            with progress(name) as advance:
                scores = run_sensors(source, runs, scratch, advance, sigma)
        for sensors, score in scores.items():
            rows.append((name, sensors, *_cells(score)))
            if score.coverage:
                covered.append((f"{name}, {sensors}", *map(percent, score.coverage)))
    if rows:
        print_table("LiDAR odometry. Times are CPU a sweep or a frame", rows, _COLUMNS, left=2)
    if covered:
        print_table("Errors of lidar/odom within its 95% bound", covered, _COVERAGE)
    if not kiss_peer.is_installed():
        say("Note: for the peer's rows, pip install kiss-icp")
    return 0


def _cells(score: LidarScore) -> list[object]:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    return [
        f"{score.errors.length:.1f}",
        percent(score.posed),
        percent(score.degenerate),
        f"{score.errors.ate:.4f}",
        shown(score.drift, ".3%"),
        f"{score.jump:.3f}",
        shown(score.tf_gap, ".2f"),
        shown(score.owners, "d"),
        f"{score.cpu_ms:.1f}",
    ]
