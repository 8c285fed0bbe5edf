"""LiDAR odometry alone and with the other sensors, beside the camera alone and KISS-ICP."""

from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.slam import kiss_peer
from tracking_nodes.benchmarks.slam.benchmark import side_by_side
from tracking_nodes.benchmarks.slam.kiss_peer import KISS, PeerRun
from tracking_nodes.benchmarks.slam.odometry_coverage import (
    OdometryCoverage,
    TruthSigma,
    odometry_coverage,
)
from tracking_nodes.benchmarks.slam.shared_source import SharedSource
from tracking_nodes.benchmarks.trajectory_metrics import TrajectoryComparison, compare
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.lidar_odometry.result import LidarState
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.outputs import TF, Step
from tracking_nodes.core.stream.readings import Image, Reading, Transforms
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.lidar_odometry import LidarOdometryResults
from tracking_nodes.replay.results.visual_odometry import OdometryResults
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC, Simulation
from tracking_nodes.sources.source import Entry, Kind, Source

POINTS, _IMU = "/points", "/imu/data_raw"
_LIDAR, _CAMERA = "lidar_odometry", "visual_odometry"
_DARK = 10 * SECOND
"""In the middle of the recording. A short one is dark for two thirds of its time."""
_SEGMENT = 20.0
"""Metres of path over which drift is measured."""


class SensorSet(NamedTuple):
    nodes: tuple[str, ...]
    """The first is scored."""
    needs: tuple[str, ...]
    imu: bool = False
    dark: bool = False
    silent: bool = False
    """Whether the LiDAR sends nothing for as long as the pictures could be black."""


RUNS = {
    "lidar": SensorSet((_LIDAR,), ()),
    "lidar_imu": SensorSet((_LIDAR,), (_IMU,), imu=True),
    "camera": SensorSet((_CAMERA,), (IMAGE_TOPIC,)),
    "lidar_camera": SensorSet((_LIDAR, _CAMERA), (IMAGE_TOPIC,)),
    "all": SensorSet((_LIDAR, _CAMERA), (IMAGE_TOPIC, _IMU), imu=True),
    "dark": SensorSet((_LIDAR, _CAMERA), (IMAGE_TOPIC,), imu=True, dark=True),
    "silent": SensorSet((_LIDAR, _CAMERA), (IMAGE_TOPIC,), silent=True),
    "silent_imu": SensorSet((_LIDAR, _CAMERA), (IMAGE_TOPIC, _IMU), imu=True, silent=True),
}


class LidarScore(NamedTuple):
    errors: TrajectoryComparison
    cpu_ms: float
    """Of the scored node, for each of its steps."""
    posed: float = 1.0
    degenerate: float | None = None
    """Both are shares of its steps."""
    tf_gap: float | None = None
    """The most seconds between two edges from `odom`."""
    owners: int | None = None
    coverage: OdometryCoverage | None = None

    @property
    def drift(self) -> float | None:
        """The mean error of the motion over each `_SEGMENT`, as a share of it, as KITTI's is."""
        steps = np.linalg.norm(np.diff(self.errors.true, axis=0), axis=1)
        along = np.append(0, steps.cumsum())
        last = along.searchsorted(along + _SEGMENT)
        (first,) = np.nonzero(last < len(along))
        misses = self._misses(first, last[first]) / (along[last[first]] - along[first])
        return float(misses.mean()) if len(first) else None

    @property
    def jump(self) -> float:
        """The largest error of the motion from one pose to the next, in metres."""
        first = np.arange(self.errors.matched - 1)
        return float(self._misses(first, first + 1).max(initial=0))

    def _misses(self, first: Any, last: Any) -> Any:
        both = self.errors.poses, self.errors.true_poses
        own, true = ((matrices.inverse(one[first]) @ one[last])[:, :3, 3] for one in both)
        return np.linalg.norm(own - true, axis=1)


