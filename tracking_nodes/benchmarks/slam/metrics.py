"""Scores odometry, a corrected trajectory and its loops against truth."""

import math
from collections.abc import Iterable

import numpy as np

from tracking_nodes.benchmarks.trajectory_metrics import TrajectoryComparison, compare, pose_at
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.loop_closure.global_map import Loop

_ANGLE, _OFFSET, _SHARE = math.radians(10), 0.3, 0.1


def scored(
    estimate: Trajectory, truth: Trajectory | None, metric: bool
) -> TrajectoryComparison | None:
    """None if no pose has truth. An estimate that is not metric is aligned in scale too."""
    try:
        return None if truth is None else compare(estimate, truth, with_scale=not metric)
    except DataError:
        return None


def false_loops(loops: Iterable[Loop], truth: Trajectory, scale: float = 1.0) -> list[Loop]:
    """The kept loops that truth contradicts.

    A loop is false if its measured relative pose is off truth by more than 10 degrees, or by more
    than 0.3 m plus 10% of the true distance between its ends. `scale` turns map units into metres.
    A loop with an end that has no truth is not judged.
    """
    false = []
    for loop in loops:
        earlier, later = pose_at(truth, loop.earlier), pose_at(truth, loop.later)
        if loop.kept and earlier is not None and later is not None:
            true = matrices.inverse(earlier) @ later
            measured = matrices.scaled(loop.earlier_from_later, scale)
            error = matrices.to_vector(matrices.inverse(true) @ measured)
            offset, angle = np.linalg.norm(error.reshape(2, 3), axis=1)
            if angle > _ANGLE or offset > _OFFSET + _SHARE * np.linalg.norm(true[:3, 3]):
                false.append(loop)
    return false


def share_of_length(comparison: TrajectoryComparison) -> str:
    """The error as a percentage of the path; empty if there is hardly a path."""
    return f"{comparison.ate / comparison.length:.3%}" if comparison.length > 0.1 else ""
