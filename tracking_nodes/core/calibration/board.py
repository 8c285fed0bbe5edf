"""A chessboard: its corners in a picture, and its pose from those."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from tracking_nodes.core.arrays import Array, rms, to_grey
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import apply, from_vector

_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
_QUICK = partial(cv2.findChessboardCorners, flags=_SEARCH)
_MAX_GRID_KINK = 0.25
"""Second difference of the corners, in squares. More means that a corner is misplaced."""
_SEARCH_SIDE = 1280
"""Pixels. Larger images are shrunk to this for speed; corners are refined at full size."""
_SUBPIXEL_CRITERIA = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.001
"""Corner refinement stops after this many iterations, or at a step of this many pixels."""
_MIN_PIXEL_SIGMA = 0.05
"""Pixels. A floor, so that a near-perfect fit does not give an overconfident pose."""


class BoardObservation(NamedTuple):
    camera_from_board: Array
    """The board's origin is the middle of its pattern, and its z points away from the camera."""
    covariance: Array
    """(6, 6), of a small motion (translation, rotation) in the board's frame."""
    pixels: float
    """RMS reprojection error."""


class Board(NamedTuple):
    columns: int
    rows: int
    """Both count inner corners."""
    square: float

    @property
    def half(self) -> Array:
        """Half the width and height of the pattern, with its outer squares."""
        return np.array([self.columns + 1, self.rows + 1]) * self.square / 2

    def find(self, pixels: Array) -> Array | None:
        """The corners (rows, columns, 2), starting from any corner of the board."""
        grey = to_grey(pixels)
        zoom = min(_SEARCH_SIDE / max(grey.shape), 1.0)
        small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        # The first is several times as fast, but now and then puts a corner half a square off.
        for detect in (_QUICK, cv2.findChessboardCornersSB):
            found, corners = detect(small, (self.columns, self.rows))
            if found:
                rough = (corners.reshape(self.rows, self.columns, 2) + 0.5) / zoom - 0.5
                grid = _sharpened(grey, rough)
                if _steps(grid, 2).max() < _MAX_GRID_KINK * np.median(_steps(grid, 1)):
                    return grid
        return None

    def locate(self, corners: Array, lens: Lens) -> BoardObservation | None:
        """None if a corner lies where the lens model does not hold."""
        pixels = corners.reshape(-1, 2)
        rays = lens.rays(pixels)[:, :2].copy()
        if not np.isfinite(rays).all():
            return None
        x, y = np.meshgrid(range(self.columns), range(self.rows))
        model = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]) * self.square
        model -= model.mean(axis=0)
        _, turn, place = cv2.solvePnP(model, rays, np.eye(3), None)
        rough = from_vector(np.concatenate([place.ravel(), turn.ravel()]))
        if rough[:3, 2] @ rough[:3, 3] < 0:
            rough, model = rough @ np.diag([1.0, -1, -1, 1]), model * (1, -1, 1)

        def errors(step: Array) -> Array:
            seen = lens.project(apply(rough @ from_vector(step), model))
            return np.nan_to_num(seen - pixels, nan=1e3).ravel()

        fit = least_squares(errors, np.zeros(6))
        deviation = rms(fit.fun)
        covariance = np.linalg.pinv(fit.jac.T @ fit.jac) * max(deviation, _MIN_PIXEL_SIGMA) ** 2
        return BoardObservation(rough @ from_vector(fit.x), covariance, deviation * 2**0.5)


def ordered_like(corners: Array, other: Array) -> Array:
    """A chessboard looks the same after half a turn, so the detector may start at either end."""
    grids = [corners, corners.swapaxes(0, 1)] if len(corners) == corners.shape[1] else [corners]
    orders = [grid[::down, ::across] for grid in grids for down in (1, -1) for across in (1, -1)]
    return min(orders, key=lambda order: np.abs(order - other).sum())


def _sharpened(grey: Array, grid: Array) -> Array:
    window = (max(round(0.35 * float(_steps(grid, 1).min())), 2),) * 2
    rough = grid.reshape(-1, 1, 2).astype(np.float32)
    fine = cv2.cornerSubPix(grey, rough, window, (-1, -1), _SUBPIXEL_CRITERIA)
    return fine.reshape(grid.shape).astype(float)


def _steps(grid: Array, order: int) -> Array:
    """The lengths of the differences of that order, along rows and along columns."""
    return np.concatenate([np.linalg.norm(np.diff(grid, order, a), axis=2).ravel() for a in (0, 1)])
