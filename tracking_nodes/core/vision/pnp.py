"""A camera's pose from landmarks that it sees."""

from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation import pose_kernels
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole
from tracking_nodes.core.lanes import DOUBLES


class Observations(NamedTuple):
    points: Array
    spreads: Array
    """One standard deviation of each point along its least certain direction, as a vector.

    A point of unknown depth thus counts only across its epipolar line.
    """
    pixels: Array
    weights: Array


class PnpFit(NamedTuple):
    view_from_world: Array
    errors: Array
    """Each observation's distance from its landmark in pixels, less what its spread explains."""
    information: Array
    """Of a small motion (translation, rotation) in the view's frame, for noise of one pixel."""


def refine(
    pinhole: Pinhole, observations: Observations, view_from_world: Array, widths: tuple[float, ...]
) -> PnpFit:
    """Gauss-Newton under a Cauchy loss whose width in pixels takes each of `widths` in turn."""
    points, spreads, pixels, weights = observations
    count = len(points)
    table = np.zeros((9, count + -count % DOUBLES))
    table[:3, :count], table[3:6, :count] = points.T, spreads.T
    table[6:8, :count], table[8, :count] = pixels.T, weights
    poses, errors = np.array([view_from_world], float), np.empty(table.shape[1])
    system = pose_kernels.refine(pinhole.intrinsics, poses, table, np.array(widths, float), errors)
    return PnpFit(poses[0], errors[:count], system[:, :6])


def search(pinhole: Pinhole, points: Array, pixels: Array, tolerance: float) -> Array | None:
    """`view_from_world` by EPnP in RANSAC, which needs no first guess."""
    if len(points) < 6:
        return None
    # OpenCV works in single precision here, which far from the origin is not enough.
    centre = np.median(points, axis=0)
    found, rotation, translation, _ = cv2.solvePnPRansac(
        points - centre,
        np.ascontiguousarray(pixels, float),
        pinhole.k,
        None,
        iterationsCount=200,
        reprojectionError=tolerance,
        flags=cv2.SOLVEPNP_EPNP,
    )
    if not found or not np.isfinite(vector := np.append(translation, rotation)).all():
        return None
    return matrices.from_vector(vector) @ matrices.rigid(np.eye(3), -centre)


def support(fit: PnpFit, observations: Observations, width: float) -> float:
    """How much of the observations' weight agrees with the fit."""
    return float(observations.weights @ (1 / (1 + (fit.errors / width) ** 2)))


def warm_up() -> None:
    observations = Observations(np.ones((1, 3)), np.zeros((1, 3)), np.ones((1, 2)), np.ones(1))
    refine(Pinhole(1, 1, 0, 0, 2, 2), observations, np.eye(4), (1.0,))
