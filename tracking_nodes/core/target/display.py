"""What `target_locator` shows: its path, and the pose drawn on the image."""

from collections import deque

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of, draw_caption
from tracking_nodes.core.geometry.matrices import apply
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Image, Path, PoseEstimate
from tracking_nodes.core.target.result import TargetEstimate
from tracking_nodes.core.target.shape import FlatShape

_GREEN, _AMBER = (80, 230, 80), (0, 190, 255)
_AXES = (0, 0, 255), (0, 255, 0), (255, 120, 0)
_SUBPIXEL_BITS = 4
"""Fractional bits of the coordinates that OpenCV draws to."""


class PoseTrail:
    """The latest 500 poses that are a tenth of a second or more apart."""

    def __init__(self) -> None:
        self._poses: deque[PoseEstimate] = deque(maxlen=500)
        self._shown = 0

    def add(self, estimate: PoseEstimate) -> bool:
        """Whether the path is due to be shown again, as it is twice a second."""
        poses = self._poses
        if poses and (poses[-1].frame != estimate.frame or estimate.stamp < poses[-1].stamp):
            poses.clear()
        if not poses or estimate.stamp - poses[-1].stamp >= SECOND // 10:
            poses.append(estimate)
        if due := not 0 <= estimate.stamp - self._shown < SECOND // 2:
            self._shown = estimate.stamp
        return due

    def path(self) -> Path:
        stamps = np.array([one.stamp for one in self._poses], np.int64)
        poses = np.array([one.pose.matrix for one in self._poses])
        return Path(self._poses[-1].stamp, self._poses[-1].frame, stamps, poses)


def draw_located(image: Image, located: TargetEstimate, shape: FlatShape | None) -> Image:
    canvas = canvas_of(image.pixels)
    if located.box:
        x, y, w, h = map(round, located.box.clipped(*canvas.shape[1::-1]))
        if located.seen is None or located.lens is None:
            cv2.rectangle(canvas, (x, y), (x + w, y + h), _AMBER)
            draw_caption(canvas, located.withheld, x, y - 2, _AMBER)
        else:
            if shape:
                _line(canvas, shape.pixels(located.seen, located.lens), _GREEN)
            length = shape.width / 2 if shape else 0.2
            ends = located.lens.project(apply(located.seen, length * np.eye(4, 3, -1)))
            for end, colour in zip(ends[1:], _AXES, strict=True):
                _line(canvas, np.array([ends[0], end]), colour)
            draw_caption(canvas, f"{np.linalg.norm(located.seen[:3, 3]):.2f} m", x, y - 2, _GREEN)
    return Image(image.stamp, image.frame, canvas)


def _line(canvas: Array, pixels: Array, colour: tuple[int, int, int]) -> None:
    near = pixels[np.abs(pixels).max(axis=1) < 1e5]
    points = np.rint(near * 2**_SUBPIXEL_BITS).astype(np.int32)
    weight = max(min(canvas.shape[:2]) // 400, 1)
    cv2.polylines(canvas, [points], True, colour, weight, cv2.LINE_AA, _SUBPIXEL_BITS)
