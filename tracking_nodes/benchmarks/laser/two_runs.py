"""Maps a recording in two halves, by extending and by merging, and scores the joined path."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.laser.metrics import Relations, relation_errors
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.merging import merge
from tracking_nodes.core.laser_slam.planar import composed, to_matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.replay.results.laser_slam import MAP_FILE, LaserResults
from tracking_nodes.replay.runner import Replay
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.laser_map import read_map, write_map

FIRST, SECOND_HALF = "first", "second"
"""The folders of the halves' own maps."""


class JoinedScore(NamedTuple):
    way: str
    errors: Array
    """Metres, of each relation that has poses."""
    across: Array
    """Of those with one scan in each half."""
    seconds: float
    """CPU time."""
    note: str = ""


def joined_scores(
    log: Path, relations: Relations, values: Mapping[str, Any], folder: Path, cut: float = 0.5
) -> Iterator[JoinedScore]:
    """The second half is given no pose, and nothing of the first but its files."""
    first = _replay(log, values, folder / FIRST, 0, cut)
    later = relations.stamps > first.trajectory.stamps[-1]
    across = Relations(*(part[later[:, 0] != later[:, 1]] for part in relations))

    def score(way: str, *parts: Trajectory, note: str = "") -> JoinedScore:
        stamps, poses = ([getattr(one, name) for one in parts] for name in ("stamps", "poses"))
        path = Trajectory(np.concatenate(stamps), np.concatenate(poses))
        errors = (relation_errors(path, some).metres for some in (relations, across))
        return JoinedScore(way, next(errors), next(errors), time.process_time() - began, note)

    began = time.process_time()
    yield score("one run", _replay(log, values, folder / "whole", 0, 1).trajectory)

    began, saved = time.process_time(), {"map_file": str(folder / FIRST / MAP_FILE), "extend": True}
    extended = _replay(log, {**values, **saved}, folder / "extended", cut, 1)
    graph = read_map(folder / "extended" / MAP_FILE).graph
    assert graph
    notes = "; ".join(extended.notes())
    yield score("two runs", _moved(first, graph.poses), extended.trajectory, note=notes)

    second = _replay(log, values, folder / SECOND_HALF, cut, 1)
    began = time.process_time()
    try:
        merged = merge(
            read_map(folder / FIRST / MAP_FILE), read_map(folder / SECOND_HALF / MAP_FILE)
        )
    except DataError as error:
        yield score("merged", first.trajectory, note=str(error))
        return
    write_map(folder / "merged.yaml", merged.laser_map)
    graph = merged.joined.graph
    homes = np.array([graph.pose(home) @ step for home, step in merged.joined.homes])
    yield score("merged", _moved(first, graph.poses), _moved(second, homes))


def _replay(
    log: Path, values: Mapping[str, Any], folder: Path, start: float, end: float
) -> LaserResults:
    """From one share of the recording to another."""
    folder.mkdir()
    with closing(open_source(log)) as source:
        seconds = (source.end - source.start) / SECOND
        replay = Replay(source, {LaserSlam.NAME: values}, start=start * seconds)
        outcome = replay.run(folder, lambda share: end == 1 or share < end, with_bag=False)
    results = outcome.results[LaserSlam.NAME]
    assert isinstance(results, LaserResults)
    return results


def _moved(results: LaserResults, keyframes: Array) -> Trajectory:
    """A run's path, with its keyframes at these poses."""
    anchors, steps = results.anchors
    return Trajectory(results.trajectory.stamps, to_matrices(composed(keyframes[anchors], steps)))
