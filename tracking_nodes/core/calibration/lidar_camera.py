"""The extrinsic calibration from the board's holds, or why they do not fix one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, rms
from tracking_nodes.core.calibration.board import Board
from tracking_nodes.core.calibration.consensus import Mount, rough_mounts
from tracking_nodes.core.calibration.holds import Hold
from tracking_nodes.core.calibration.patches import PlanePatch, find_patches, fit_patch, foregrounds
from tracking_nodes.core.calibration.plane_fit import (
    PlaneFit,
    PlanePair,
    board_from_lidar,
    fit_planes,
    with_bias,
)
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.matrices import apply
from tracking_nodes.core.geometry.pose import Pose

_FEWEST = {False: 5, True: 8}
"""Poses, by whether the LiDAR is planar."""
_MIN_INLIER_SHARE = 0.6
"""Of the poses. A mount that explains fewer may fit them by chance."""
_MIN_NORMAL_SPREAD = math.sin(math.radians(4))
"""RMS of the board normals along each axis. With less, a shift along it is unobservable."""
_MAX_REPROJECTION_ERROR = 2.0
"""Pixels, RMS. More points to a bent board or to wrong intrinsics."""
_SLAB = 0.06
"""Metres from the board's plane. It must cover range noise and the initial mount's error."""
_OUTLIER_SIGMAS = 4.0
"""A pose further than this from what the others predict is dropped. Less drops good ones."""
_WORST_RESIDUAL = 0.015
"""Metres, RMS, from the patches to the camera's planes. A worse calibration is refused."""
_WORST_METRES, _WORST_RADIANS = 0.01, math.radians(0.5)
"""Standard deviations. A planar LiDAR may have half as much again."""
_APART_METRES, _APART_RADIANS = 0.06, math.radians(3)
"""Two mounts that fit equally well and differ by more make the calibration ambiguous."""
_SCALE_TOLERANCE = 0.005
"""Relative error of the squares' size that is accepted even if it is significant."""
_MORE = "add poses turned left, right, up and down by about 30 degrees, near and far"


class Calibration(NamedTuple):
    camera_from_lidar: Pose
    metres: float
    radians: float
    """Both are standard deviations, in the direction that is least certain."""
    square: tuple[float, float]
    """The side of a square as the LiDAR measures it, and its standard deviation."""
    residual: float
    used: dict[int, tuple[PlanePatch, float]]
    """By the hold's index: the board as the LiDAR saw it, and the residual."""
    dropped: dict[int, str]


class _Solution(NamedTuple):
    fit: PlaneFit
    pairs: dict[int, PlanePair]
    dropped: dict[int, str]


def calibrate(holds: Sequence[Hold], board: Board, planar: bool) -> Calibration:
    _require_observations(holds, planar)
    boards = np.array([hold.observation.camera_from_board for hold in holds])
    _require_variety(boards)
    size = 2 * float(np.linalg.norm(board.half))
    patches = [find_patches(p, size, planar) for p in foregrounds([hold.points for hold in holds])]
    mounts = rough_mounts(boards, patches, board.half, planar)
    solutions = [found for mount in mounts if (found := _refine(holds, board, planar, mount))]
    rough, pairs, dropped = _choose(solutions, len(holds))
    _require_variety(boards[list(pairs)])
    weighted = with_bias(list(pairs.values()), rough.mount)
    free = fit_planes(weighted, rough.mount, free_scale=True)
    scale, uncertainty = free.mount.scale, math.sqrt(free.covariance[6, 6])
    if abs(scale - 1) > max(_SCALE_TOLERANCE, 4 * uncertainty):
        raise DataError(
            f"the LiDAR measures the squares as {scale * board.square:.4f} m, not "
            f"{board.square:g} m; measure them and correct --square, or else calibrate the "
            "camera again"
        )
    fit = fit_planes(weighted, free.mount._replace(scale=1.0), free_scale=False)
    calibration = Calibration(
        Pose.from_matrix(fit.mount.camera_from_lidar),
        _deviation(fit.covariance[:3, :3]),
        _deviation(fit.covariance[3:, 3:]),
        (scale * board.square, uncertainty * board.square),
        rms(fit.residuals),
        {i: (pairs[i].patch, float(r)) for i, r in zip(pairs, fit.residuals, strict=True)},
        dropped,
    )
    _require_precision(calibration, planar)
    return calibration


def _refine(holds: Sequence[Hold], board: Board, planar: bool, mount: Mount) -> _Solution | None:
    """The scale stays free, so that a wrong size of square is not blamed on the poses."""
    for _ in range(3):
        pairs, dropped = {}, {}
        for index, hold in enumerate(holds):
            if hold.observation.pixels > _MAX_REPROJECTION_ERROR:
                dropped[index] = "its corners do not fit the camera's calibration"
            elif patch := _on_pattern(hold, board, planar, mount):
                pairs[index] = PlanePair(hold.observation, patch)
            else:
                dropped[index] = "the LiDAR has too few points on its squares"
        if len(pairs) >= _FEWEST[planar]:
            for index in _outliers(pairs, mount, _FEWEST[planar]):
                del pairs[index]
                dropped[index] = "it disagrees with the other poses"
        if len(pairs) < _FEWEST[planar]:
            return None
        fit = fit_planes(list(pairs.values()), mount, free_scale=True)
        mount = fit.mount
    return _Solution(fit, pairs, dropped)


