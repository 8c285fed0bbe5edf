"""A bare arm has the hand's colour, so colour alone would slide along it."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture.activity import Activity

_KEPT = 0.8
_FREEDOM = 4.0
_SURE = 0.6


class BareArm:
    """The hand is the end that moves more, and that has less of the rest of the arm round it."""

    def __init__(self) -> None:
        self._ends: Array | None = None
        self._lead = 0.0

    def tip(
        self, ends: Array | None, centre: Array, width: float, activity: Activity
    ) -> Array | None:
        """Where the hand is, if that is surely not at `centre`."""
        before, self._ends = self._ends, None
        if ends is None:
            self._lead = 0.0
            return None
        known = centre[None] if before is None else before
        ends = min(ends, ends[::-1], key=lambda pair: np.linalg.norm(pair[: len(known)] - known))
        at_tip, at_tail = (
            activity.crowding(Box.around(x, y, 5 * width, 5 * width)) for x, y in ends
        )
        self._lead = _KEPT * self._lead + _FREEDOM * (at_tail - at_tip)
        if before is not None:
            tip, tail = np.linalg.norm(ends - before, axis=1) / width
            self._lead += min(max(tip - tail, -0.5), 0.5)
        if self._lead < -_SURE:
            ends, self._lead = ends[::-1], -self._lead
        self._ends = ends
        return ends[0] if self._lead > _SURE and math.dist(ends[0], centre) > width else None