def run_sensors(
    source: Source,
    runs: Collection[str],
    folder: Path,
    advance: Callable[[float], None],
    sigma: TruthSigma,
) -> dict[str, LidarScore]:
    """Scores by name, for the runs that the source supports. None has wheels.

    They take turns on each sweep, so a busy machine slows them alike.
    """
    shared = SharedSource(source, with_imu=True)

    def carry_on(share: float) -> bool:
        advance(share)
        return True

    with ExitStack() as stack:
        turns: dict[str, Generator[int, None, Any]] = {}
        edges: dict[str, list[tuple[int, str]]] = {}
        for name, sensors in RUNS.items():
            if name in runs and set(sensors.needs) <= source.topics.keys():
                values = values_of({node: {} for node in sensors.nodes})
                replay = Replay(_Limited(shared, sensors), values)
                replay.watchers.append(partial(_note_edges, edges.setdefault(name, [])))
                (folder / name).mkdir(parents=True)
                replaying = replay.turns(folder / name, carry_on, with_bag=False)
                turns[name] = stack.enter_context(closing(replaying))
        if "lidar" in runs and kiss_peer.is_installed():
            turns[KISS] = kiss_peer.kiss_turns(shared, POINTS)
        ends = side_by_side(turns)
    return {
        name: _peer_score(ends[name], source)
        if name == KISS
        else _score(ends[name], RUNS[name].nodes[0], edges[name], source, sigma)
        for name in turns
    }


class _Limited(Source):
    """Without the IMU, or with black pictures or no sweeps for a while."""

    def __init__(self, source: Source, sensors: SensorSet) -> None:
        super().__init__(source.name, source.format)
        self.topics = {n: one for n, one in source.topics.items() if sensors.imu or n != _IMU}
        self.start, self.end, self._source = source.start, source.end, source
        half = min(_DARK // 2, (self.end - self.start) // 3)
        middle = (self.start + self.end) // 2
        self._outage, self._sensors = range(middle - half, middle + half), sensors

    def read(self, topics: Collection[str], start: int = 0) -> Iterator[Entry]:
        for entry in self._source.read(topics, start):
            out = entry.time in self._outage
            if out and self._sensors.dark and entry.topic.kind is Image:
                yield replace(entry, decode=partial(_black, entry))
            elif not (out and self._sensors.silent and entry.topic.name == POINTS):
                yield entry


def _black(entry: Entry, kind: Kind) -> Reading:
    image = entry.decode(kind)
    assert isinstance(image, Image)
    return replace(image, pixels=np.zeros_like(image.pixels))


def _note_edges(edges: list[tuple[int, str]], step: Step[Any]) -> None:
    for output in (one for one in step.capability.OUTPUTS if one.topic == TF):
        for sent in step.output(output):
            assert isinstance(sent, Transforms)
            edges += [(edge.stamp, step.capability.NAME) for edge in sent.edges]


def _truth(source: Source, frame: str, path: Trajectory) -> Trajectory:
    """A simulation's is exact at the path's own stamps."""
    if isinstance(source, Simulation):
        poses = [source.true_pose(frame, stamp).matrix for stamp in path.stamps.tolist()]
        return Trajectory(path.stamps, np.array(poses))
    if (truth := source.truth(frame)) is None:
        raise DataError(f"{source.name} has no truth to score against")
    return truth


def _peer_score(run: PeerRun, source: Source) -> LidarScore:
    return LidarScore(compare(run.path, _truth(source, run.frame, run.path)), run.cpu_ms)


def _score(
    outcome: Outcome, node: str, edges: list[tuple[int, str]], source: Source, sigma: TruthSigma
) -> LidarScore:
    results, summary = outcome.results[node], outcome.summary[node]
    assert isinstance(results, LidarOdometryResults | OdometryResults)
    path, steps = results.poses.trajectory(), summary["frames"] + summary["dropped"]
    truth, metric = _truth(source, results.poses.child, path), results.poses.metric
    lidar = results if isinstance(results, LidarOdometryResults) else None
    gaps = np.diff(sorted(stamp for stamp, _ in edges)) / SECOND
    return LidarScore(
        compare(path, truth, with_scale=not metric),
        summary["cpu_ms_mean"],
        len(path.stamps) / steps,
        lidar.states[LidarState.DEGENERATE] / steps if lidar else None,
        float(gaps.max()) if len(gaps) else None,
        len({sender for _, sender in edges}),
        odometry_coverage(results.sent, truth, sigma) if lidar else None,
    )
