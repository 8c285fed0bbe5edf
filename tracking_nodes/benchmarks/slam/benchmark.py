"""Visual odometry and loop closure with their defaults, replayed in each mode and scored."""

from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tracking_nodes.benchmarks.slam import place_recognition
from tracking_nodes.benchmarks.slam.metrics import false_loops, scored
from tracking_nodes.benchmarks.slam.odometry_coverage import (
    OdometryCoverage,
    TruthSigma,
    odometry_coverage,
    stated_sigma,
)
from tracking_nodes.benchmarks.slam.shared_source import SharedSource
from tracking_nodes.benchmarks.trajectory_metrics import TrajectoryComparison
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.visual_odometry.camera_inputs import MONO, RGBD, STEREO
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.loop_closure import TRAJECTORY_FILE, LoopResults
from tracking_nodes.replay.results.visual_odometry import ODOMETRY_FILE, OdometryResults
from tracking_nodes.replay.runner import Replay, specs_of
from tracking_nodes.replay.settings import gather
from tracking_nodes.sources.data_sets.layouts import open_data_set
from tracking_nodes.sources.simulator.simulation import IMAGE_TOPIC
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.tum_file import read_tum, write_tum

TRUTH_FILE = "truth.tum"
MODES = {RGBD: "/depth", STEREO: "/right/image", MONO: IMAGE_TOPIC}
"""With the topic that each needs."""

_NODES = ("visual_odometry", "loop_closure")

Ending = TypeVar("Ending")


@dataclass(frozen=True)
class SlamScore:
    frames: int
    posed: int
    """The rows of trajectory.tum."""
    odometry: TrajectoryComparison | None
    corrected: TrajectoryComparison | None
    loops: int
    false_loops: int | None
    """See `slam_metrics.false_loops`. None without truth."""
    odometry_ms: float
    closure_ms: float
    orb_ms: float
    """All three are CPU time a frame."""
    notes: list[str]
    coverage: OdometryCoverage | None
    """None without truth or a metric scale."""


def find_sets(folder: Path) -> list[Path]:
    """The data sets, and the folders for place recognition, at any depth."""
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder; name one with data sets, or a sim:NAME")
    if not (found := list(_sets_in(folder, set()))):
        raise FileError(
            f"there is no TUM, KITTI or EuRoC folder, and no {place_recognition.TRUTH}, in {folder}"
        )
    return found


def run_modes(
    source: Source,
    modes: Collection[str],
    folder: Path,
    advance: Callable[[float], None],
    sigma: TruthSigma | None = None,
) -> dict[str, SlamScore]:
    """Scores by mode, for those that the source supports. Files go to `folder`/MODE.

    The modes and ORB take turns on each frame, so a busy machine slows them alike.
    """
    shared = SharedSource(source)

    def carry_on(share: float) -> bool:
        advance(share)
        return True

    with ExitStack() as stack:
        runs = {}
        for mode in (one for one in MODES if one in modes and MODES[one] in source.topics):
            values = gather(specs_of(_NODES), None, [f"visual_odometry.mode:={mode}"])
            (folder / mode).mkdir(parents=True)
            turns = Replay(shared, values).turns(folder / mode, carry_on, with_bag=False)
            runs[mode] = stack.enter_context(closing(turns))
        outcomes = side_by_side(runs)
    orb_ms = shared.orb.mean_ms
    sigma = sigma or stated_sigma(source)
    return {mode: _score(outcomes[mode], source, folder / mode, orb_ms, sigma) for mode in runs}


def _sets_in(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    unreadable = False
    try:
        if (folder / place_recognition.TRUTH).is_file() or open_data_set(folder):
            yield folder
            return
    except FileError:
        # It holds several drives, or is damaged, which opening it again will say.
        unreadable = True
    below = sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    found = [one for path in below for one in _sets_in(path, seen)]
    yield from found or [folder] * unreadable


def side_by_side(runs: dict[str, Generator[int, None, Ending]]) -> dict[str, Ending]:
    """Each run yields the time of its next message, and the earliest goes on."""
    times, outcomes = dict.fromkeys(runs, -1), {}
    while times:
        mode = min(times, key=times.__getitem__)
        try:
            times[mode] = next(runs[mode])
        except StopIteration as end:
            outcomes[mode] = end.value
            del times[mode]
    return outcomes


def _score(
    outcome: Outcome, source: Source, folder: Path, orb_ms: float, sigma: TruthSigma
) -> SlamScore:
    own, results = (outcome.results[node] for node in _NODES)
    assert isinstance(own, OdometryResults) and isinstance(results, LoopResults)
    odometry, trajectory = read_tum(folder / ODOMETRY_FILE), read_tum(folder / TRAJECTORY_FILE)
    truth = source.truth(results.poses.child)
    corrected, loops = scored(trajectory, truth, results.poses.metric), results.global_map.loops()
    false = None
    if truth is not None and corrected:
        write_tum(folder / TRUTH_FILE, truth)
        false = len(false_loops(loops, truth, corrected.scale))
    front, back = (outcome.summary[node] for node in _NODES)
    return SlamScore(
        frames=source.topics[IMAGE_TOPIC].count,
        posed=len(trajectory.stamps),
        odometry=scored(odometry, truth, results.poses.metric),
        corrected=corrected,
        loops=sum(loop.kept for loop in loops),
        false_loops=false,
        odometry_ms=front["cpu_ms_mean"],
        closure_ms=back["cpu_ms_mean"] * back["frames"] / front["frames"],
        orb_ms=orb_ms,
        notes=outcome.notes,
        coverage=odometry_coverage(own.sent, truth, sigma) if truth and own.poses.metric else None,
    )
