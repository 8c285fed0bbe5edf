"""Poses as 4x4 matrices, for work on many at once. Most functions take one or a stack."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)
"""A vector times this is the matrix of the cross product with it."""


def rigid(rotation: Array, translation: Array) -> Array:
    """From rotation matrices (..., 3, 3) and translations (..., 3)."""
    matrix = np.zeros((*np.shape(rotation)[:-2], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = rotation, translation, 1.0
    return matrix


def inverse(matrix: Array) -> Array:
    if matrix.ndim == 2:
        # For one pose, plain floats take a third of the time.
        (a, b, c, x), (d, e, f, y), (g, h, i, z) = matrix[:3].tolist()
        u, v, w = -(a * x + d * y + g * z), -(b * x + e * y + h * z), -(c * x + f * y + i * z)
        return np.array((a, d, g, u, b, e, h, v, c, f, i, w, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)
    back = np.swapaxes(matrix[..., :3, :3], -1, -2)
    return rigid(back, -(back @ matrix[..., :3, 3:])[..., 0])


def apply(matrix: Array, points: Array) -> Array:
    """Moves points (n, 3) by one matrix, or each by its own."""
    if matrix.ndim == 2:
        return points @ matrix[:3, :3].T + matrix[:3, 3]
    return np.einsum("nij,nj->ni", matrix[:, :3, :3], points) + matrix[:, :3, 3]


def scaled(matrix: Array, factor: Array | float) -> Array:
    """With the translation multiplied by `factor`."""
    return rigid(matrix[..., :3, :3], matrix[..., :3, 3] * np.asarray(factor)[..., None])


def to_vector(matrix: Array) -> Array:
    """One pose as its translation, then its rotation vector."""
    return np.concatenate([matrix[:3, 3], cv2.Rodrigues(matrix[:3, :3].copy())[0][:, 0]])


def from_vector(vector: Array) -> Array:
    return rigid(cv2.Rodrigues(np.array(vector[3:], float))[0], vector[:3])


def difference(pose: Array, other: Array) -> Array:
    """From `other` to `pose`: a shift, and a turn about its own origin, along the outer axes."""
    return to_vector(rigid(pose[:3, :3] @ other[:3, :3].T, pose[:3, 3] - other[:3, 3]))


def displaced(pose: Array, step: Array) -> Array:
    """The inverse of `difference`."""
    return rigid(cv2.Rodrigues(step[3:])[0] @ pose[:3, :3], pose[:3, 3] + step[:3])


def twist_of(step: Array, seconds: float) -> Array:
    """The linear and angular velocity, along the body's own axes, that make this step."""
    twist = to_vector(step)
    # A step along an arc points half its turn away from where the body was heading.
    twist[:3] = from_vector(twist / 2)[:3, :3].T @ twist[:3]
    return twist / seconds


def best_rotation(products: Array) -> Array:
    """Solves Wahba's problem, for the sums (..., 3, 3) of `outer(turned, vector)`."""
    left, _, right = np.linalg.svd(products)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def cross_matrices(vectors: Array) -> Array:
    """For vectors (..., 3): the matrices (..., 3, 3) of the cross product with them."""
    return (vectors @ _CROSS).reshape(*vectors.shape, 3)


def cross(first: Array, second: Array) -> Array:
    """As NumPy's, in a fifth of its time on small arrays."""
    return (cross_matrices(first) @ second[..., None])[..., 0]


def adjoint(a_from_b: Array) -> Array:
    """Turns a small motion (translation, rotation) in frame b into the same one in frame a."""
    rotation, matrix = a_from_b[..., :3, :3], np.zeros((*a_from_b.shape[:-2], 6, 6))
    matrix[..., :3, :3] = matrix[..., 3:, 3:] = rotation
    matrix[..., :3, 3:] = cross_matrices(a_from_b[..., :3, 3]) @ rotation
    return matrix
