"""Tests the gyro against the motion of gravity, and decides whether its rates can be used."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.gravity_window import BLOCK, WINDOW, GravityWindow
from tracking_nodes.core.attitude.gyro_fault import DEGREE, GyroFault, explain
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.verdicts import Aspect, State, Verdict, passed

_FEWEST_BLOCKS = 10
"""Fewer leave the test too few degrees of freedom."""
_EAGER, _USUAL, _RELAXED = 2, 8, 20
"""Blocks between tests: at the start or in a fault, later, and once wide motion has agreed."""
_ONSET, _CALM = 3.0, 0.2
"""A rate of this many times the window's, and of so many rad/s, brings the next test forward."""
_LONGEST_STEP = 0.35
"""Seconds between samples, beyond which the window begins anew."""
_WANDER = 0.15
"""Radians RMS by which the gyro must displace gravity, and one more for each g of acceleration."""
_LEAST_TILT, _WIDE_TILT = 0.1, 0.5
"""Radians RMS of real tilting: the least that can show a scale, and enough to confirm one."""
_TOLERANCE, _PUSH, _BLUR = 0.04, 0.01, 0.06
"""The share by which sound sensors may differ. To it are added `_PUSH` rad² over the squared tilt,
for accelerations, and `_BLUR` times the squared turn in a block, for the averaging."""
_BIAS_SIGMAS = 4.0
"""Of `gyro_bias`: the largest bias that excuses a disagreement."""
_RANGES = 2.0, 40.0
"""rad/s. The full scales of gyros lie between these."""
_EXPIRY = 30.0
"""Seconds without a disagreement, after which a fault whose cause is unknown is dropped."""
_CLOSER = 0.6
"""To end a fault, the rates must leave under this share of the residual that its cure leaves."""
_EYE = np.eye(3)
_CONFIRMED = Aspect.UNITS, Aspect.CALIBRATION


