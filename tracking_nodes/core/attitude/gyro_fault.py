"""Explains a disagreement between the gyro and gravity: its size, its cause and its cure."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.gravity_window import GravityWindow
from tracking_nodes.core.attitude.gyro_axes import axes_matrix, axes_text
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.verdicts import Aspect, State, Verdict

DEGREE = math.pi / 180

_SCALE_SIGMA, _UNEXPLAINED = 0.1, 0.5
"""Shares. A fit names a cause only if its scale's sigma and its residual are below these."""
_SAME_SCALE, _SAME_AXES = 0.05, 0.15
"""A share and radians. Sound sensors differ by less, so no cure is given for less."""
_SIGMAS = 3.0
"""Of the fit, within which it agrees with a round value."""
_EYE = np.eye(3)


class GyroFault(NamedTuple):
    matrix: Array
    """The best guess of what would turn the rates in use into true ones."""
    share: float
    """The size of the disagreement, as a share of gravity's motion."""
    verdict: Verdict
    scale: float | None = None
    """The factor that the rates in use need, if the motion shows it."""
    scale_sigma: float = math.inf
    """As a share of `scale`."""
    axes_agree: bool = False

    def is_scaled_by(self, factor: float) -> bool:
        """Whether multiplying the rates by `factor` is all the cure that they need."""
        if self.scale is None or not self.axes_agree:
            return False
        return abs(math.log(self.scale / factor)) < _SAME_SCALE + self.scale_sigma


def explain(window: GravityWindow, unit: float, parameters: AttitudeParameters) -> GyroFault:
    """The rates in use are the window's times `unit`."""
    bias = parameters.gyro_bias
    rough = window.alignment(unit * _EYE, bias)
    share = rough.unexplained(_EYE)
    scale, axes = rough.arrangements()[0]
    if not scale:
        return _unexplained(window, unit, 0 * _EYE, share)
    # The lever arm's effect depends on the true rates, so it is fitted after a first correction.
    fine = window.alignment(unit * scale * axes, bias, swung=True)
    fit = fine.similarity()
    scale, matrix = scale * fit.scale, scale * fit.scale * fit.rotation @ axes
    if fit.scale_sigma > _SCALE_SIGMA or fine.unexplained(fit.scale * fit.rotation) > _UNEXPLAINED:
        return _unexplained(window, unit, matrix, share)

    sizes, cures = [], []
    parameter: tuple[str, float | str] | None = None
    angle = (
        math.pi
        if np.linalg.det(fit.rotation) < 0
        else Rotation.from_matrix(fit.rotation).magnitude()
    )
    oblique, swapped = angle > _SAME_AXES + _SIGMAS * fit.rotation_sigma, axes.trace() < 3
    if abs(math.log(scale)) > _SAME_SCALE or not (oblique or swapped):
        sizes.append(f"it turns {1 / scale:.3g} times as far as gravity does")
        parameter = "gyro_scale", float(_rounded(parameters.gyro_scale * unit * scale))
        cures.append(f"set gyro_scale:={parameter[1]:.6g}")
    if oblique:
        whole = fit.rotation @ axes
        mirrored = np.linalg.det(whole) < 0
        degrees = math.degrees(Rotation.from_matrix(-whole if mirrored else whole).magnitude())
        how = "mirrored and turned" if mirrored else f"turned by {degrees:.0f}°"
        sizes.append(f"its axes are {how} against the accelerometer's")
        cures.append("make its driver give both in one frame")
    elif swapped:
        sizes.append("its axes are swapped or negated against the accelerometer's")
        parameter = "gyro_axes", axes_text(axes @ axes_matrix(parameters.gyro_axes))
        cures.append(f"set gyro_axes:={parameter[1]}")
    cure = " and ".join(cures)
    if swapped and len(rough.arrangements()) > 1:
        cure += ", or tilt the IMU about its other axes for a surer answer"
    aspect = Aspect.CALIBRATION if oblique or swapped else Aspect.UNITS
    verdict = _verdict(aspect, ", and ".join(sizes), cure)._replace(parameter=parameter, size=scale)
    return GyroFault(matrix, share, verdict, scale, fit.scale_sigma, not (oblique or swapped))


def _rounded(scale: float) -> str:
    """The exact factor of a known unit, if the scale is near one."""
    known = (one for one in (1, DEGREE, 1 / DEGREE) if abs(math.log(scale / one)) < _SAME_SCALE)
    return f"{next(known, float(f'{scale:.3g}')):.6g}"


def _unexplained(window: GravityWindow, unit: float, matrix: Array, share: float) -> GyroFault:
    gyro, gravity = map(math.degrees, window.tilt_rates(unit))
    text = f"it tilts at {gyro:.1f}°/s and gravity at {gravity:.1f}°/s, but not alike"
    cure = (
        "check gyro_scale (0.01745 for degrees a second), gyro_axes and gyro_bias, or tilt the IMU "
        "by hand about each axis to have the cause named"
    )
    return GyroFault(matrix, share, _verdict(Aspect.MOTION, text, cure))


def _verdict(aspect: Aspect, text: str, cure: str) -> Verdict:
    text = f"the gyro disagrees with gravity: {text}"
    return Verdict("imu", aspect, State.WRONG, text, cure, withholds=True)
