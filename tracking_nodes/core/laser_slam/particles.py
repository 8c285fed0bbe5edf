"""Guesses at the robot's pose, which are moved, matched, weighted and drawn again as one batch."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.planar import Planar, composed

_SHARPNESS = 30.0
"""The log of how much likelier a perfect fit is than none. Rays are far from independent."""


class Particles:
    def __init__(self, count: int, pose: Planar, random: np.random.Generator | None = None) -> None:
        self.poses = np.tile(pose, (count, 1))
        self._log_weights = np.zeros(count)
        self._lineage = np.zeros(count)
        """Each one's log weight over its whole path, which resampling does not level."""
        self._random = random or np.random.default_rng(0)

    @property
    def best(self) -> int:
        return int(self._lineage.argmax())

    @property
    def best_pose(self) -> Planar:
        return Planar() @ Planar(*self.poses[self.best].tolist())

    @property
    def weights(self) -> Array:
        weights = np.exp(self._log_weights - self._log_weights.max())
        return weights / weights.sum()

    def move(self, step: Planar, root: Array) -> None:
        """`root` times its own transpose is the step's covariance, along the robot's new axes."""
        noise = self._random.normal(size=(len(self.poses), root.shape[1])) @ root.T
        self.poses = composed(composed(self.poses, np.array(step)), noise)

    def weigh(
        self, grids: Grids, surfaces: Array, sigmas: tuple[float, float], reach: float
    ) -> None:
        self.poses, scores, _ = grids.match(surfaces, self.poses, sigmas, reach)
        self.reward(_SHARPNESS * (scores - scores.max()))

    def reward(self, gains: Array) -> None:
        """Adds to each one's log weight."""
        self._log_weights += gains
        self._lineage += gains

    def resample(self, count: int) -> Array | None:
        """Each new particle's parent; None while the weights are even enough to keep them all."""
        weights = self.weights
        if count == len(weights) and 1 / (weights @ weights) > count / 2:
            return None
        teeth = (self._random.random() + np.arange(count)) / count
        parents = np.searchsorted(np.cumsum(weights)[:-1], teeth)
        self.poses, self._lineage = self.poses[parents], self._lineage[parents]
        self._log_weights = np.zeros(count)
        return parents
