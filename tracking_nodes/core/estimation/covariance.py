"""Undoes what rounding does to a covariance matrix."""

import numpy as np

from tracking_nodes.core.arrays import Array

_FLOOR = 1e-10 * np.eye(6)
"""Added to each published covariance, to keep it positive definite."""


def symmetric(covariance: Array) -> Array:
    return (covariance + covariance.T) / 2


def positive_definite(covariance: Array) -> Array:
    """Of a pose or a twist (6, 6), for a message."""
    return symmetric(covariance) + _FLOOR
