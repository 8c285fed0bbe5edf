"""The `attitude` capability: an IMU's orientation, from its gyro, gravity and visual odometry."""

import math
from contextlib import suppress

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude import topics
from tracking_nodes.core.attitude.filter import AttitudeFilter
from tracking_nodes.core.attitude.gyro_axes import axes_matrix
from tracking_nodes.core.attitude.gyro_check import GyroCheck
from tracking_nodes.core.attitude.gyro_fault import DEGREE
from tracking_nodes.core.attitude.heading import Heading
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.attitude.result import Oriented
from tracking_nodes.core.attitude.turn_check import TurnCheck
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import FASTEST, Turns, turn
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import Accelerometer
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Imu, Odometry
from tracking_nodes.core.stream.sample_clock import SampleClock
from tracking_nodes.core.verdicts import Verdict

_LONGEST_STEP = 0.5
"""Seconds. Over a longer gap the rates are not bridged, and the tilt is taken anew."""
_DELAY_UNCERTAINTY = 0.001
"""Seconds, 1 sigma, of `gyro_delay`. Times the rate, it widens the covariance, a third per axis."""
_WILD = 1e9
"""A rate beyond this is no reading in any unit, and is kept from the gyro's check."""
_NOTABLE_LOSS = math.radians(10)
"""Radians of heading lost to a wrong bias, from which diagnostics warn."""


