"""Takes the camera's own motion out of the tracks: as the images show it, or as the boxes do."""

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array, to_grey
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.vision.camera_motion import find_motion, moved, texture

_WIDTH = 320
"""Pixels across the image in which the camera's motion is sought. More cost time."""
_LEAST_SHAKE = 0.15
"""The floor of the shake's variance, as a share of what the boxes can resolve, so it can grow."""
_SHAKE_RATE = 0.25
"""Per result of the detector, of the running estimate of that variance."""
_LASTING = 0.12
"""The share of a common shift that is taken for a change in the camera's rate of turn."""


class ImageMotion:
    """Tracks the background from each image to the next."""

    def __init__(self) -> None:
        self._before: Array | None = None

    def forget(self) -> None:
        self._before = None

    def measure(self, pixels: Array, boxes: Array) -> Array | None:
        """The homography from the last image, which showed `boxes`. None for a still camera."""
        scale = min(_WIDTH / max(pixels.shape[:2]), 1)
        size = [max(round(scale * side), 1) for side in pixels.shape[1::-1]]
        now = texture(cv2.resize(to_grey(pixels), size, interpolation=cv2.INTER_AREA))
        before, self._before = self._before, now
        if before is None or before.shape != now.shape:
            return None
        background = np.ones_like(now)
        for x, y, w, h in np.rint(boxes * scale).astype(int).tolist():
            background[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)] = 0
        if (matrix := find_motion(before, now, background).now_from_before) is None:
            return None
        return np.diag([1 / scale, 1 / scale, 1]) @ matrix @ np.diag([scale, scale, 1])


def warp_tracks(tracks: Array, now_from_before: Array) -> None:
    if len(tracks):
        mean = tracks["mean"]
        depths = mean[:, :2] @ now_from_before[2, :2] + now_from_before[2, 2]
        # A homography scales areas by its determinant over the cube of the projective depth.
        growth = abs(np.linalg.det(now_from_before)) / np.maximum(np.abs(depths), 1e-3) ** 3
        mean[:, 2:] += np.log(growth.clip(0.25, 4))[:, None] / 2
        mean[:, :2] = moved(np.ascontiguousarray(mean[:, :2]), now_from_before)


@kernel
def shift_tracks(tracks: Array, rows: Array, measured: Array, shake: Array, seconds: float) -> None:
    """Moves all tracks, the lost too, by what the innovations of the matched rows have in common.

    `shake` is the variance of that shift in x and y. It is learned here, so that the tracks of a
    still camera stay independent.
    """
    if not len(rows):
        return
    for axis in range(2):
        total, information = 0.0, 0.0
        for index in range(len(rows)):
            track = tracks[rows[index]]
            spread = track["variance"][axis] + measured[index, 1, axis]
            total += (measured[index, 0, axis] - track["mean"][axis]) / spread
            information += 1 / spread
        excess = (total / information) ** 2 - 1 / information
        shake[axis] += _SHAKE_RATE * (excess - shake[axis])
        shake[axis] = max(shake[axis], _LEAST_SHAKE / information)
        shift = total / (information + 1 / shake[axis])
        for track in tracks:
            track["mean"][axis] += shift
            if seconds > 0:
                track["velocity"][axis] += _LASTING * shift / seconds
