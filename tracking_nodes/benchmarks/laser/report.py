"""Adds errors against truth to laser SLAM's part of the report."""

from tracking_nodes.benchmarks.laser.metrics import false_loops
from tracking_nodes.benchmarks.slam.metrics import scored
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.laser_slam.laser_slam import LaserSlam
from tracking_nodes.replay.outcome import AGAINST_TRUTH, Outcome
from tracking_nodes.replay.results.laser_slam import LaserResults
from tracking_nodes.sources.source import Source


def add_laser_truth(outcome: Outcome, source: Source) -> None:
    """Does nothing unless the node ran and the source has truth."""
    results = outcome.results.get(LaserSlam.NAME)
    if not isinstance(results, LaserResults) or not len(results.trajectory.stamps):
        return
    truth = source.truth(results.base)
    if truth is not None and (rows := truth_rows(results.trajectory, truth)):
        if results.graph:
            rows["False loops"] = false_loops(results.graph, truth)
        outcome.add_table(LaserSlam.NAME, AGAINST_TRUTH, rows)


def truth_rows(path: Trajectory, truth: Trajectory | None) -> dict[str, object]:
    return found.rows() if (found := scored(path, truth, True)) else {}
