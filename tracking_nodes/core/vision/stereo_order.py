"""Finds out whether a stereo pair's left and right images come the wrong way round."""

import cv2

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image
from tracking_nodes.core.verdicts import Aspect, State, Verdict
from tracking_nodes.core.vision.klt import Pyramid
from tracking_nodes.core.vision.rectification import RectifiedRig
from tracking_nodes.core.vision.stereo import disparities

_CORNERS, _FEWEST = 150, 20
"""Corners that are tried, and the matches that decide."""
_LEAD = 3
"""One order must give so many times the matches of the other. Repeated texture gives a few."""
_PAUSE = SECOND
"""Between tries, for as long as the pictures show nothing near enough."""


class StereoOrder:
    """Only the true order gives positive disparities."""

    def __init__(self) -> None:
        self.swapped = False
        self.verdict: Verdict | None = None
        self._tried: int | None = None

    def look(self, rig: RectifiedRig, left: Image, right: Image) -> None:
        if self.verdict or (self._tried is not None and abs(left.stamp - self._tried) < _PAUSE):
            return
        self._tried = left.stamp
        given = _matches(rig.left(left), rig.right(right))
        other = _matches(rig.left(right), rig.right(left))
        if max(given, other) < max(_FEWEST, _LEAD * min(given, other)):
            return
        self.swapped = other > given
        self.verdict = Verdict("right", Aspect.MOUNT, State.GOOD, "it is right of the left camera")
        if self.swapped:
            self.verdict = self.verdict._replace(
                state=State.WRONG,
                text="the stereo pair's left and right images are swapped, which the node undoes",
                cure="swap the two image topics, but not their calibrations",
            )


def _matches(left: Array, right: Array) -> int:
    corners = cv2.goodFeaturesToTrack(left, _CORNERS, 0.01, 10)
    if corners is None:
        return 0
    return int((disparities(Pyramid(left), Pyramid(right), corners[:, 0]) > 1).sum())