class GyroCheck:
    def __init__(self, parameters: AttitudeParameters) -> None:
        self.unit = 1.0
        """Takes the rates to rad/s."""
        self.fault: GyroFault | None = None
        """While there is one, the rates are not to be used."""
        self._parameters = parameters
        self._confirmed = False
        self._disagreed = 0.0
        self._onset, self._saturated = math.inf, -math.inf
        self._past: Verdict | None = None
        self._faulted = 0.0
        self._begin()

    def _begin(self) -> None:
        self._window, self._due, self._block_end = GravityWindow(), _FEWEST_BLOCKS, 0.0
        self._times: list[float] = []
        self._readings: list[Array] = []
        self._ends: list[int] = []
        """The samples that are not yet in the window, and the indices at which blocks end."""

    def add(self, time: float, rate: Array, acceleration: Array) -> bool:
        """`time` is in seconds. True if the rates used so far have turned out to be wrong."""
        times = self._times
        if not times or not 0 <= time - times[-1] <= _LONGEST_STEP:
            self._begin()
            times, self._block_end = self._times, time + BLOCK
        times.append(time)
        self._readings += rate, acceleration
        if time < self._block_end:
            return False
        self._ends.append(len(times) - 1)
        self._block_end = time + BLOCK
        if self._window.full and math.hypot(*rate.tolist()) > self._onset:
            self._due = _EAGER
        if len(self._ends) < self._due:
            return False
        before = self.unit, self.fault is None
        self._test(time)
        return before != (self.unit, self.fault is None)

    def convert(self, unit: float) -> None:
        """Takes a unit that other evidence has shown."""
        self.unit, self.fault = unit, None

    def verdicts(self) -> list[Verdict]:
        found = [self.fault.verdict] if self.fault else [self._past] if self._past else []
        if self.unit != 1:
            scale = float(f"{self._parameters.gyro_scale * self.unit:.6g}")
            text = "the gyro's unit is degrees a second, which the node converts"
            cure = f"make its driver send rad/s, or set gyro_scale:={scale}"
            wrong = Verdict("imu", Aspect.UNITS, State.WRONG, text, cure, size=self.unit)
            found.append(wrong._replace(parameter=("gyro_scale", scale)))
        elif self._confirmed and not self.fault:
            text = "the gyro turns as gravity does"
            found += (Verdict("imu", one, State.GOOD, text) for one in _CONFIRMED)
        return found

    def _test(self, time: float) -> None:
        """Moves the finished blocks into the window, judges it, and schedules the next test."""
        readings = np.concatenate(self._readings).reshape(-1, 6)
        self._window.extend(np.array(self._times) - self._times[0], readings, self._ends)
        self._times, self._readings, self._ends = [time], self._readings[-2:], []
        if _saturates(readings[:, :3], self.unit):
            self._saturated = time
        if time - self._saturated > WINDOW:
            self._judge(time)
        self._onset = _ONSET * max(self._window.block_turn(1) / BLOCK, _CALM / self.unit)
        settled = _RELAXED if self._confirmed else _USUAL
        self._due = settled if self._window.full and not self.fault else _EAGER

    def _judge(self, time: float) -> None:
        if not self._disagrees(self.unit):
            if self.fault and self._outlived(self.fault, time):
                lasted = nanoseconds(time - self._faulted)
                self._past, self.fault = passed(self.fault.verdict, lasted), None
            return
        fault = explain(self._window, self.unit, self._parameters)
        other = DEGREE if self.unit == 1 else 1.0
        self._disagreed = time
        if fault.is_scaled_by(other / self.unit) and not self._disagrees(other):
            self.convert(other)
        elif not self.fault or _supersedes(fault, self.fault):
            self._faulted = self._faulted if self.fault else time
            self.fault = fault

    def _disagrees(self, unit: float) -> bool:
        """The innovation test must fail, and by more than a real acceleration could explain."""
        window, bias = self._window, self._parameters.gyro_bias
        tilt = window.tilt()
        if tilt > _LEAST_TILT:
            gyro, gravity = window.tilt_rates(unit)
            if gyro < _TOLERANCE * gravity and tilt > 2 * _LEAST_TILT:
                # A gyro that shows no motion gives the test nothing to fit.
                return True
            tolerance = _TOLERANCE + _PUSH / tilt**2 + _BLUR * window.block_turn(unit) ** 2
            swung = window.alignment(unit * _EYE, bias, swung=True)
            if swung.rejects(_EYE, tolerance):
                return True
            # A near miss keeps the tests frequent, or the best window could fall between two.
            close = not swung.rejects(_EYE, tolerance / 2)
            self._confirmed = close and (self._confirmed or tilt > _WIDE_TILT)
        limit = _WANDER + max(window.unrest, 0)
        if window.wander(unit, np.zeros(3)) < limit:
            return False
        alignment = window.alignment(unit * _EYE, bias)
        sigmas = alignment.nuisance
        excused = bias * sigmas / max(math.hypot(*sigmas) / _BIAS_SIGMAS, 1)
        return alignment.rejects(_EYE) and window.wander(unit, excused) >= limit

    def _outlived(self, fault: GyroFault, time: float) -> bool:
        """Rest agrees with any scale, so it takes a motion that speaks against the fault."""
        if fault.scale is None and time - self._disagreed > _EXPIRY:
            return True
        rates, bias = self.unit * _EYE, self._parameters.gyro_bias
        if not self._window.alignment(rates, bias).rejects(
            fault.matrix, min(fault.share, _CLOSER) / 2
        ):
            return False
        swung = self._window.alignment(rates, bias, swung=True)
        closer = swung.unexplained(_EYE) < _CLOSER * swung.unexplained(fault.matrix)
        return closer and not swung.rejects(_EYE, _TOLERANCE)


def _saturates(rates: Array, unit: float) -> bool:
    """Whether a varying rate stays at its peak. Clipped rates would pass for a wrong scale."""
    sizes = np.abs(rates)
    peak = float(sizes.max())
    if not _RANGES[0] < peak * unit < _RANGES[1]:
        return False
    return bool((((sizes == peak).sum(0) > 2) & (sizes.min(0) < peak / 2)).any())


def _supersedes(new: GyroFault, old: GyroFault) -> bool:
    """A window with little motion, or in which the fault ends, does not replace a clear answer."""
    return new.scale_sigma <= 1.5 * old.scale_sigma
