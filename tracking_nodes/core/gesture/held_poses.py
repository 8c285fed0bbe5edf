"""Names a hand's pose from its landmarks, and reports one that is held."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture import labels

_HOLD = 0.5
"""Seconds."""
_LAPSE = 0.33
"""Seconds for which a held pose may go unrecognised, as landmarks come only now and then."""
_DRIFT = 0.7
"""Palm widths that the hand may move meanwhile."""
_STRAIGHT, _CURLED = 1.2, 1.0
"""A fingertip's distance from the wrist, in that of its finger's middle joint."""
_THUMB_OUT, _THUMB_IN = 0.62, 0.55
"""The thumb tip's distance from the first two fingers' middle joints, in palm lengths."""
_UPRIGHT = math.cos(math.radians(40))
"""For a thumb that points up."""
_RAISED = math.cos(math.radians(65))
"""For an open palm's fingers. A hand that lies on a desk or hangs is open too."""
_FACING = math.cos(math.radians(55))
"""For an open palm's normal. A hand that is about to swipe is open too, but edge-on."""


class HandPose(NamedTuple):
    name: str
    direction: Array | None = None
    """For `point`: the finger's unit vector, with x right and y down in the picture, and z away."""

    @property
    def main_axis(self) -> tuple[int, bool]:
        """The axis that it points along most, and whether it does so forwards."""
        if self.direction is None:
            return 0, False
        axis = int(np.abs(self.direction).argmax())
        return axis, bool(self.direction[axis] > 0)


def pose_of(landmarks: Array) -> HandPose | None:
    """Only ratios of lengths are used, so neither the distance nor the hand's turn matters."""
    reach = np.linalg.norm(landmarks - landmarks[0], axis=1) + 1e-9
    fingers = reach[8::4] / reach[6::4]
    straight, curled = fingers > _STRAIGHT, fingers < _CURLED
    thumb = np.linalg.norm(landmarks[[6, 10]] - landmarks[4], axis=1).min() / reach[9]
    if straight.all():
        normal = np.cross(_unit(landmarks, 0, 9), _unit(landmarks, 5, 17))
        shown = -_unit(landmarks, 0, 12)[1] > _RAISED and abs(normal[2]) > _FACING
        return HandPose(labels.OPEN_PALM) if shown else None
    if straight[0] and curled[1:].all():
        return HandPose(labels.POINT, _unit(landmarks, 5, 8))
    if curled.all() and thumb > _THUMB_OUT and -_unit(landmarks, 2, 4)[1] > _UPRIGHT:
        return HandPose(labels.THUMBS_UP)
    return HandPose(labels.FIST) if curled.all() and thumb < _THUMB_IN else None


class PoseHold:
    """Of one hand. A pose is reported once, until the hand has made another or none."""

    def __init__(self) -> None:
        self._kind: object = None
        self._since, self._last = 0.0, -math.inf
        self._place = (0.0, 0.0)
        self._reported = False

    def add(
        self, time: float, pose: HandPose | None, place: tuple[float, float], width: float
    ) -> bool:
        """Whether this pose has now been held. `place` and the palm's `width` share a unit."""
        if pose is None:
            return False
        kind, lapsed = (
            (pose.name, pose.main_axis),
            time - self._last > _LAPSE * (1 + 2 * self._reported),
        )
        if kind != self._kind and self._reported and time - self._last <= _LAPSE:
            return False
        if kind != self._kind or lapsed:
            self._kind, self._since, self._place, self._reported = kind, time, place, False
        elif math.dist(place, self._place) > _DRIFT * width:
            self._since, self._place = time, place
        self._last = time
        due = not self._reported and time - self._since >= _HOLD
        self._reported |= due
        return due


def _unit(landmarks: Array, start: int, end: int) -> Array:
    along = landmarks[end] - landmarks[start]
    return along / (np.linalg.norm(along) + 1e-9)
