"""Camshift on a hand, with a Kalman filter of its own that other sensors may steer."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.constant_velocity import ConstantVelocityFilter
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.vision.colour_window import HIDDEN, ColourWindow

_BRAKING = 0.7
"""Seconds in which a hidden hand loses most of its speed."""


class HandWindow(ColourWindow):
    """`agility` is in sides of the window a second."""

    def __init__(self, pixels: Array, box: Box, agility: float) -> None:
        super().__init__(pixels, box, square=True)
        self.centre = np.array(box.centre)
        self.distance = 0.0
        self._agility = agility
        self._motion = ConstantVelocityFilter(
            self.centre, 0.1 * self.side, agility * self.side / 3, 0.0
        )

    @property
    def box(self) -> Box:
        return Box.around(*self.centre.tolist(), *self.size.tolist())

    @property
    def side(self) -> float:
        return math.sqrt(self.size[0] * self.size[1])

    @property
    def hidden(self) -> bool:
        return self.distance >= HIDDEN

    def steer(self, centre: Array) -> None:
        """Takes another sensor's word for where the hand is now."""
        self._motion.update(centre, 0.1 * self.side)

    def predict(self, seconds: float) -> None:
        self._motion.agility = self._agility * self.side
        self._motion.predict(seconds)
        if self.hidden:
            self._motion.brake(math.exp(-seconds / _BRAKING))

    def correct(self, pixels: Array, farthest: float = 1.0) -> None:
        uncertainty = self._motion.error / self.side
        match = self.search(pixels, self._motion.place, uncertainty, farthest)
        self.centre, self.distance = match.centre, match.distance
        if not self.hidden:
            self._motion.update(match.found, self.side * (0.15 + match.weight))
        self.learn(match)
