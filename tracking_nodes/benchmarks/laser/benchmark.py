"""Runs `laser_slam` over recordings as `replay` does, and scores it by their relations."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from tracking_nodes.benchmarks.laser.metrics import RelationErrors, read_relations, relation_errors
from tracking_nodes.benchmarks.laser.pose_coverage import PoseCoverage, SentPoses, pose_coverage
from tracking_nodes.benchmarks.soak.benchmark import resident
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.laser_slam import MAP_FILE, TRAJECTORY_FILE
from tracking_nodes.replay.runner import Replay
from tracking_nodes.sources.open_source import open_source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.tum_file import read_tum

_PACKED, _LOGS = (".gz", ".bz2"), (".clf", ".log")
_ROUGHLY = Planar(0.4, -0.3, 0.25)


class LogScore(NamedTuple):
    outcome: Outcome
    errors: RelationErrors | None
    relations: int
    speed: float
    """The recording's length over the CPU time, with reading it and writing the results."""
    megabytes: float
    """The most that this process has held so far."""
    coverage: PoseCoverage | None = None


def unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def find_logs(path: Path) -> list[Path]:
    """The CARMEN logs in a folder, or else `path` itself, which may be any source."""
    files = sorted(path.iterdir()) if path.is_dir() else []
    logs = [one for one in files if unpacked(one).suffix.lower() in _LOGS and one.name[0] != "."]
    return logs or [path]


def run_log(
    path: Path,
    values: Mapping[str, Any],
    folder: Path,
    advance: Callable[[float], None],
    wheels: bool = True,
) -> LogScore:
    """Relations are looked for beside `NAME.clf`, in `NAME.relations`."""
    beside = unpacked(path).with_suffix(".relations")
    relations = read_relations(beside) if beside.is_file() else None
    sent = SentPoses(relations) if relations else None

    def carry_on(share: float) -> bool:
        advance(share)
        return True

    LaserSlam.warm_up()
    began = time.process_time()
    with closing(open_source(path)) as source:
        if not wheels:
            source.topics.pop("/tf", None)
        replay = Replay(source, {LaserSlam.NAME: values})
        if sent is not None:
            replay.watchers.append(sent.watch)
        outcome = replay.run(folder, carry_on)
    speed = (source.end - source.start) / SECOND / (time.process_time() - began)
    megabytes = resident("VmHWM")
    outcome.write(folder, source.name, f"Benchmark of laser_slam on this {source.format}")
    if relations is None:
        return LogScore(outcome, None, 0, speed, megabytes)
    errors = relation_errors(read_tum(folder / TRAJECTORY_FILE), relations)
    held = pose_coverage(sent or [], relations)
    return LogScore(outcome, errors, len(relations.stamps), speed, megabytes, held)


def relocalise(
    path: Path, values: Mapping[str, Any], folder: Path, advance: Callable[[float], None]
) -> LogScore:
    """Maps a recording, and then localises all of it in that map from a rough start."""
    with draft_folder() as name:
        run_log(path, values, Path(name), lambda share: advance(share / 2))
        start = Planar.of(Pose.from_matrix(read_tum(Path(name, TRAJECTORY_FILE)).poses[0]))
        given = {"map_file": str(Path(name, MAP_FILE)), "start_pose": tuple(start @ _ROUGHLY)}
        return run_log(path, {**values, **given}, folder, lambda share: advance((1 + share) / 2))
