"""How the camera and the target move through the room. The seed sets the course."""

import math

import numpy as np

from tracking_nodes.core.geometry.pose import Pose

_NEAREST, _FARTHEST = 1.0, 4.0
_PERIOD = 12.0
"""Seconds in which the target goes from near to far and back."""
_FACING = Pose.from_rpy((0, 0, 0), (math.pi / 2, 0, -math.pi / 2))
"""An upright target that looks back along x."""


class Course:
    def __init__(self, seed: int) -> None:
        random = np.random.default_rng([7, seed])
        self._phases = random.uniform(0, math.tau, 16).tolist()
        self._pace = float(random.choice((-1, 1)) * random.uniform(0.1, 0.2))

    def camera(self, time: float) -> Pose:
        """`room_from_camera_link`: it circles the room's middle, facing it, and sways."""
        shift = [0.06 * self.wave(time, n, 1.3 + 0.2 * n) for n in (1, 2, 3)]
        turn = [size * self.wave(time, n, rate) for n, size, rate in _SWAY]
        return self._orbit(time) @ Pose.from_rpy(shift, turn)

    def target(self, time: float) -> Pose:
        """`room_from_target`: it tilts by up to 55 degrees, and rolls."""
        share = (1 + self.wave(time, 7, math.tau / _PERIOD)) / 2
        ahead = _NEAREST + (_FARTHEST - _NEAREST) * share
        place = ahead, 0.2 * ahead * self.wave(time, 8, 0.8), 0.08 * ahead * self.wave(time, 9, 1.1)
        tilt = 0.5 * self.wave(time, 10, 0.9), 0.7 * self.wave(time, 11, 0.6), 0.0
        roll = Pose.from_rpy((0, 0, 0), (0, 0, self._phases[12] + 0.3 * time))
        return self._orbit(time) @ Pose(place) @ _FACING @ Pose.from_rpy((0, 0, 0), tilt) @ roll

    def wave(self, time: float, number: int, rate: float) -> float:
        return math.sin(rate * time + self._phases[number])

    def _orbit(self, time: float) -> Pose:
        angle = self._phases[0] + self._pace * time
        place = -2.6 * math.cos(angle), -2.6 * math.sin(angle), 1.55
        return Pose.from_rpy(place, (0, 0, angle))


_SWAY = ((4, 0.1, 1.7), (5, 0.07, 2.1), (6, 0.14, 1.5))
