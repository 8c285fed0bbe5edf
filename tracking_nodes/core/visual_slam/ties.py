"""How odometry's local map hangs on the atlas."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.visual_slam.atlas import NO_PAIRS, Atlas, Link
from tracking_nodes.core.visual_slam.revisit import Revisit

_BREAK = 1.0
"""A sigma in radians, and in log scale, that says that nothing is known."""


class Tie(NamedTuple):
    """A view relative to a place, in the place's unit. It becomes a `Link` if the view is kept."""

    place: int
    place_from_view: Array
    ratio: float
    sigmas: Array
    slack: Array
    pairs: Array = NO_PAIRS

    @classmethod
    def at(cls, place: int) -> "Tie":
        return cls(place, np.eye(4), 1.0, np.zeros(3), np.zeros(2))

    @classmethod
    def of(cls, revisit: Revisit) -> "Tie":
        doubt = 0.002 + 2 * revisit.vagueness
        sigmas = np.array([doubt * revisit.depth, doubt, 0.02])
        slack = np.array([0.02 * revisit.depth, 0.02])
        return cls(*revisit[:3], sigmas, slack, revisit.pairs)

    @classmethod
    def nearest(cls, atlas: Atlas, map_from_view: Array) -> "Tie":
        """For a view with the map's own unit."""
        number = int(
            np.linalg.norm(atlas.poses()[:, :3, 3] - map_from_view[:3, 3], axis=1).argmin()
        )
        place = atlas.places[number]
        between = matrices.inverse(place.map_from_view) @ map_from_view
        between = matrices.scaled(between, 1 / place.scale)
        return cls.at(number)._replace(place_from_view=between, ratio=1 / place.scale)

    def then(self, step: Array, depth: float, metric: bool) -> "Tie":
        """After a step of odometry among things `depth` away, both in the view's unit."""
        step, depth = matrices.scaled(step, self.ratio), depth * self.ratio
        length = float(np.linalg.norm(step[:3, 3]))
        sigmas = np.hypot(self.sigmas, (0.001 * depth + 0.01 * length, 0.001, 0.005))
        slack = self.slack + np.array([(0.06 if metric else 0.15) * length, 0.005])
        return self._replace(
            place_from_view=self.place_from_view @ step, sigmas=sigmas, slack=slack
        )

    def loosened(self, length: float, angle: float = np.pi) -> "Tie":
        """After motion that was not seen, of up to `length` in the view's unit."""
        length *= self.ratio
        sigmas = np.hypot(self.sigmas, (length, _BREAK, _BREAK))
        return self._replace(sigmas=sigmas, slack=self.slack + np.array([length, angle]))

    def link(self, second: int, matches: int = 0) -> Link:
        return Link(self.place, second, *self[1:5], matches, self.pairs)
