"""The mount that lays the LiDAR's patches on the camera's planes, with its covariance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.calibration.board import BoardObservation
from tracking_nodes.core.calibration.consensus import Mount
from tracking_nodes.core.calibration.patches import PlanePatch
from tracking_nodes.core.geometry.matrices import from_vector, inverse, scaled

_SHIFT_AND_SCALE = 4
"""Degrees of freedom that the fit takes from the boards' distances: translation and scale."""
_FLATNESS = 0.0005
"""Metres of error that no number of points averages away."""


class PlanePair(NamedTuple):
    observation: BoardObservation
    patch: PlanePatch


class PlaneFit(NamedTuple):
    mount: Mount
    covariance: Array
    """Of the LiDAR's motion in its own frame (translation, rotation), then of a free scale."""
    residuals: Array
    """By pose: the RMS distance of the patch from the camera's plane."""
    surprises: Array
    """By pose: how far it is from what the others predict, in their standard deviations."""


def board_from_lidar(observation: BoardObservation, mount: Mount) -> Array:
    return inverse(scaled(observation.camera_from_board, mount.scale)) @ mount.camera_from_lidar


def fit_planes(pairs: Sequence[PlanePair], mount: Mount, free_scale: bool) -> PlaneFit:
    unknowns = 7 if free_scale else 6
    for _ in range(8):
        distances, errors, slopes = map(
            np.array, zip(*(_terms(p, mount) for p in pairs), strict=True)
        )
        slopes = slopes[..., :unknowns]
        spread = np.linalg.inv(np.einsum("nki,nkj->ij", slopes, slopes) + 1e-6 * np.eye(unknowns))
        step = -spread @ np.einsum("nki,nk->i", slopes, errors)
        step /= max(5 * float(np.linalg.norm(step)), 1.0)
        mount = Mount(mount.camera_from_lidar @ from_vector(step[:6]), mount.scale + step[6:].sum())
        if np.abs(step).max() < 1e-6:
            break
    total, each, spare = np.sum(errors**2), errors.shape[1], errors.size - unknowns
    # A pose that alone fixes some direction has a small residual however wrong it is.
    unexplained = (1 + 1e-9) * np.eye(each) - slopes @ spread @ slopes.swapaxes(1, 2)
    reduction = np.sum(errors * np.linalg.solve(unexplained, errors[..., None])[..., 0], axis=1)
    others = np.maximum((total - reduction) / max(spare - each, 1), 1)
    covariance = spread * max(total / spare, 1)
    surprises = np.sqrt(np.abs(reduction) / each / others)
    return PlaneFit(mount, covariance, np.linalg.norm(distances, axis=1), surprises)


def with_bias(pairs: Sequence[PlanePair], mount: Mount) -> list[PlanePair]:
    """Adds to the variance of each board's distance the scatter of the distances about `mount`.

    A LiDAR's range bias moves a whole board without turning it, and no count of points shows it.
    """
    offsets = np.array([_terms(pair, mount)[0][0] for pair in pairs])
    extra = np.zeros((6, 6))
    extra[2, 2] = offsets @ offsets / (len(pairs) - _SHIFT_AND_SCALE)
    return [PlanePair(s._replace(covariance=s.covariance + extra), patch) for s, patch in pairs]


def _terms(pair: PlanePair, mount: Mount) -> tuple[Array, Array, Array]:
    """The distances in metres; then they and their derivatives in standard deviations."""
    observation, patch = pair
    placement = board_from_lidar(observation, mount)
    x, y, distances, ones = placement @ patch.moments.T
    by_board = np.column_stack([ones, y, -x])
    covariance = by_board @ observation.covariance[2:5, 2:5] @ by_board.T
    covariance += (patch.noise**2 / patch.points + _FLATNESS**2) * np.eye(len(x))
    normal, board = placement[2, :3], observation.camera_from_board
    by_scale = -ones * (board[:3, 2] @ board[:3, 3])
    by_turn = np.cross(patch.moments[:, :3], normal)
    slopes = np.column_stack([np.outer(ones, normal), by_turn, by_scale])
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    return distances, whiten @ distances, whiten @ slopes
