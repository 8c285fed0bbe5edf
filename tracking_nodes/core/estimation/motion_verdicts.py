"""Turns the fit between two motion streams into verdicts: each fault, its size and its cure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.motion_fit import UNEXPLAINED
from tracking_nodes.core.estimation.motion_refinement import FittedValue, MotionFit
from tracking_nodes.core.estimation.strides import ANGULAR, LINEAR
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict

TRUSTED_RANGES = 2.5
"""A ratio of lengths. A laser's ranges are exact or in another unit, and the nearest unit is
the foot. Wheels are often off by less, as when a diameter is taken for a radius."""


class Tolerance(NamedTuple):
    allowed: float
    """What sound rigs show. A fault must exceed it at the fit's false-alarm rate."""
    wrong: float
    """The least estimate that is a fault."""

    def judge(self, estimate: FittedValue) -> State:
        size = abs(estimate.value)
        if size > self.wrong and size - estimate.margin > math.hypot(self.allowed, estimate.bias):
            return State.WRONG
        # Good says that a fault of the least size that matters would have shown.
        good = size + 2 * estimate.sigma < 1.2 * self.wrong
        return State.GOOD if good and size < 0.9 * self.wrong else State.UNOBSERVED


ANGLE = Tolerance(math.radians(2), math.radians(4))
"""Radians of a mount. One that was measured with a ruler is good to about 2°."""
SCALE = Tolerance(0.04, 0.075)
"""The logarithm of a scale. Tyres and depth cameras are each good to 2 or 3%."""
WHEEL_TURNS = Tolerance(0.2, 0.25)
"""The same for turns by odometry, which scrubbing tyres leave far less exact."""
OFFSET = Tolerance(0.01, 0.022)
"""Seconds."""
HARMLESS_OFFSET = 0.2
"""Seconds. At walking pace, a smaller offset moves a pose by less than a hand's width or two."""

_LINEAR = 0.5
"""Radians up to which a rotation's parts about different axes can be told apart."""
_BURSTS = 2.0
"""Widens an offset's margin. Real stamps are late for seconds on end, and not stride by stride."""
_ROUND_SCALES = (1e-3, 0.01, math.pi / 180, 0.1, 0.2, 0.25, 0.3048, 0.5)
"""Ratios between usual units, and with their inverses the only exact ones."""
_NEAR = 0.04
"""The logarithm of the ratio within which a fitted scale is taken for one of those."""
_HOPELESS = 18
"""Strides, from which no fit at all is a fault. Fewer may be a slip, or a burst of stamps."""


class Latencies(NamedTuple):
    """Seconds by which a sound driver's stamps may be late."""

    sensor: float = 0.0
    reference: float = 0.0


