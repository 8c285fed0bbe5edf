"""A scan whose pose is known relative to the scans before it."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import Planar

BLIND = 0.04
"""A sigma in metres above which a scan says nothing about a direction."""
_USUAL_MISFIT = 0.1
"""The share of a scan that does not fit, for a real scanner in an office."""
_MISFIT_LIMITS = 0.3, 4.0
"""Below, a map's cells limit the match. Above, the scan shows new ground and not larger errors."""


class TrackedScan(NamedTuple):
    stamp: int
    local_from_base: Planar
    oriented_scan: OrientedScan
    information: Array
    """(3, 3) from the scan alone, along the robot's axes."""
    wheeled: bool
    key: bool
    shaky: bool = False
    """Whether it fitted so badly that the pose may be wrong altogether."""
    score: float = 1.0
    """The share of its points that fit."""
    moving: tuple[int, ...] = ()
    exposed: tuple[int, ...] = ()
    """The blobs that move, and those of them that earlier scans have taken for still."""

    @property
    def still_scan(self) -> OrientedScan:
        """What belongs in a map."""
        return self.oriented_scan.without(self.moving)

    @property
    def degenerate(self) -> bool:
        return weakest(self.information)[0] > BLIND

    @property
    def misfit(self) -> float:
        """In units of the usual. Noise, clutter, people and skew raise it, and errors with it."""
        least, most = _MISFIT_LIMITS
        return min(max((1 - self.score) / _USUAL_MISFIT, least), most)


def weakest(information: Array) -> tuple[float, Array]:
    """The sigma of the position in the direction that is known least, and that direction."""
    (xx, xy, xt), (_, yy, yt), (_, _, tt) = information.tolist()
    tt += 1e-6
    xx, xy, yy = xx - xt * xt / tt, xy - xt * yt / tt, yy - yt * yt / tt
    least, angle = (xx + yy) / 2 - math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy) / 2
    return max(least, 1e-4) ** -0.5, np.array([-math.sin(angle), math.cos(angle)])