def _outliers(pairs: dict[int, PlanePair], mount: Mount, fewest: int) -> list[int]:
    """Outliers mask each other, so the worst poses are removed one at a time, with a refit."""
    left, gone, count = dict(pairs), [], 0
    while len(left) >= max(fewest, _MIN_INLIER_SHARE * len(pairs)):
        fit = fit_planes(list(left.values()), mount, free_scale=True)
        gone.append(list(left)[fit.surprises.argmax()])
        del left[gone[-1]]
        count = len(gone) if fit.surprises.max() > _OUTLIER_SIGMAS else count
    kept = [pair for index, pair in pairs.items() if index not in gone[:count]]
    # While they were all in, a good pose may have looked the worst.
    return [
        index
        for index in gone[:count]
        if fit_planes([*kept, pairs[index]], mount, free_scale=True).surprises[-1] > _OUTLIER_SIGMAS
    ]


def _on_pattern(hold: Hold, board: Board, planar: bool, mount: Mount) -> PlanePatch | None:
    """Only the squares count: the margin's width is unknown, and hands are on it."""
    placement, half = board_from_lidar(hold.observation, mount), board.half * mount.scale
    near = hold.points[np.abs(hold.points @ placement[2, :3] + placement[2, 3]) < _SLAB]
    placed, origin = apply(placement, near), placement[:3, 3]
    if origin[2] > -2 * _SLAB:
        return None
    # Where the beams cross the plane, which range noise does not move.
    crossings = origin + (placed - origin) * (origin[2] / (origin[2] - placed[:, 2:]))
    patch = fit_patch(near[(np.abs(crossings[:, :2]) < half).all(axis=1)], planar)
    wide = patch and np.linalg.norm(patch.moments[1:], axis=1).min() > 0.15 * half.min()
    return patch if wide else None


def _choose(solutions: list[_Solution], count: int) -> _Solution:
    fitting = [one for one in solutions if rms(one.fit.residuals) < _WORST_RESIDUAL]
    ranked = sorted(fitting or solutions, key=lambda s: (-len(s.pairs), rms(s.fit.residuals)))
    if not ranked or len(ranked[0].pairs) < _MIN_INLIER_SHARE * count:
        raise DataError(
            f"no mount puts the LiDAR's points on the board in enough of the {count} poses; keep "
            "the robot still, hold the board clear of walls with the LiDAR's beams crossing "
            "its squares, and check --square and the sensors' clocks"
        )
    best = ranked[0]
    pose = Pose.from_matrix(best.fit.mount.camera_from_lidar)
    for rival in ranked[1:]:
        metres, radians = pose.distance(Pose.from_matrix(rival.fit.mount.camera_from_lidar))
        as_good = rms(rival.fit.residuals) < 2 * rms(best.fit.residuals)
        apart = metres > _APART_METRES or radians > _APART_RADIANS
        if apart and as_good and len(rival.pairs) >= len(best.pairs) - 1:
            raise DataError(
                f"the poses are ambiguous: two mounts {100 * metres:.0f} cm and "
                f"{math.degrees(radians):.0f} degrees apart both fit them; {_MORE}"
            )
    return best


def _require_observations(holds: Sequence[Hold], planar: bool) -> None:
    if len(holds) < _FEWEST[planar]:
        raise DataError(
            f"too few poses: the board was held still in {len(holds)}, and a "
            f"{'2D' if planar else '3D'} LiDAR needs at least {_FEWEST[planar]}; {_MORE}, "
            "and hold each for 2 s"
        )
    if (pixels := np.median([hold.observation.pixels for hold in holds])) > _MAX_REPROJECTION_ERROR:
        raise DataError(
            f"the board's corners miss the camera's calibration by {pixels:.1f} px; check that "
            "the board is flat, and calibrate.images, or calibrate the camera again"
        )


def _require_variety(boards: Array) -> None:
    """A plane says nothing about a shift along it, so the normals must span all of space."""
    _, spreads, directions = np.linalg.svd(boards[:, :3, 2] / math.sqrt(len(boards)))
    if spreads[1] < _MIN_NORMAL_SPREAD:
        raise DataError(f"the board faces the same way in every pose; {_MORE}")
    if spreads[2] < _MIN_NORMAL_SPREAD:
        x, y, _ = np.abs(directions[2])
        lacking = "lean up and down" if y > x else "are turned left and right"
        raise DataError(
            f"the board was turned about one axis only; add poses that {lacking} by about 30 "
            "degrees, as the camera sees them"
        )


def _require_precision(calibration: Calibration, planar: bool) -> None:
    if calibration.residual > _WORST_RESIDUAL:
        raise DataError(
            f"the residual is {1000 * calibration.residual:.0f} mm, and over "
            f"{1000 * _WORST_RESIDUAL:.0f} mm no mount is trusted; check --square, the camera's "
            "calibration, and that the board is flat and held still"
        )
    uncertainty = max(calibration.metres / _WORST_METRES, calibration.radians / _WORST_RADIANS)
    if uncertainty > (1.5 if planar else 1):
        raise DataError(
            f"the poses fix the mount only to {100 * calibration.metres:.1f} cm and "
            f"{math.degrees(calibration.radians):.1f} degrees; {_MORE}"
        )


def _deviation(covariance: Array) -> float:
    return math.sqrt(np.linalg.eigvalsh(covariance)[-1])
