"""The last seconds of an IMU's readings, as motions of the gyro and of gravity.

In the sensor's frame gravity obeys `dg/dt = g x rate`. That is linear in the rate, so it can be
fitted however wrong the gyro is. Averaging both sides over blocks removes vibration.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.motion_alignment import MotionAlignment, MotionPairs
from tracking_nodes.core.geometry.matrices import cross_matrices
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.stream.accelerometer import GRAVITY

BLOCK = 0.25
"""Seconds. Longer blocks average quick turns away, and shorter ones leave more vibration."""
WINDOW = 10.0
"""Seconds, over which the mean of a real acceleration is small."""
_BLOCKS = round(WINDOW / BLOCK)
_NOISE = 0.03
"""rad/s. The least noise in the motion of gravity: a change of 0.07 m/s² from block to block."""
_DIFFERENCED = 0.7
"""A passing acceleration moves gravity one way and then back. Under 1, as the sensor also turns."""
_LEVER_ARM, _OFFSET = 0.5, 0.03
"""One sigma of the sensor's distance from the pivot in m, and of the accelerometer's bias in g."""
_SPEED_CHANGE = 1.0
"""m/s of vertical velocity that a sound rig may gain in a window."""
_LOW_QUANTILE = 0.1
"""Of the blocks' magnitudes. It stands for gravity, so that accelerations only raise the mean."""
_OUTLIERS = 3
"""Pairs left out of each test: as many as one glitch or a moment of saturation spoils."""


class GravityWindow:
    def __init__(self) -> None:
        self._blocks = np.empty((0, 13))
        """Seconds; the means of rate and of force in g; the same, weighted by a ramp of 0 to 1."""
        self.unrest = 0.0
        """By how many g the stronger forces exceed gravity."""
        self._weight = 0.0
        """What gravity alone adds up to over the window, in g s."""

    @property
    def full(self) -> bool:
        return len(self._blocks) == _BLOCKS

    def extend(self, times: Array, readings: Array, ends: list[int]) -> None:
        """Adds the blocks that end at these indices. The first begins at index 0.

        `readings` has rows of rate and acceleration, and `times` is in seconds.
        """
        starts, steps = [0, *ends[:-1]], times[1:] - times[:-1]
        lengths = times[ends] - times[starts]
        areas = (readings[1:] + readings[:-1]) * steps[:, None]
        sums = np.add.reduceat(areas, starts)
        moments = np.add.reduceat(areas * (times[:-1] + steps / 2)[:, None], starts)
        ramps = (moments - sums * times[starts, None]) / lengths[:, None]
        means = np.hstack([sums, ramps]) / (2 * lengths[:, None])
        means *= [1, 1, 1, 1 / GRAVITY, 1 / GRAVITY, 1 / GRAVITY] * 2
        self._blocks = np.vstack([self._blocks, np.hstack([lengths[:, None], means])])[-_BLOCKS:]
        forces = sorted(math.hypot(*force) for force in self._blocks[:, 4:7].tolist())
        gravity = min(forces[int(_LOW_QUANTILE * len(forces))], 1.0)
        self.unrest = forces[-1 - int(_LOW_QUANTILE * len(forces))] - gravity
        self._weight = gravity * float(self._blocks[:, 0].sum())

    def alignment(self, matrix: Array, bias: float, swung: bool = False) -> MotionAlignment:
        """Of the rates after `matrix`, against gravity's motion between successive blocks.

        The first three nuisance unknowns are the gyro's bias, whose sigma is `bias`. With `swung`,
        the lever arm and the accelerometer's bias follow, which both mimic an error of scale.
        """
        spans, middle, changes = self._steps()
        rates, projection = middle[:, :3] @ matrix.T, cross_matrices(middle[:, 3:])
        nuisance = -bias * projection
        if swung:
            spin = cross_matrices(rates)
            push = (cross_matrices(changes[:, :3] @ matrix.T) + spin @ spin) * (
                _LEVER_ARM / GRAVITY
            )
            jerk = np.gradient(push, axis=0) / spans[:, :, None]
            nuisance = np.concatenate([nuisance, jerk + spin @ push, _OFFSET * spin], axis=2)
        pairs = MotionPairs(rates, changes[:, 3:], projection, nuisance, _NOISE, 2, _DIFFERENCED)
        return MotionAlignment(pairs, _OUTLIERS)

    def tilt_rates(self, scale: float) -> tuple[float, float]:
        """rad/s, RMS: by the gyro's rates times `scale`, and by the accelerometer."""
        _, middle, changes = self._steps()
        turned, root = cross_matrices(middle[:, 3:]) @ middle[:, :3, None], math.sqrt(len(middle))
        return scale * float(np.linalg.norm(turned)) / root, float(
            np.linalg.norm(changes[:, 3:])
        ) / root

    def block_turn(self, scale: float) -> float:
        """Radians in one block, RMS. A rate that changes within the block counts too."""
        lengths, means, ramps = self._blocks[:, :1], self._blocks[:, 1:4], self._blocks[:, 7:10]
        turns = np.hstack([means, 12 * ramps - 6 * means]) * lengths
        return scale * float(np.linalg.norm(turns)) / math.sqrt(len(turns))

    def tilt(self) -> float:
        """Radians, RMS, by which the sensor has certainly tilted about its mean attitude."""
        return self._spread(math.hypot(*(self._blocks[:, 0] @ self._blocks[:, 4:7]).tolist()))

    def wander(self, scale: float, bias: Array) -> float:
        """Radians, RMS, by which gravity moves in the frame that the gyro says is fixed."""
        lengths = self._blocks[:, :1]
        turns = (scale * self._blocks[:, 1:4] - bias) * lengths
        between = turns / 2
        between[:-1] += between[1:].copy()
        total = Pose()
        for step, (x, y, z) in zip(
            between.tolist(), (self._blocks[:, 4:7] * lengths).tolist(), strict=True
        ):
            total = total @ Pose((x, y, z), turn(step).rotation)
        return self._spread(math.hypot(*total.translation))

    def _spread(self, impulse: float) -> float:
        """The scatter of directions that shortens the summed force to `impulse`, in g s.

        Horizontal accelerations, and any that average out, cannot shorten that sum.
        """
        impulse += _SPEED_CHANGE / GRAVITY
        return math.acos(impulse / max(self._weight, impulse))

    def _steps(self) -> tuple[Array, Array, Array]:
        """From each block to the next: the seconds, the mean readings and their derivatives."""
        lengths, means, ramps = self._blocks[:, :1], self._blocks[:, 1:7], self._blocks[:, 7:]
        spans = (lengths[1:] + lengths[:-1]) / 2
        # The difference of two blocks' means is the derivative's mean under a triangular weight.
        middle = ((ramps * lengths)[:-1] + ((means - ramps) * lengths)[1:]) / spans
        return spans, middle, (means[1:] - means[:-1]) / spans
