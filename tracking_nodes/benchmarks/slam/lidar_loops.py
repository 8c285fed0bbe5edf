"""`tracking-nodes bench slam --lidar-loops`: LiDAR odometry, and its path after loop closure."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracking_nodes.benchmarks.slam.metrics import false_loops, share_of_length
from tracking_nodes.benchmarks.suite_options import chosen
from tracking_nodes.benchmarks.trajectory_metrics import TrajectoryComparison, compare
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.stream.readings import Cloud
from tracking_nodes.replay.results.loop_closure import LoopResults
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.sources.simulator import ring
from tracking_nodes.sources.simulator.drive import DRIVES
from tracking_nodes.sources.simulator.lidar import RATE
from tracking_nodes.sources.simulator.simulation import Simulation
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.terminal import print_table, progress, say

_HANDHELD = "handheld"
_LIDARS = ("beams16", "beams32", "beams128", "rosette", _HANDHELD)
"""Each is the rig of the simulation of that name."""
_OPPOSITE = math.radians(135)
_COLUMNS = (
    *("Data", "LiDAR", "Length\n(m)", "Odometry\nATE (m)", "Final\nATE (m)", "Of\nlength"),
    *("Loops", "Opposite", "False", "Closure\n(ms)"),
)


class LidarLoopScore(NamedTuple):
    odometry: TrajectoryComparison
    corrected: TrajectoryComparison
    loops: int
    opposite: int
    """Loops between keyframes that face opposite ways."""
    false: int
    closure_ms: float
    """CPU time a sweep."""


def run(sets: Mapping[str, Path | str], lidars: Sequence[str] | None) -> int:
    rows, rigs = [], chosen(lidars, _LIDARS, "LiDAR")
    for name, data in sets.items():
        for lidar, source in _sources(data, rigs):
            with closing(source), progress(f"{name} {lidar}") as advance:
                if any(topic.kind is Cloud for topic in source.topics.values()):
                    rows.append((name, lidar, *_cells(score_loops(source, advance))))
                else:
                    say(f"Note: {name} has no LiDAR")
    print_table("LiDAR loops. Times are CPU a sweep", rows, _COLUMNS, left=2)
    return 0


def score_loops(source: Source, advance: Callable[[float], None]) -> LidarLoopScore:
    def carry_on(share: float) -> bool:
        advance(share)
        return True

    with draft_folder() as folder:
        replay = Replay(source, values_of({"lidar_odometry": {}, "loop_closure": {}}))
        outcome = replay.run(folder, carry_on, with_bag=False)
    results = outcome.results["loop_closure"]
    assert isinstance(results, LoopResults)
    if (truth := source.truth(results.poses.child)) is None:
        raise DataError(f"{source.name} has no truth to score against")
    loops = [loop for loop in results.global_map.loops() if loop.kept]
    cosines = np.array([loop.earlier_from_later[0, 0] for loop in loops])
    return LidarLoopScore(
        compare(results.poses.trajectory(), truth),
        compare(results.trajectory, truth),
        len(loops),
        int((cosines < math.cos(_OPPOSITE)).sum()),
        len(false_loops(loops, truth)),
        outcome.summary["loop_closure"]["cpu_ms_mean"],
    )


def _sources(data: Path | str, lidars: Sequence[str]) -> Iterator[tuple[str, Source]]:
    """A recording once, and a simulated drive with each LiDAR and without wheels."""
    if isinstance(data, Path):
        yield "", open_source(data)
        return
    drive = replace(DRIVES[data], wheels=False)
    for lidar in lidars:
        path = partial(ring.carried, way=drive.path) if lidar == _HANDHELD else drive.path
        # The truth is given at the camera's stamps.
        rig = replace(DRIVES[f"sim:{lidar}"].rig, rate=RATE)
        yield lidar, Simulation(replace(drive, path=path, rig=rig))


def _cells(score: LidarLoopScore) -> list[object]:
    errors = (f"{one.ate:.4f}" for one in (score.odometry, score.corrected))
    length, share = f"{score.corrected.length:.1f}", share_of_length(score.corrected)
    return [length, *errors, share, *score[2:5], f"{score.closure_ms:.1f}"]
