"""A camera's pose from landmarks that it sees."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.pinhole import Pinhole

PIXEL_NOISE = 0.5
"""What a landmark's place in the picture is taken to be good to."""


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
    points, spreads, pixels, weights = (np.ascontiguousarray(part, float) for part in observations)
    arrays = points, spreads, pixels, weights
    errors, camera = np.empty(len(points)), np.array(pinhole[:4], float)
    pose, system = np.ascontiguousarray(view_from_world), np.empty((6, 7))
    for width in widths:
        for _ in range(6):
            _linearise(camera, pose, *arrays, width, errors, system)
            step = np.linalg.solve(system[:, :6] + 1e-6 * np.eye(6), system[:, 6])
            pose = matrices.from_vector(step) @ pose
            if step @ system[:, 6] < 0.1 * width**2:
                break
    _linearise(camera, pose, *arrays, widths[-1], errors, system)
    return PnpFit(pose, errors, system[:, :6] + 1e-6 * np.eye(6))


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


def pixel_spreads(pinhole: Pinhole, view_from_world: Array, points: Array, spreads: Array) -> Array:
    """How far each point's spread reaches in the picture."""
    seen, along = matrices.apply(view_from_world, points), spreads @ view_from_world[:3, :3].T
    depth = np.maximum(seen[:, 2:], 1e-9)
    return pinhole.fx * np.hypot(*((along[:, :2] - seen[:, :2] / depth * along[:, 2:]) / depth).T)


def warm_up() -> None:
    observations = Observations(np.ones((1, 3)), np.zeros((1, 3)), np.ones((1, 2)), np.ones(1))
    refine(Pinhole(1, 1, 0, 0, 2, 2), observations, np.eye(4), (1.0,))


@kernel
def _linearise(
    camera: Array,
    pose: Array,
    points: Array,
    spreads: Array,
    pixels: Array,
    weights: Array,
    width: float,
    errors: Array,
    system: Array,
) -> None:
    """Fills `errors`, and `system` with the normal equations and their right-hand side."""
    fx, fy = camera[0], camera[1]
    seen, along, rows = np.empty(3), np.empty(3), np.empty((2, 7))
    system[:] = 0
    for index in range(len(points)):
        for axis in range(3):
            seen[axis], along[axis] = pose[axis, 3], 0.0
            for other in range(3):
                seen[axis] += pose[axis, other] * points[index, other]
                along[axis] += pose[axis, other] * spreads[index, other]
        if not seen[2] > 1e-9:
            errors[index] = np.inf
            continue
        near = 1 / seen[2]
        x, y = seen[0] * near, seen[1] * near
        rows[0, 0], rows[0, 1], rows[0, 2] = fx * near, 0.0, -fx * x * near
        rows[0, 3], rows[0, 4], rows[0, 5] = -fx * x * y, fx * (1 + x * x), -fx * y
        rows[1, 0], rows[1, 1], rows[1, 2] = 0.0, fy * near, -fy * y * near
        rows[1, 3], rows[1, 4], rows[1, 5] = -fy * (1 + y * y), fy * x * y, fy * x
        rows[0, 6] = pixels[index, 0] - fx * x - camera[2]
        rows[1, 6] = pixels[index, 1] - fy * y - camera[3]
        su, sv = fx * near * (along[0] - x * along[2]), fy * near * (along[1] - y * along[2])
        square = su * su + sv * sv + 1e-18
        shrink = (1 - PIXEL_NOISE / math.sqrt(PIXEL_NOISE**2 + square)) / square
        for column in range(7):
            part = shrink * (su * rows[0, column] + sv * rows[1, column])
            rows[0, column] -= su * part
            rows[1, column] -= sv * part
        errors[index] = math.sqrt(rows[0, 6] ** 2 + rows[1, 6] ** 2)
        weight = weights[index] / (1 + (errors[index] / width) ** 2)
        for row in range(6):
            for column in range(7):
                system[row, column] += weight * (
                    rows[0, row] * rows[0, column] + rows[1, row] * rows[1, column]
                )
