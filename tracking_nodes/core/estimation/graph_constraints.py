"""The constraints of a pose graph, and similarities: 4x4 poses whose rotation carries a scale."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.components import components
from tracking_nodes.core.geometry.matrices import rigid


class Constraints(NamedTuple):
    first: Array
    second: Array
    first_from_second: Array
    """(m, 4, 4), with the translation in the first node's own units."""
    sigmas: Array
    """(m, 3): translation in the first node's units, rotation in radians, and log scale."""
    log_scale: Array
    """The log of the size of the second node's unit in the first node's units."""
    loop: Array
    """Whether the constraint may be wrong."""
    slack: Array | None = None
    """(m, 3): one more sigma of translation, along the second node's axes, as in a corridor."""

    def only(self, chosen: Array) -> "Constraints":
        slack = None if self.slack is None else self.slack[chosen]
        return Constraints._make([*(field[chosen] for field in self[:-1]), slack])

    def easing(self) -> Array:
        """Matrices (m, 3, 3) that shrink an error of translation along the slack."""
        slack = np.zeros((len(self.first), 3)) if self.slack is None else self.slack
        sigma = self.sigmas[:, 0]
        total = np.hypot(sigma, np.linalg.norm(slack, axis=1))
        eased = slack[:, :, None] * slack[:, None] / (total * (total + sigma))[:, None, None]
        return np.eye(3) - eased

    def similarities(self) -> Array:
        return similarity(self.first_from_second, np.exp(self.log_scale))

    def groups(self, nodes: int) -> Array:
        """A label for each node, shared by those that these constraints connect."""
        return components(self.first, self.second, nodes)


def similarity(poses: Array, scales: Array) -> Array:
    return rigid(poses[:, :3, :3] * scales[:, None, None], poses[:, :3, 3])


def split(similarities: Array) -> tuple[Array, Array]:
    """Into poses and scales."""
    scales = np.linalg.norm(similarities[:, :3, 0], axis=1)
    return similarity(similarities, 1 / scales), scales


def logarithm(similarities: Array) -> Array:
    """The steady motions (n, 7) that lead there: translation, rotation vector and log scale."""
    poses, scales = split(similarities)
    turns = Rotation.from_matrix(poses[:, :3, :3]).as_rotvec()
    times, weights = np.polynomial.legendre.leggauss(5)
    swept = np.zeros((len(poses), 3, 3))
    for time, weight in zip((times + 1) / 2, weights / 2, strict=True):
        turned = Rotation.from_rotvec(time * turns).as_matrix()
        swept += weight * scales[:, None, None] ** time * turned
    return np.column_stack(
        [np.linalg.solve(swept, poses[:, :3, 3:])[..., 0], turns, np.log(scales)]
    )


def adjoints(a_from_b: Array) -> Array:
    """Matrices (n, 7, 7) that turn a small motion in frame b into the same one in frame a."""
    poses, _ = split(a_from_b)
    rotations, translations = poses[:, :3, :3], poses[:, :3, 3:]
    result = np.zeros((len(poses), 7, 7))
    result[:, :3, :3], result[:, 3:6, 3:6], result[:, 6, 6] = a_from_b[:, :3, :3], rotations, 1
    result[:, :3, 3:6] = np.cross(translations, rotations, axis=1)
    result[:, :3, 6:] = -translations
    return result
