import numpy as np
import pytest
from support.dense import FLOOR, box

from tracking_nodes.benchmarks.dense.metrics import FloorPlan, score
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Grid

WALL = np.column_stack([np.full(40, 4.0), np.arange(40) * 0.05 - 0.975])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [([59], (1, 1, 0, 0)), ([53], (0, 0, 1 / 58, 0)), ([53, 59], (0.5, 1, 1 / 58, 2))],
    ids=["right", "drifted", "doubled"],
)
def test_a_drifted_wall_is_misplaced_but_only_two_copies_are_doubled(columns, expected):
    cells = np.zeros((40, 60), np.int8)
    cells[:, columns] = 100
    grid = Grid(0, "map", cells, 0.05, Pose((0.99, 0.0, 0.0)))
    plan = FloorPlan([FLOOR, box(4.01, 0, 1, 0.02, 6, 2)], 0.1, 1.8)
    found = score(grid, np.eye(4), plan, WALL + np.array([0, 1]))
    assert found == pytest.approx(expected, abs=0.002, rel=0.02)