class Attitude(Capability[Oriented]):
    NAME = "attitude"
    PARAMETERS = AttitudeParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: AttitudeParameters

    def __init__(self, parameters: AttitudeParameters) -> None:
        super().__init__(parameters)
        stated = parameters.gyro_scale * axes_matrix(parameters.gyro_axes)
        self._stated = None if np.array_equal(stated, np.eye(3)) else stated
        """What the parameters do to the rates, if anything."""
        self.reset()

    def reset(self) -> None:
        self._accelerometer, self._gyro = Accelerometer(), GyroCheck(self.parameters)
        self._turn_check = TurnCheck(self.tree, self.values, self.thorough)
        self._last: Imu | None = None
        self._clock, self._read = SampleClock(), 0
        self._withheld = 0
        self._start_filter()

    def process(self, inputs: SyncedInputs) -> Oriented:
        return self.update(inputs[topics.IMU], inputs.events(topics.ODOMETRY))

    def update(self, imu: Imu, poses: tuple[Odometry, ...] = ()) -> Oriented:
        _check(imu, self._last)
        time = self._clock.time_of(imu.stamp)
        elapsed = (time - self._read) / SECOND if self._last else 0.0
        acceleration = self._accelerometer.read(imu.acceleration, elapsed)
        self._last, self._read = imu, time
        self._level_due |= self._corrects and self._accelerometer.changed
        rate = self._checked_rate(imu, time, acceleration)
        if rate is None:
            self._withheld += 1
            return Oriented(None, self._filter.bias)
        self._integrate(time, rate, acceleration)
        for odometry in poses if self._corrects else ():
            self._heading.add(odometry, self._mount(odometry, imu))
        return self._result(imu, rate)

    def figures(self) -> dict[str, object]:
        return {
            "gyro_bias": " ".join(f"{value:.5f}" for value in self._filter.bias),
            "heading": self._heading_source,
            "accelerometer_unit": self._accelerometer.unit,
            "gyro_unit": "rad/s" if self._gyro.unit == 1 else "deg/s",
            "withheld": self._withheld,
            "gaps": self._gaps,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not self._last:
            return []
        if self._gyro.fault or self._turn_check.withholds:
            return self._accelerometer.diagnostics()
        state = "at rest" if self._filter.resting else "moving"
        found = [Diagnostic(Level.OK, "state", f"{state}, heading from {self._heading_source}")]
        if self._gaps:
            text = f"the IMU fell silent {self._gaps} times, and turns made meanwhile are lost"
            found.append(Diagnostic(Level.WARN, "gaps", text))
        if (lost := self._filter.heading_lost) > _NOTABLE_LOSS:
            text = (
                f"the heading may be {math.degrees(lost):.0f}° off, as a steady turn was taken for "
                "gyro bias or the bias jumped; start the node at rest, or give it odometry"
            )
            found.append(Diagnostic(Level.WARN, "bias", text))
        return found + self._accelerometer.diagnostics() + self._heading.diagnostics()

    def verdicts(self) -> list[Verdict]:
        """Gravity names a gyro's fault more exactly than odometry does."""
        return self._gyro.verdicts() + ([] if self._gyro.fault else self._turn_check.verdicts())

    def finish(self) -> None:
        if self._last:
            self._turn_check.conclude(self._last)

    def _start_filter(self) -> None:
        self._filter, self._turns = AttitudeFilter(self.parameters), Turns()
        self._heading = Heading(self._filter, self._turns)
        self._previous: tuple[int, Array] | None = None
        self._level_due = True
        self._gaps = 0

    def _checked_rate(self, imu: Imu, time: int, acceleration: Array | None) -> Array | None:
        """In rad/s about the accelerometer's axes. None while the evidence is against it."""
        rate = imu.rate if self._stated is None else self._stated @ imu.rate
        speed, gyro = math.hypot(*rate.tolist()), self._gyro
        if speed < _WILD and self._verdict_changed(imu, time, rate, acceleration):
            self._start_filter()
            self._filter.lose(math.inf)
        if gyro.fault or self._turn_check.withholds:
            return None
        if speed * gyro.unit > FASTEST:
            raise DataError(
                f"the IMU turns at {speed * gyro.unit:.3g} rad/s; make its driver send rad/s, or "
                "set gyro_scale"
            )
        return rate if gyro.unit == 1 else rate * gyro.unit

    def _verdict_changed(self, imu: Imu, time: int, rate: Array, force: Array | None) -> bool:
        """Feeds both checks. True if the rates used so far have turned out to be wrong."""
        gyro, turns = self._gyro, self._turn_check
        unit, withheld = gyro.unit, turns.withholds
        changed = force is not None and gyro.add(time / SECOND, rate, force)
        turns.add(imu, time, rate if unit == 1 else rate * unit)
        if turns.in_degrees and unit == 1:
            gyro.convert(DEGREE)
        if gyro.unit != unit:
            self._turn_check = TurnCheck(self.tree, self.values, self.thorough)
        return changed or gyro.unit != unit or turns.withholds != withheld

    def _integrate(self, time: int, rate: Array, acceleration: Array | None) -> None:
        attitude, (then, before) = self._filter, self._previous or (time, rate)
        seconds, self._previous = (time - then) / SECOND, (time, rate)
        if seconds > _LONGEST_STEP:
            attitude.lose(seconds)
            self._turns.clear()
            self._gaps, self._level_due, seconds = self._gaps + 1, self._corrects, 0.0
        self._turns.add(time, attitude.advance(before, rate, seconds))
        if self._level_due and acceleration is not None:
            attitude.level(acceleration)
            self._level_due = False
        attitude.feel(rate, acceleration if self._corrects else None, seconds)

    @property
    def _corrects(self) -> bool:
        return self.parameters.method != "gyro"

    @property
    def _heading_source(self) -> str:
        used, last = self._heading.used, self._last
        return "odometry" if last and used is not None and last.stamp - used < SECOND else "gyro"

    def _mount(self, odometry: Odometry, imu: Imu) -> Pose | None:
        with suppress(TransformError):
            return self.tree.lookup(odometry.child, imu.frame, odometry.stamp)
        return None

    def _result(self, imu: Imu, measured: Array) -> Oriented:
        attitude, scale = self._filter, self._accelerometer.scale
        rate = measured - attitude.bias
        pose = attitude.level_from_imu @ turn(rate * self.parameters.gyro_delay)
        early = (_DELAY_UNCERTAINTY * math.hypot(*rate.tolist())) ** 2 / 3
        stated, of_force = imu.rate_covariance, imu.acceleration_covariance
        if stated is not None and measured is not imu.rate:
            matrix = self._gyro.unit * (np.eye(3) if self._stated is None else self._stated)
            stated = matrix @ stated @ matrix.T
        reading = Imu(
            imu.stamp,
            imu.frame,
            rate,
            imu.acceleration * scale,
            pose.rotation,
            attitude.covariance(early),
            None if stated is None else stated + attitude.bias_covariance,
            None if of_force is None else of_force * scale**2,
        )
        return Oriented(reading, attitude.bias)


def _check(imu: Imu, last: Imu | None) -> None:
    if not math.isfinite(math.hypot(*imu.rate.tolist())):
        raise DataError("the IMU's angular velocity is absent or NaN; check its driver")
    if last and imu.stamp == last.stamp == 0:
        raise DataError("the IMU has zero stamps; make its driver stamp its messages")
    if last and imu.frame != last.frame:
        raise DataError(
            f"the IMU's frame was {last.frame!r} and is now {imu.frame!r}; give each IMU its own "
            "topic"
        )
