"""Whether a detector's later boxes bear out a target that one of its boxes started.

A first box may hold background, a part of the object, or the ghost that it left in a background
model. A tracker follows any of these with a perfect match, so only the detector can tell.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.overlap import bounds_of, overlap

_OVERLAPS = (0.4, 0.7)
"""The IoUs at which a detection counts wholly against the target's box, and wholly for it."""
_PRIOR = 0.5
"""The support of a box that has been detected once."""
_PRIOR_VOTES = 4.0
"""The weight of that, in detections. With less, one odd box restarts the target."""
_MOST_VOTES = 30.0
"""Detections that the mean spans. More outlast a merge of two objects, but correct later."""
_MISS_WEIGHT = 0.3
"""Of an array with no box on the target. Detectors miss objects more often than misplace them."""
_REFUTED_BELOW = 0.3
"""Support under which the detector's box is likelier to be right than the tracker's."""
_CONFIRMED_FROM = 0.7
"""Support from which the target is a real object, and is kept when the detector misses it."""
_FRAGMENT = 0.15
"""A detection under this share of the box's area is a limb or a speck, and does not replace it."""
_SHRINK = 0.6
"""Only a detection under this share of its area replaces a confirmed box, which then held a ghost
or a neighbour. Any other is most often a merge or a partial occlusion."""
_OBJECTNESS = {"motion": 0.7}
"""By label, the chance that a steady detection is one object. A moving region may be a group, an
arm, a caption, or a walker with a shadow, and more frames do not tell which."""
_TRAIL = 120
"""Boxes kept for comparison with late detections: 2 s at 60 Hz."""


class Confirmation:
    def __init__(self, stamp: int, box: Box, label: str) -> None:
        self.support = _PRIOR
        """From 0 to 1: the running mean of the detector's agreement with the box."""
        self.confirmed = False
        self.detected = stamp
        """When a detection last touched the box."""
        self._objectness = _OBJECTNESS.get(label, 1.0)
        self._votes = _PRIOR_VOTES
        self._trail = deque([(stamp, box)], maxlen=_TRAIL)

    @property
    def probability(self) -> float:
        """That the box which started the target held one whole object."""
        return self._objectness * self.support

    @property
    def refuted(self) -> bool:
        return self.support < _REFUTED_BELOW

    def record(self, stamp: int, box: Box) -> None:
        self._trail.append((stamp, box))

    def compare(self, stamp: int, boxes: Sequence[Box]) -> int | None:
        """Takes the detections in the image at `stamp`, and returns which could replace the box."""
        _, own = min(reversed(self._trail), key=lambda entry: abs(entry[0] - stamp))
        on = [index for index, box in enumerate(boxes) if coincide(box, own)]
        if not on:
            self._vote(0.0, _MISS_WEIGHT)
            return None
        overlaps = overlap(bounds_of(np.array(boxes)[on]), bounds_of(np.array(own)))
        self._vote(float(np.interp(overlaps.max(), _OVERLAPS, (0, 1))), 1.0)
        self.detected = self._trail[-1][0]
        best = on[overlaps.argmax()]
        share = boxes[best].w * boxes[best].h / (own.w * own.h)
        return None if share < _FRAGMENT or (self.confirmed and share > _SHRINK) else best

    def _vote(self, agreement: float, weight: float) -> None:
        self._votes = min(self._votes + weight, _MOST_VOTES)
        self.support += weight / self._votes * (agreement - self.support)
        self.confirmed |= self.support >= _CONFIRMED_FROM


def coincide(first: Box, second: Box) -> bool:
    """Whether either box holds the other's centre."""
    return _holds(first, second) or _holds(second, first)


def _holds(box: Box, other: Box) -> bool:
    x, y = other.centre
    return box.x <= x <= box.x + box.w and box.y <= y <= box.y + box.h
