"""Scores a finished run against whatever truth its source has."""

from tracking_nodes import registry
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.sources.source import Source

_SCORERS = {
    ".benchmarks.slam.report:add_paths": {"visual_odometry", "loop_closure"},
    ".benchmarks.slam.lidar_report:add_lidar_path": {"lidar_odometry"},
    ".benchmarks.target.metrics:add_target_truth": {"target_locator"},
    ".benchmarks.laser.report:add_laser_truth": {"laser_slam"},
    ".benchmarks.follow.metrics:add_follow_truth": {"follower"},
}
"""Each imports its nodes' libraries, and so is loaded only if one of them ran."""


def score_against_truth(outcome: Outcome, source: Source) -> None:
    for scorer, nodes in _SCORERS.items():
        if nodes & outcome.results.keys():
            registry.load(scorer)(outcome, source)
