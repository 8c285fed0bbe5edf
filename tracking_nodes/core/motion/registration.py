"""The camera's motion from frame to frame, and what is left of it against a model of the scene."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.motion.frames import SmallFrame
from tracking_nodes.core.vision import klt
from tracking_nodes.core.vision.camera_motion import CameraMotion, fit_motion, is_still, moved

_TOP, _DRIFT_TOP = 3, 1
"""The pyramid levels at which searches start. They reach some 30 px, and 6."""
_REACH = 5
"""Pixels from a corner to the edge of the patch that shows whether it has stayed."""
_LIKENESS = 0.7
"""The least correlation of a tracked patch. Below it, a mover has covered the corner."""


class CameraTracker:
    """Quick, since the model's slack at edges and `realign` forgive small errors."""

    def __init__(self) -> None:
        self._watched: Array | None = None
        """While the camera is still, a few corners that are enough to see that it stays so."""

    def update(self, before: SmallFrame, frame: SmallFrame, usable: Array) -> CameraMotion:
        """Only the corners of `before` where `usable` is set vote."""
        few, area = self._watched, frame.grey.size
        if few is not None and is_still(few, *_small_steps(before.grey, frame.grey, few), area):
            return CameraMotion()
        start = before.corners
        end, found = _track(before.pyramid, start, frame.pyramid, start, _TOP)
        if is_still(start, end, found, area):
            self._watched = start[::3].copy()
            return CameraMotion()
        start, end, self._watched = start[found], end[found], None
        votes = _at(usable, start)
        return CameraMotion(fit_motion(start[votes], end[votes], area, quick=True), start, end)


def realign(frame: SmallFrame, model_from_frame: Array, model: Array, known: Array) -> Array | None:
    """A better `model_from_frame`; None if it is right already.

    `model` is a grey picture of the frame's size. Only its corners where `known` is set vote.
    """
    if not len(corners := frame.corners):
        return None
    expected = moved(corners, model_from_frame)
    votes = _at(known, expected)
    corners, expected = corners[votes], expected[votes]
    end, found = _track(frame.pyramid, corners, klt.Pyramid(model), expected, _DRIFT_TOP)
    if is_still(expected, end, found, model.size):
        return None
    drift = fit_motion(expected[found], end[found], model.size, quick=True)
    return None if drift is None else drift @ model_from_frame


def warm_up() -> None:
    grey, points = np.zeros((64, 64), np.uint8), np.full((1, 2), 32, np.float32)
    _small_steps(grey, grey, points)
    _track(klt.Pyramid(grey), points, klt.Pyramid(grey), points, _TOP)


def _track(
    source: klt.Pyramid, points: Array, target: klt.Pyramid, guesses: Array, top: int
) -> tuple[Array, Array]:
    """Where the points went, and which were found."""
    end, likeness = klt.follow(source, points, target, guesses, top)
    return end.astype(np.float32), likeness > _LIKENESS


@kernel
def _small_steps(before: Array, now: Array, points: Array) -> tuple[Array, Array]:
    """As `_track`, by one step of Lucas-Kanade, which needs no pyramid but reaches only a pixel."""
    end, found = points.copy(), np.empty(len(points), np.bool_)
    for n in range(len(points)):
        column, row = int(points[n, 0]), int(points[n, 1])
        xx = xy = yy = xt = yt = tt = 1e-6
        for y in range(max(row - _REACH, 1), min(row + _REACH + 1, now.shape[0] - 1)):
            for x in range(max(column - _REACH, 1), min(column + _REACH + 1, now.shape[1] - 1)):
                gx = (float(before[y, x + 1]) - float(before[y, x - 1])) / 2
                gy = (float(before[y + 1, x]) - float(before[y - 1, x])) / 2
                change = float(before[y, x]) - float(now[y, x])
                xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
                xt, yt, tt = xt + gx * change, yt + gy * change, tt + change * change
        end[n, 0] += (yy * xt - xy * yt) / (xx * yy - xy * xy)
        end[n, 1] += (xx * yt - xy * xt) / (xx * yy - xy * xy)
        # After a long step the change is large, though it may point nowhere.
        found[n] = tt < xx + yy
    return end, found


def _at(mask: Array, points: Array) -> Array:
    x, y = points.astype(int).T
    return mask.take(np.ravel_multi_index((y, x), mask.shape, mode="clip")) > 0
