"""How the two cameras of a stereo pair stand, from their CameraInfos and from TF."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.lens import rectified_from_camera
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo

_MIN_BASELINE, _MAX_BASELINE = 0.005, 5.0
"""Metres. A baseline outside these is taken for missing, or for being in another unit."""
_NOTICED_RATIO, _REFUSED_RATIO = 1.05, 1.25
"""Between the baselines in P and in TF: a warning, and an error. Scale is off by as much."""


class StereoPair(NamedTuple):
    """Rotations from the row-aligned views into each image's frame, and the baseline in metres."""

    left_from_view: Array
    right_from_view: Array
    baseline: float
    notice: str


def stereo_pair(
    left: CameraInfo, right: CameraInfo, left_from_right: Pose | None, distorted: bool
) -> StereoPair:
    """P and R where they describe a pair, since TF often holds only a drawing's values."""
    in_p = _position(right) - _position(left)
    in_tf = np.array(left_from_right.translation) if left_from_right else np.zeros(3)
    baseline, notice = _baseline(in_p, in_tf)
    rotations = rectified_from_camera(left).T, rectified_from_camera(right).T
    aligned = not np.allclose(*rotations, atol=1e-7) or (in_p.any() and not distorted)
    if aligned or left_from_right is None or not _plausible(_length(in_tf)):
        return StereoPair(*rotations, baseline, notice)
    # Raw cameras that were calibrated one by one have no baseline in P, and that is no fault.
    notice = "" if distorted and not in_p.any() else notice
    return StereoPair(*_align(left_from_right), baseline, notice)


def _position(info: CameraInfo) -> Array:
    """Where P puts the camera in the rectified frame."""
    if not (np.isfinite(info.p).all() and info.p[0, 0] > 0 and info.p[1, 1] > 0):
        return np.zeros(3)
    (fx, _, cx, x), (_, fy, cy, y), (_, _, _, z) = info.p
    return -np.array([(x - cx * z) / fx, (y - cy * z) / fy, z])


def _baseline(in_p: Array, in_tf: Array) -> tuple[float, str]:
    by_p, by_tf = float(in_p[0]) + 0.0, _length(in_tf)
    if _plausible(by_tf):
        _require_side_by_side(in_tf, "TF")
    elif _plausible(_length(in_p)):
        _require_side_by_side(in_p, "P in the CameraInfos")
    if not _plausible(by_p):
        fault = f"The stereo baseline in the CameraInfos' P is {by_p:.4g} m{_hint(by_p)}"
        if _plausible(by_tf):
            return by_tf, f"{fault}, so TF's {by_tf:.4g} m is used."
        raise DataError(
            f"{fault}, and TF has {f'{by_tf:.4g} m' if by_tf else 'none'}. Set the right camera's "
            "P[3] to -fx times the baseline in metres, or publish TF between the two cameras."
        )
    ratio = max(by_p / by_tf, by_tf / by_p) if by_tf else 1.0
    both = f"The stereo baseline is {by_p:.4g} m in the CameraInfos' P but {by_tf:.4g} m in TF"
    if ratio > _REFUSED_RATIO and _plausible(by_tf):
        raise DataError(f"{both}. Correct the one that is wrong.")
    return by_p, f"{both}; P's is used." if ratio > _NOTICED_RATIO else ""


def _require_side_by_side(position: Array, source: str) -> None:
    x, y, z = position + 0.0
    fault = f"{source} puts the right camera at ({x:.4g}, {y:.4g}, {z:.4g}) m from the left one"
    if abs(x) < np.hypot(y, z):
        raise DataError(
            f"{fault}: a {'vertical' if abs(y) > abs(z) else 'fore-and-aft'} pair is not "
            "supported. Mount the cameras side by side, and stamp images with optical frames."
        )
    if x < 0:
        raise DataError(
            f"{fault}: the baseline is negative, so left and right seem swapped. "
            "Swap the two cameras' topics, or correct the sign."
        )


def _align(left_from_right: Pose) -> tuple[Array, Array]:
    """Views whose x axis is the baseline, and which look midway between the two cameras."""
    turn = left_from_right.rotation_matrix
    if turn[2, 2] < 0.1:
        raise DataError(
            "TF has the two stereo cameras looking apart. Stamp both images with optical frames."
        )
    across = np.array(left_from_right.translation)
    down = np.cross(turn[:, 2] + (0, 0, 1), across)
    axes = np.column_stack([across, down, np.cross(across, down)])
    left_from_view = axes / np.linalg.norm(axes, axis=0)
    return left_from_view, turn.T @ left_from_view


def _length(position: Array) -> float:
    return float(np.linalg.norm(position))


def _plausible(baseline: float) -> bool:
    return _MIN_BASELINE <= baseline <= _MAX_BASELINE


def _hint(baseline: float) -> str:
    if abs(baseline) > _MAX_BASELINE:
        return " (in millimetres?)"
    return " (is the offset missing, or the same in both?)" if baseline == 0 else ""