@dataclass(frozen=True)
class MotionComparison:
    """Which sensor is compared with what, and what its node does about a fault."""

    sensor: str
    """The input's name."""
    called: str
    """As in "the scanner"."""
    reference: str = ODOMETRY
    """In the same way."""
    scaled: str = ""
    """The input whose unit gives the motion its size. Without one, only directions count."""
    scale_source: str = ""
    """What that is called, if it is not the sensor itself."""
    scale_parameter: str = ""
    """The parameter that multiplies that input, if there is one."""
    scale_cure: str = ""
    """What to do where there is none."""
    trusted: float = 1.0
    """Up to this ratio of lengths the sensor is sure to be right, and the odometry wrong."""
    withholds: bool = True
    """Whether the node's results depend on the two agreeing."""
    planar: bool = False
    gyro: bool = False
    values: Mapping[str, Any] = field(default_factory=dict)
    """The node's parameters, so that a cure can give a whole new value."""

    def verdicts(self, fit: MotionFit, strides: int, latencies: Latencies) -> list[Verdict]:
        if np.nanmax(fit.residuals) > UNEXPLAINED:
            return [self._unexplained(fit)] if strides >= _HOPELESS else []
        text = f"{self.called} moves as {self.reference} does"
        found = [Verdict(self.sensor, Aspect.MOTION, State.GOOD, text)]
        found += self._mount(fit), self._offset(fit.offset, latencies)
        if self.gyro:
            turns = fit.log_scales[ANGULAR]
            slight = WHEEL_TURNS.wrong < abs(turns.value) < math.log(self.trusted)
            return [*found, self._turns(turns) if slight else self._scale(turns, "turns")]
        found += [self._scale(fit.log_scales[LINEAR], "goes")] if self.scaled else []
        return [*found, self._turns(fit.log_scales[ANGULAR])]

    def passing(self, slips: bool = False, stalled: bool = False) -> Verdict:
        """On whether odometry follows the sensor at present."""
        if stalled:
            text = f"odometry stands still as {self.called} moves, which the node goes by"
            return Verdict(
                ODOMETRY, Aspect.MOTION, State.WRONG, text, "check that it is not frozen"
            )
        if slips:
            text = f"the wheels slip, so the node goes by {self.called}"
            return Verdict(ODOMETRY, Aspect.MOTION, State.WRONG, text)
        return Verdict(ODOMETRY, Aspect.MOTION, State.GOOD, f"it follows {self.called}")

    def unobserved(self) -> list[Verdict]:
        """What stands until the motion has shown more."""
        both = "tilt and turn it" if self.gyro else "drive straight ahead, then turn on the spot"
        needs = {
            (self.sensor, Aspect.MOUNT): both,
            (self.sensor, Aspect.TIME_OFFSET): "start and stop turning several times",
        }
        if self.scaled:
            needs[self.scaled, Aspect.UNITS] = "turn for 5 s" if self.gyro else "drive for 5 s"
        return [Verdict(*key, State.UNOBSERVED, text) for key, text in needs.items()]

    def _unexplained(self, fit: MotionFit) -> Verdict:
        text = (
            f"{self.called} and {self.reference} disagree by {np.nanmax(fit.residuals):.0%} of "
            "their motion, and no mount, scale or time offset explains it"
        )
        cure = "check that neither is frozen or has a negated axis, and that their clocks agree"
        return Verdict(self.sensor, Aspect.MOTION, State.WRONG, text, cure, self.withholds)

    def _mount(self, fit: MotionFit) -> Verdict:
        states = [ANGLE.judge(one) for one in fit.angles]
        shown = np.array([one.sigma < ANGLE.wrong for one in fit.angles])
        shown |= [one is State.WRONG for one in states]
        # What the motion does not show stays out of the answer, unless that is far from linear.
        vector = np.array([one.value for one in fit.angles])
        vector = (vector * (shown | (np.linalg.norm(vector * shown) > _LINEAR))) @ fit.axes
        angle = float(np.linalg.norm(vector))
        verdict = Verdict(self.sensor, Aspect.MOUNT, State.GOOD, "", error=turn(vector), size=angle)
        if np.linalg.det(fit.rotation) < 0:
            text = f"{self.called}'s axes are mirrored against those of {self.reference}"
            cure = "an axis is negated, or two are swapped; correct that in its driver"
            return self._wrong(verdict._replace(error=None, size=math.pi), text, cure)
        if State.WRONG in states:
            wrong = turned_mount(self.sensor, self.called, self.reference, vector)
            return wrong._replace(withholds=self.withholds)
        text = f"{math.degrees(angle):.1f}° from TF"
        blind = [axis for axis, one in zip(fit.axes, states, strict=True) if one is not State.GOOD]
        blind = [axis for axis in blind if not self.planar or abs(axis[2]) > 0.5]
        if not blind:
            return verdict._replace(text=f"{text}, in yaw" if self.planar else text)
        need = self.unobserved()[0].text
        if len(blind) == 1 and not self.planar and angle < ANGLE.wrong:
            need = f"{text}, but not known {_axis_text(blind[0])}: {need}"
        return verdict._replace(state=State.UNOBSERVED, text=need)

    def _offset(self, offset: FittedValue, latencies: Latencies) -> Verdict:
        state, seconds = OFFSET.judge(offset), offset.value
        text = (
            f"{self.called}'s stamps are {1000 * abs(seconds):.0f} ms "
            f"{'behind' if seconds > 0 else 'ahead of'} those of {self.reference}"
        )
        verdict = Verdict(self.sensor, Aspect.TIME_OFFSET, state, text, size=seconds)
        if state is not State.WRONG:
            return verdict if state is State.GOOD else self.unobserved()[1]
        name, least = f"{self.sensor}.offset", abs(seconds) - _BURSTS * offset.margin
        value = round(self.values.get(name, 0.0) + seconds, 3)
        verdict = verdict._replace(parameter=(name, value))
        usual = latencies.reference if seconds > 0 else latencies.sensor
        if usual and least < usual:
            if abs(seconds) > 1.5 * usual:
                return self.unobserved()[1]
            return verdict._replace(state=State.GOOD, text=f"{text}, as is usual at their rates")
        return verdict._replace(
            cure=f"correct that time offset in a driver, or set {name}:={value}",
            withholds=self.withholds and least > HARMLESS_OFFSET,
        )

    def _scale(self, log_scale: FittedValue, moves: str) -> Verdict:
        tolerance = WHEEL_TURNS if self.gyro and self.reference == ODOMETRY else SCALE
        state, factor = tolerance.judge(log_scale), math.exp(log_scale.value)
        text = f"{self.called} {moves} {1 / factor:.3g} times as far as "
        text = f"by {self.scale_source}, {text}" if self.scale_source else text
        verdict = Verdict(self.scaled, Aspect.UNITS, state, f"{text}{self.reference}", size=factor)
        verdict = verdict._replace(against_odometry=self.reference == ODOMETRY and not self.gyro)
        if state is not State.WRONG:
            return verdict if state is State.GOOD else self.unobserved()[2]
        if abs(log_scale.value) < math.log(self.trusted):
            return Verdict(
                ODOMETRY,
                Aspect.UNITS,
                State.WRONG,
                f"odometry's scale is wrong: it goes {factor:.3g} times as far as {self.called}, "
                "which the node goes by",
                f"multiply the wheels' radius by {1 / factor:.3g}",
                size=1 / factor,
            )
        text = f"the scales disagree: {verdict.text}"
        cure = self.scale_cure
        if name := self.scale_parameter:
            value = float(f"{(self.values.get(name) or 1.0) * round_scale(factor):.6g}")
            verdict, cure = verdict._replace(parameter=(name, value)), f"set {name}:={value}"
        if not self.gyro:
            cure += f", or if the wheels are wrong, multiply their radius by {1 / factor:.3g}"
        return self._wrong(verdict, text, cure)

    def _turns(self, log_scale: FittedValue) -> Verdict:
        """A sensor's turns have no unit that could be wrong, so the node goes by them."""
        state, factor = WHEEL_TURNS.judge(log_scale), math.exp(log_scale.value)
        text = f"odometry turns {factor:.3g} times as far as {self.called}"
        cure = f"multiply the distance between the wheels by {factor:.3g}"
        verdict = Verdict(ODOMETRY, Aspect.CALIBRATION, state, text, size=1 / factor)
        if state is State.UNOBSERVED:
            return verdict._replace(text="turn for 5 s", size=None)
        return verdict._replace(cure=cure) if state is State.WRONG else verdict

    def _wrong(self, verdict: Verdict, text: str, cure: str) -> Verdict:
        return verdict._replace(state=State.WRONG, text=text, cure=cure, withholds=self.withholds)


