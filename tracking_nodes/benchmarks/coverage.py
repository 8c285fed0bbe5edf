"""Whether stated covariances hold: the share of errors that lie within their 95% bound."""

import numpy as np
from scipy.special import chdtri

from tracking_nodes.core.arrays import Array


def within_bound(errors: Array, covariances: Array) -> Array:
    """For each of `errors` (n, d), by its Mahalanobis distance and chi-square with d degrees.

    `covariances` is (n, d, d), or one for all. Add the truth's own covariance to it first.
    """
    weighted = np.linalg.solve(covariances, errors[..., None])[..., 0]
    return np.sum(errors * weighted, axis=-1) < chdtri(errors.shape[-1], 0.05)


def coverage(errors: Array, covariances: Array) -> float | None:
    """The share that is `within_bound`. None if there are no errors."""
    return float(within_bound(errors, covariances).mean()) if len(errors) else None


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
