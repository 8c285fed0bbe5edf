"""How wrong a tracked frame's step and pose may be.

The pose solver takes the landmarks' errors for independent, so its covariance shrinks with their
number. A real camera's errors are shared by its landmarks, and do not. Each is sized here by
evidence from the run: the residuals, the roughness of the path, and the calibration biases that
bundle adjustment has found. The constants were fitted to real and simulated recordings together.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.vision import calibration_bias
from tracking_nodes.core.visual_odometry.track_local_map import TrackedFrame

_USUAL_NOISE, _LEAST_NOISE = 0.5, 0.29
"""Pixels RMS of the residuals: of a good real camera, and of the cleanest simulated one."""
_MAP_GAIN = 1.7
"""On the solver's sigma of a pose in the local map, at the usual noise. Larger residuals are
mostly shared ones, so it grows with them."""
_JITTER_GAIN = 0.6
"""On the solver's sigma of a step. Under 1, as the roughness shows the same noise again."""
_SHAKE_GAIN, _ROUGHNESS_GAIN = 1.5, 0.5
"""On the roughness, for a step's sigma: on the translation's, which a body's inertia keeps smooth,
and at the usual noise on that of all six axes, part of which is real vibration."""
_ROUGHNESS_MEMORY = 10
"""Frames over which the roughness is averaged."""
_SKEW = 0.0025
"""At the usual noise, 1 sigma: the share of a translation that shows along any axis in error, as
from a wrong principal point or mount."""
_TURN_GAIN, _TURN_SHIFT = 0.005, 0.007
"""For calibration biases of their usual size, 1 sigma: the share of a turn that shows about any
axis in error, and that shows as a shift, in depths of the scene."""

BIASES = 27
"""Unknowns that stay the same in every step: a 3x3 matrix for each of the three errors above."""


class FrameErrors(NamedTuple):
    """Of (translation, rotation) in the view's frame, in the local map's unit."""

    step: Array = np.zeros((6, 6))
    """The covariance of the step from the last frame."""
    in_map: Array = np.zeros((6, 6))
    """That of the pose in the local map. A keyframe hands it on to all later poses."""
    passing: Array = np.zeros((6, 6))
    """That of this pose alone, as from a rolling shutter or an uneven stamp."""
    biased: Array = np.zeros((6, BIASES))
    """What one sigma of each constant bias adds to the step."""


class ErrorModel:
    """For the frames of one local map."""

    def __init__(self) -> None:
        self._last: TrackedFrame | None = None
        self._steps: deque[tuple[Array, float]] = deque(maxlen=3)
        """The latest velocities, each with its step's seconds."""
        self._roughness = np.zeros((6, 6))
        self._count = 0

    def add(
        self, located: TrackedFrame, step: Array | None, seconds: float, depth: float, biases: Array
    ) -> FrameErrors:
        """`step` is `last_view_from_view`, or None after a gap. `depth` is the scene's."""
        last, self._last = self._last, located
        shape, noise = np.linalg.inv(located.information), _variance(located.residuals)
        excess = max(noise, _LEAST_NOISE**2) / _USUAL_NOISE**2
        in_map = _MAP_GAIN**2 * excess * noise * shape
        if step is None:
            self._steps.clear()
            return FrameErrors(in_map=in_map)
        motion = matrices.to_vector(step)
        roughness = self._follow_roughness(motion, seconds)
        jitter = 2 * noise if last is None else _jitter(last, located)
        # The solver's covariance tells which rotation goes with a false translation.
        shake = roughness[:3, :3].trace() / shape[:3, :3].trace()
        covariance = (_JITTER_GAIN**2 * jitter + _SHAKE_GAIN**2 * shake) * shape
        covariance += _ROUGHNESS_GAIN**2 * excess * roughness
        skew = _SKEW * excess**0.5 * motion[:3]
        covariance[:3, :3] += skew @ skew * np.eye(3)
        turn = np.linalg.norm(biases / calibration_bias.USUAL) * motion[3:]
        biased = np.zeros((6, BIASES))
        (shift, about), axes = biased.reshape(2, 3, 3, 3, 3), np.arange(3)
        shift[axes, 0, axes], shift[axes, 1, axes] = skew, _TURN_SHIFT * depth * turn
        about[axes, 2, axes] = _TURN_GAIN * turn
        return FrameErrors(covariance, in_map, excess * roughness, biased)

    def _follow_roughness(self, motion: Array, seconds: float) -> Array:
        """The covariance that a step has if the velocity's second difference is all noise."""
        if seconds > 0:
            self._steps.append((motion / seconds, seconds))
        if len(self._steps) == 3:
            (first, second, third), spans = zip(*self._steps, strict=True)
            bend = (first - 2 * second + third) * min(spans)
            self._count = min(self._count + 1, _ROUGHNESS_MEMORY)
            # White noise in the poses has 2 times its variance in a step, and 20 times in `bend`.
            self._roughness += (bend[:, None] * bend / 10 - self._roughness) / self._count
        return self._roughness


def _jitter(before: TrackedFrame, now: TrackedFrame) -> float:
    """The variance of a residual's change: a landmark's own error cancels in a step."""
    ids = before.track.ids
    old = np.minimum(ids.searchsorted(now.track.ids), len(ids) - 1)
    changes = now.residuals - before.residuals.take(old, axis=0)
    return _variance(changes.compress(ids[old] == now.track.ids, axis=0))


def _variance(residuals: Array) -> float:
    """Of a pixel coordinate."""
    known = residuals[np.isfinite(residuals)]
    return max(float(known @ known) / len(known), 1e-4) if len(known) >= 10 else 1.0
