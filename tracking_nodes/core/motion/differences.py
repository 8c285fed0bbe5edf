"""The methods that look back only a frame or two: differences and optical flow."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.motion.exposure import match_exposure
from tracking_nodes.core.motion.frames import SmallFrame
from tracking_nodes.core.motion.method import CHANGED, Method
from tracking_nodes.core.motion.parameters import MotionParameters
from tracking_nodes.core.vision.camera_motion import CameraMotion, find_motion, warp

_SIGMAS = 3.5
"""The least threshold, in multiples of the picture's noise."""
_SLOWEST = 0.4
"""Pixels a frame."""
_SQUARE = np.ones((3, 3), np.uint8)


class _Earlier:
    """A past frame, and where it lies in the present one."""

    def __init__(self, frame: SmallFrame) -> None:
        self._colour = frame.colour
        self._now_from_then: Array | None = None

    def follow(self, now_from_before: Array | None) -> None:
        if now_from_before is not None:
            so_far = np.eye(3) if self._now_from_then is None else self._now_from_then
            self._now_from_then = now_from_before @ so_far

    def difference(self, frame: SmallFrame, threshold: float) -> tuple[Array, Array, float]:
        """The difference, this picture as it would look now, and the least change that counts."""
        then, valid = self._colour, np.full_like(frame.grey, 255)
        if self._now_from_then is not None:
            then = warp(then, self._now_from_then, frame.size)
            valid = warp(valid, self._now_from_then, frame.size, smooth=False)
        exposure = match_exposure(then, frame.colour, valid)
        if exposure.table is not None:
            valid = valid & cv2.inRange(then, np.zeros(3), np.full(3, 250.0))
            then = cv2.LUT(then, exposure.table)
        if self._now_from_then is None:
            channels = cv2.absdiff(frame.colour, then)
        else:
            # Alignment is good to about a pixel, so any value of a neighbour will do.
            above = cv2.subtract(frame.colour, cv2.dilate(then, _SQUARE))
            channels = cv2.max(above, cv2.subtract(cv2.erode(then, _SQUARE), frame.colour))
        blue, green, red = cv2.split(channels)
        difference = cv2.max(cv2.max(blue, green), red) & valid
        return difference, then, max(threshold, _SIGMAS * exposure.noise)


class TwoFrame(Method):
    LOOKS_BACK = 1

    def __init__(self, first: SmallFrame, parameters: MotionParameters) -> None:
        self._earlier = [_Earlier(first)]

    def track_camera(self, before: SmallFrame, frame: SmallFrame, usable: Array) -> CameraMotion:
        # Slower than `CameraTracker`, but closer on blurred frames, which every edge here shows.
        return find_motion(before.texture, frame.texture, usable)

    def compare(self, frame: SmallFrame, now_from_before: Array | None, threshold: float) -> Array:
        for earlier in self._earlier:
            earlier.follow(now_from_before)
        if len(self._earlier) < self.LOOKS_BACK:
            return np.zeros_like(frame.grey)
        return self._evidence(frame, threshold)

    def learn(self, frame: SmallFrame, mask: Array, seconds: float) -> None:
        self._earlier = [_Earlier(frame), *self._earlier][: self.LOOKS_BACK]

    def _evidence(self, frame: SmallFrame, threshold: float) -> Array:
        found = [earlier.difference(frame, threshold) for earlier in self._earlier]
        difference = np.minimum.reduce([one[0] for one in found])
        # Otsu splits pure noise too, hence the floor. Its level is that of a strong edge.
        otsu = cv2.threshold(difference, 0, 255, cv2.THRESH_OTSU)[0]
        level = max(otsu / 3, *(one[2] for one in found))
        return cv2.convertScaleAbs(_closed(difference), alpha=CHANGED / level)


class ThreeFrame(TwoFrame):
    """What differs from both earlier frames is where the mover is now, without its trail."""

    LOOKS_BACK = 2


class Flow(TwoFrame):
    def __init__(self, first: SmallFrame, parameters: MotionParameters) -> None:
        super().__init__(first, parameters)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def _evidence(self, frame: SmallFrame, threshold: float) -> Array:
        difference, then, level = self._earlier[0].difference(frame, threshold)
        # DIS needs room for its pyramid.
        pad = [(0, max(64 - side, 0)) for side in frame.grey.shape]
        pair = frame.grey, to_grey(then)
        flow = self._flow.calc(*(np.pad(one, pad, "edge") for one in pair), None)
        speed = cv2.magnitude(*cv2.split(flow))[: frame.size[1], : frame.size[0]]
        # Flow is arbitrary on plain surfaces, and spills over edges: the picture must change too.
        return cv2.min(
            cv2.convertScaleAbs(speed, alpha=CHANGED / _SLOWEST),
            cv2.convertScaleAbs(_closed(difference), alpha=CHANGED / level),
        )


def _closed(difference: Array) -> Array:
    """Only a mover's edges change from frame to frame. This joins them."""
    return cv2.morphologyEx(difference, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))
