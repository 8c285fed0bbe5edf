"""Anchors each local keyframe to a keyframe of the global map."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.global_map import NO_PAIRS, Constraint, GlobalMap
from tracking_nodes.core.loop_closure.verification import LoopMatch

_BREAK = 1.0
"""A sigma in radians, and in log scale, that says that nothing is known."""


class Anchor(NamedTuple):
    """A view's pose relative to a keyframe, in its unit. A kept view makes it a `Constraint`."""

    keyframe: int
    keyframe_from_view: Array
    ratio: float
    sigmas: Array
    slack: Array
    pairs: Array = NO_PAIRS

    @classmethod
    def at(cls, keyframe: int) -> "Anchor":
        return cls(keyframe, np.eye(4), 1.0, np.zeros(3), np.zeros(2))

    @classmethod
    def of(cls, loop_match: LoopMatch) -> "Anchor":
        uncertainty = 0.002 + 2 * loop_match.vagueness
        sigmas = np.array([uncertainty * loop_match.depth, uncertainty, 0.02])
        slack = np.array([0.02 * loop_match.depth, 0.02])
        return cls(*loop_match[:3], sigmas, slack, loop_match.pairs)

    @classmethod
    def nearest(cls, global_map: GlobalMap, map_from_view: Array) -> "Anchor":
        """For a view with the map's own unit."""
        number = int(
            np.linalg.norm(global_map.poses()[:, :3, 3] - map_from_view[:3, 3], axis=1).argmin()
        )
        keyframe = global_map.keyframes[number]
        between = matrices.inverse(keyframe.map_from_view) @ map_from_view
        between = matrices.scaled(between, 1 / keyframe.scale)
        return cls.at(number)._replace(keyframe_from_view=between, ratio=1 / keyframe.scale)

    def then(self, step: Array, depth: float, metric: bool) -> "Anchor":
        """After a step of odometry among things `depth` away, both in the view's unit."""
        step, depth = matrices.scaled(step, self.ratio), depth * self.ratio
        length = float(np.linalg.norm(step[:3, 3]))
        sigmas = np.hypot(self.sigmas, (0.001 * depth + 0.01 * length, 0.001, 0.005))
        slack = self.slack + np.array([(0.06 if metric else 0.15) * length, 0.005])
        return self._replace(
            keyframe_from_view=self.keyframe_from_view @ step, sigmas=sigmas, slack=slack
        )

    def loosened(self, length: float, angle: float = np.pi) -> "Anchor":
        """After motion that was not seen, of up to `length` in the view's unit."""
        length *= self.ratio
        sigmas = np.hypot(self.sigmas, (length, _BREAK, _BREAK))
        return self._replace(sigmas=sigmas, slack=self.slack + np.array([length, angle]))

    def constraint(self, second: int, matches: int = 0) -> Constraint:
        return Constraint(self.keyframe, second, *self[1:5], matches, self.pairs)
