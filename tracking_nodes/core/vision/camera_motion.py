"""The camera's own motion between two pictures, as a homography from tracked corners."""

from dataclasses import dataclass, field
from statistics import median

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array

_CELLS = 14
"""Along the longer side. Each gives one corner, so that a busy mover cannot outvote the scene."""
_FEWEST = 10
"""Corners that a motion needs."""
_STILL = 0.2
"""Pixels. A corner that moves less is still."""
_CLOSELY, _ROUGHLY = 0.7, 2.0
"""Pixels of RANSAC's threshold: for a homography, and for an affine map."""
_SPREAD = 0.2
"""The share of the picture that the corners of one motion must span, to be the camera's."""
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)


@dataclass(frozen=True, eq=False)
class CameraMotion:
    now_from_before: Array | None = None
    """None if the camera is still, or if too little is in view to tell."""
    before: Array = field(default_factory=lambda: np.empty((0, 2), np.float32))
    now: Array = field(default_factory=lambda: np.empty((0, 2), np.float32))
    """The tracked corners, movers' included."""

    @property
    def matrix(self) -> Array:
        return np.eye(3) if self.now_from_before is None else self.now_from_before


def texture(grey: Array) -> Array:
    """Each pixel against its surroundings, which stays the same when the light changes."""
    lifted = cv2.convertScaleAbs(grey, alpha=0.94, beta=15)
    return cv2.divide(lifted, cv2.blur(lifted, (41, 41)), scale=128)


def find_motion(before: Array, now: Array, usable: Array) -> CameraMotion:
    """Between two results of `texture`. Only corners of `before` where `usable` is set vote."""
    start = cell_corners(before)
    if len(start) < _FEWEST:
        return CameraMotion()
    # A quarter of the corners are enough to see that nothing has happened.
    few = start[::4].copy()
    if is_still(few, *track(before, now, few, 1), before.size):
        return CameraMotion()
    end, found = track(before, now, start, 3)
    start, end = start[found], end[found]
    votes = usable[start[:, 1].astype(int), start[:, 0].astype(int)] > 0
    return CameraMotion(fit_motion(start[votes], end[votes], before.size), start, end)


def is_still(start: Array, end: Array, found: Array, area: int) -> bool:
    """Whether most corners, from all over a picture of that area, were found where they were."""
    still = found & (np.linalg.norm(end - start, axis=1) < _STILL)
    return bool(still.sum() >= max(_FEWEST, 0.6 * len(start))) and _spans(start[still], area)


def track(before: Array, now: Array, start: Array, levels: int) -> tuple[Array, Array]:
    """Where the points went, and which were found."""
    end, status, error = cv2.calcOpticalFlowPyrLK(
        before, now, start, start.copy(), winSize=(13, 13), maxLevel=levels, criteria=_CRITERIA
    )
    found = status.ravel() > 0
    if found.any():
        found &= np.where(found, error.ravel(), 0) < 3 * np.median(error[found]) + 4
    return end, found


def moved(points: Array, matrix: Array) -> Array:
    return cv2.perspectiveTransform(points[None], matrix)[0]


def warp(picture: Array, matrix: Array, size: tuple[int, int], smooth: bool = True) -> Array:
    """A smooth warp repeats the picture's edge; the other, for masks, leaves zero outside it."""
    flags = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    border = cv2.BORDER_REPLICATE if smooth else cv2.BORDER_CONSTANT
    return cv2.warpPerspective(picture, matrix, size, flags=flags, borderMode=border)


def outline(size: tuple[int, int]) -> Array:
    return np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float32)


def cell_corners(picture: Array, along: int = _CELLS) -> Array:
    """The best corner of each cell that has one."""
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(picture), 3)[2:-2, 2:-2]
    side = max(max(strength.shape) // along, 3)
    down, across = strength.shape[0] // side, strength.shape[1] // side
    cells = strength[: down * side, : across * side].reshape(down, side, across, side)
    cells = cells.swapaxes(1, 2).reshape(down * across, side * side)
    row, column = np.divmod(np.arange(len(cells)), max(across, 1))
    y, x = np.divmod(cells.argmax(axis=1), side)
    points = 2 * (np.column_stack([column * side + x, row * side + y]) + 2)
    return points[cells.max(axis=1) > 3e-5].astype(np.float32)


def fit_motion(start: Array, end: Array, area: int, quick: bool = False) -> Array | None:
    """None if the corners are still, or agree on nothing. `quick` takes USAC for RANSAC."""
    if len(start) < _FEWEST:
        return None
    shift = np.linalg.norm(end - start, axis=1)
    if median(shift.tolist()) < _STILL and _spans(start[shift < _STILL], area):
        return None
    method = cv2.USAC_FAST if quick else cv2.RANSAC
    matrix, fits = cv2.findHomography(start, end, method, _CLOSELY, maxIters=100)
    close = 0 if matrix is None else np.count_nonzero(fits)
    if close <= max(0.6 * len(start), 2 * _FEWEST):
        affine, near = cv2.estimateAffine2D(
            start, end, ransacReprojThreshold=_ROUGHLY, maxIters=300
        )
        if affine is None:
            return None
        # Blurred frames leave too few close fits for a homography's eight unknowns.
        if close <= max(0.6 * np.count_nonzero(near), 2 * _FEWEST):
            matrix, fits = np.vstack([affine, (0, 0, 1)]), near
    fits = fits.ravel() > 0
    if fits.sum() < max(_FEWEST, len(start) / 6) or not _spans(start[fits], area):
        return None
    error = np.linalg.norm(moved(start[fits], matrix) - end[fits], axis=1)
    if median(shift[fits].tolist()) < max(_STILL, 1.5 * median(error.tolist())):
        return None
    return matrix if 0.5 < np.linalg.det(matrix[:2, :2]) < 2 else None


def _spans(points: Array, area: int) -> bool:
    return len(points) > 2 and cv2.contourArea(cv2.convexHull(points)) > _SPREAD * area
