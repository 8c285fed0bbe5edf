"""Newton steps from a pose to the nearest one that explains a measurement."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.matrices import displaced, rigid

Misfit = Callable[[Array], Array]
"""For poses (..., 4, 4): residuals (..., n), in standard deviations."""

_STEP = 1e-5
"""Metres and radians, for the Jacobian by forward differences."""
_TURNS = np.array([cv2.Rodrigues(_STEP * row[3:])[0] for row in np.eye(7, 6, -1)])
_SHIFTS = _STEP * np.eye(7, 3, -1)
_DAMPING = np.diag([1e-6] * 3 + [4.0] * 3)
"""A prior on what the image does not show: a circle's spin, and any tilt when seen head-on."""


class PoseFit(NamedTuple):
    pose: Array
    """`camera_from_target`"""
    covariance: Array
    """(6, 6): position, then rotation about the camera's axes."""
    residuals: Array
    cost: float
    """Twice the negative log likelihood."""


def fit_pose(misfit: Misfit, pose: Array, outlier: float = np.inf) -> PoseFit:
    """Residuals count for less beyond `outlier`."""

    def cost_of(residuals: Array) -> float:
        squares = residuals**2
        return float(np.sum(squares / (1 + squares / outlier**2)))

    for _ in range(8):
        here, *beside = misfit(rigid(_TURNS @ pose[:3, :3], pose[:3, 3] + _SHIFTS))
        slopes = (np.array(beside) - here) / _STEP
        weighted = slopes / (1 + (here / outlier) ** 2) ** 2
        covariance = np.linalg.inv(weighted @ slopes.T + _DAMPING)
        step, cost = -covariance @ weighted @ here, cost_of(here)
        if -step @ weighted @ here < 0.01:
            break
        trials = np.array([displaced(pose, share * step) for share in (1, 0.3, 0.1)])
        costs = [cost_of(residuals) for residuals in misfit(trials)]
        if not min(costs) < cost:
            break
        pose = trials[np.argmin(costs)]
    residuals = misfit(pose)
    return PoseFit(pose, covariance, residuals, cost_of(residuals))
