"""Boards in empty space, which are quick to make in any pose."""

import math

import numpy as np
import pytest

from tracking_nodes.core.calibration.board import Board, BoardObservation
from tracking_nodes.core.calibration.holds import Hold
from tracking_nodes.core.calibration.lidar_camera import calibrate
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.matrices import scaled
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.chessboard import Showing

BOARD = Board(8, 6, 0.1)
TRUTH = Pose.from_rpy((0.1, 0.15, -0.05), (math.pi / 2, -1.2, 0))
TURNS = Showing().turns
both = pytest.mark.parametrize("planar", [False, True])


def shown(turns, planar, scale=1.0, jolt=0.0, uncertainty=0.001):
    """The camera takes the board to be `scale` times as large, and misplaces it by `jolt`."""
    random, holds = np.random.default_rng(3), []
    for yaw, pitch in turns:
        place = random.uniform((-0.7, 0, 1.4), (0.7, 0.2, 3))
        board = Pose.from_rpy(place, np.radians([pitch, yaw, 0]))
        lidar_from_board = TRUTH.inverse() @ board
        flat = random.uniform(-1, 1, (300 if planar else 1500, 3)) * (0.5, 0.4, 0)
        if planar:
            a, b, _, c = lidar_from_board.matrix[2]
            flat[:, 1] = -(a * flat[:, 0] + c) / b
        points = lidar_from_board.apply(flat) * random.normal(1, 0.004, (len(flat), 1))
        seen = scaled((board @ Pose((0, 0, random.normal(0, jolt)))).matrix, scale)
        holds.append(Hold(0, BoardObservation(seen, uncertainty**2 * np.eye(6), 0.1), points))
    return holds


@both
@pytest.mark.parametrize(
    ("turns", "advice"),
    [
        (TURNS[:4], "too few poses: .* in 4"),
        ([(10, 5)] * 10, "faces the same way"),
        ([(yaw, 0) for yaw in range(-40, 41, 10)], "one axis only; .* up and down"),
        ([(0, pitch) for pitch in range(-40, 41, 10)], "one axis only; .* left and right"),
    ],
)
def test_says_which_poses_to_add(planar, turns, advice):
    with pytest.raises(DataError, match=advice):
        calibrate(shown(turns, planar), BOARD, planar)


@both
@pytest.mark.parametrize("scale", [0.7, 1.02])
def test_measures_a_wrong_square(planar, scale):
    with pytest.raises(DataError, match=r"squares as 0\.(099|100)\d m"):
        calibrate(shown(TURNS, planar, scale), BOARD._replace(square=0.1 * scale), planar)


@both
def test_drops_poses_that_disagree(planar):
    holds = shown(TURNS, planar)
    holds[2] = holds[2]._replace(points=holds[2].points * 1.015)
    holds[7] = holds[7]._replace(points=holds[7].points[:0])
    found = calibrate(holds, BOARD, planar)
    assert sorted(found.dropped) == [2, 7]
    assert max(found.camera_from_lidar.distance(TRUTH)) < 0.01


@both
def test_refuses_sweeps_of_other_moments(planar):
    holds = shown(TURNS, planar)
    late = [hold._replace(points=holds[index - 1].points) for index, hold in enumerate(holds)]
    with pytest.raises(DataError, match="no mount puts"):
        calibrate(late, BOARD, planar)


def test_refuses_two_mounts_that_both_fit():
    behind = [
        h._replace(points=np.vstack([h.points, h.points * (-1, -1, 1)]))
        for h in shown(TURNS, False)
    ]
    with pytest.raises(DataError, match="ambiguous"):
        calibrate(behind, BOARD, planar=False)


def test_refuses_a_large_residual():
    with pytest.raises(DataError, match=r"the residual is \d+ mm"):
        calibrate(shown(TURNS * 2, False, jolt=0.02), BOARD, planar=False)


def test_refuses_a_loose_estimate():
    with pytest.raises(DataError, match="fix the mount only to"):
        calibrate(shown(TURNS, True, uncertainty=0.015), BOARD, planar=True)


@both
def test_outliers_do_not_hide_each_other(planar):
    holds = shown(TURNS + TURNS[:3], planar)
    for index in (1, 4, 8):
        holds[index] = holds[index]._replace(points=holds[index].points * 1.012)
    assert sorted(calibrate(holds, BOARD, planar).dropped) == [1, 4, 8]