def turned_mount(sensor: str, called: str, witness: str, vector: Array) -> Verdict:
    """The fault of a sensor that is turned from its mount by this rotation vector."""
    angle = float(np.linalg.norm(vector))
    text = (
        f"by {witness}, {called} is turned {math.degrees(angle):.1f}° {_axis_text(vector)} "
        "from its mount in TF"
    )
    cure, error = "correct the mount", turn(vector)
    return Verdict(sensor, Aspect.MOUNT, State.WRONG, text, cure, True, error=error, size=angle)


def is_suspicious(fit: MotionFit) -> bool:
    """Whether a little more motion may prove a mount or a scale wrong."""
    tests = [(ANGLE, one) for one in fit.angles] + [(SCALE, fit.log_scales[LINEAR])]
    return any(abs(one.value) > max(limit.wrong, 2 * one.sigma) for limit, one in tests)


def _axis_text(vector: Array) -> str:
    axis = vector / np.linalg.norm(vector)
    if abs(axis).max() > 0.95:
        return f"in {('roll', 'pitch', 'yaw')[abs(axis).argmax()]}"
    return "about ({:.2f}, {:.2f}, {:.2f})".format(*axis.round(2) + 0.0)


def round_scale(factor: float) -> float:
    known = (one**power for one in _ROUND_SCALES for power in (1, -1))
    exact = (one for one in known if abs(math.log(factor / one)) < _NEAR)
    return next(exact, float(f"{factor:.3g}"))
