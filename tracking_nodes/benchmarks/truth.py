"""Scores a finished run against whatever truth its source has."""

from tracking_nodes.benchmarks.follow.metrics import add_follow_truth
from tracking_nodes.benchmarks.laser.report import add_laser_truth
from tracking_nodes.benchmarks.slam.lidar_report import add_lidar_path
from tracking_nodes.benchmarks.slam.report import add_paths
from tracking_nodes.benchmarks.target.metrics import add_target_truth
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.sources.source import Source


def score_against_truth(outcome: Outcome, source: Source) -> None:
    add_paths(outcome, source)
    add_lidar_path(outcome, source)
    add_target_truth(outcome, source)
    add_laser_truth(outcome, source)
    add_follow_truth(outcome, source)
