"""Gives regions an id that lasts from frame to frame, and a score that grows as they do."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.motion.regions import MotionRegion
from tracking_nodes.core.vision.camera_motion import moved

_UNCERTAINTY = 0.85
"""What is left of the uncertainty about a mover after each frame in which it keeps its size."""
_UNSTEADY = 1.0
"""The uncertainty that a change in area adds, so that a thing half in view starts no tracker."""


class Mover(NamedTuple):
    id: int
    box: Box
    clarity: float
    uncertainty: float

    @property
    def score(self) -> float:
        return self.clarity * (1 - self.uncertainty)


class MoverTracks:
    def __init__(self) -> None:
        self._movers: list[Mover] = []
        self._count = 0

    def update(self, regions: list[MotionRegion], now_from_before: Array) -> list[Mover]:
        """Best first. The largest region has the first choice among those of the last frame."""
        free, self._movers = self._movers, []
        centres = np.array([one.box.centre for one in free], np.float32)
        places = moved(centres, now_from_before).tolist() if free else []
        for region in sorted(regions, key=lambda one: -one.box.w * one.box.h):
            box = region.box
            costs = [
                math.dist(box.centre, place) / max(box.w, box.h) + _growth(one.box, box) / 2
                for one, place in zip(free, places, strict=True)
            ]
            if costs and min(costs) < 1:
                places.pop(index := costs.index(min(costs)))
                last = free.pop(index)
                growth = abs(math.log(box.w * box.h / (last.box.w * last.box.h)))
                number, uncertainty = (
                    last.id,
                    min(last.uncertainty * _UNCERTAINTY + _UNSTEADY * growth**2, _UNCERTAINTY),
                )
            else:
                self._count += 1
                number, uncertainty = self._count, _UNCERTAINTY
            self._movers.append(Mover(number, box, region.clarity, uncertainty))
        return sorted(self._movers, key=lambda one: -one.score)


def _growth(old: Box, new: Box) -> float:
    """The few pixels that are added let a small box waver."""
    return max(abs(math.log((new.w + 4) / (old.w + 4))), abs(math.log((new.h + 4) / (old.h + 4))))
