import math

import numpy as np
import pytest

from tracking_nodes.benchmarks.slam.metrics import false_loops
from tracking_nodes.benchmarks.slam.plots import plane_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.loop_closure.global_map import Loop
from tracking_nodes.core.stamps import SECOND

# Along x at 1 m/s for 3 s, known ten times a second.
TRUTH = Trajectory(
    np.arange(31) * SECOND // 10, np.array([Pose((x / 10, 0, 0)).matrix for x in range(31)])
)


@pytest.mark.parametrize(
    ("x", "degrees", "scale", "false"),
    [(2.5, 9, 1, False), (2.57, 0, 1, True), (2.05, 11, 1, True), (1, 0, 2, False)],
)
def test_a_loop_is_false_beyond_the_limits(x, degrees, scale, false):
    measured = Pose.from_rpy((x, 0, 0), (0, 0, math.radians(degrees))).matrix
    loop = Loop(0, 2_050_000_000, measured, 50, kept=True)
    assert len(false_loops([loop], TRUTH, scale)) == false


def test_dropped_loops_and_those_without_truth_are_not_judged():
    wrong = Loop(0, 2 * SECOND, np.eye(4), 50, kept=True)
    loops = [wrong, wrong._replace(kept=False), wrong._replace(later=9 * SECOND)]
    assert len(false_loops(loops, TRUTH)) == 1


@pytest.mark.parametrize(
    ("extents", "up", "plane"),
    [
        ((9, 7, 0.1), (0, 0, 1), (0, 1)),
        ((9, 0.1, 7), (0, -1, 0), (0, 2)),
        ((0.5, 1.3, 60), (0, -1, 0), (0, 2)),
        ((1, 0.8, 1), (0, 0.6, 0.8), (0, 1)),
    ],
    ids=["level", "y down", "a straight road that climbs", "waved about"],
)
def test_the_path_is_seen_from_above_and_not_mirrored(extents, up, plane):
    assert plane_of(np.array([(0, 0, 0), extents]), np.array(up)) == plane
