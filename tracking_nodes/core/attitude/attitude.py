"""The `attitude` capability: an IMU's orientation, from its gyro, gravity and visual odometry."""

import math
from contextlib import suppress

from tracking_nodes.core.attitude import topics
from tracking_nodes.core.attitude.accelerometer import Accelerometer
from tracking_nodes.core.attitude.filter import AttitudeFilter
from tracking_nodes.core.attitude.heading import Heading
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.attitude.result import Oriented
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import FASTEST, Turns, turn
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Imu, Odometry
from tracking_nodes.core.stream.sample_clock import SampleClock

_LONGEST_STEP = 0.5
"""Seconds. Over a longer gap the rates are not bridged, and the tilt is taken anew."""
_DELAY_UNCERTAINTY = 0.002
"""Seconds, 1 sigma, of `gyro_delay`. Times the rate, it widens the published covariance."""


class Attitude(Capability[Oriented]):
    NAME = "attitude"
    PARAMETERS = AttitudeParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: AttitudeParameters

    def __init__(self, parameters: AttitudeParameters) -> None:
        super().__init__(parameters)
        self.reset()

    def reset(self) -> None:
        self._filter, self._turns = AttitudeFilter(self.parameters), Turns()
        self._heading = Heading(self._filter, self._turns)
        self._accelerometer = Accelerometer()
        self._last: Imu | None = None
        self._clock, self._time = SampleClock(), 0
        self._level_due = True
        self._gaps = 0

    def process(self, inputs: SyncedInputs) -> Oriented:
        return self.update(inputs[topics.IMU], inputs.events(topics.ODOMETRY))

    def update(self, imu: Imu, poses: tuple[Odometry, ...] = ()) -> Oriented:
        last, attitude, corrects = self._last or imu, self._filter, self._corrects
        _check(imu, self._last)
        time = self._clock.time_of(imu.stamp)
        seconds = (time - self._time) / SECOND if self._last else 0.0
        self._last, self._time = imu, time
        acceleration = self._accelerometer.read(imu.acceleration, seconds)
        if seconds > _LONGEST_STEP:
            attitude.lose(seconds)
            self._turns.clear()
            self._gaps, self._level_due, seconds = self._gaps + 1, corrects, 0.0
        self._turns.add(time, attitude.advance(last.rate, imu.rate, seconds))
        self._level_due |= corrects and self._accelerometer.changed
        if self._level_due and acceleration is not None:
            attitude.level(acceleration)
            self._level_due = False
        attitude.feel(imu.rate, acceleration if corrects else None, seconds)
        for odometry in poses if corrects else ():
            self._heading.add(odometry, self._mount(odometry, imu))
        return self._result(imu)

    def figures(self) -> dict[str, object]:
        return {
            "gyro_bias": " ".join(f"{value:.5f}" for value in self._filter.bias),
            "heading": self._heading_source,
            "accelerometer_unit": self._accelerometer.unit,
            "gaps": self._gaps,
        }

    def diagnostics(self) -> list[Diagnostic]:
        if not self._last:
            return []
        state = "at rest" if self._filter.resting else "moving"
        found = [Diagnostic(Level.OK, "state", f"{state}, heading from {self._heading_source}")]
        if self._gaps:
            text = f"the IMU fell silent {self._gaps} times, and turns made meanwhile are lost"
            found.append(Diagnostic(Level.WARN, "gaps", text))
        return found + self._accelerometer.diagnostics() + self._heading.diagnostics()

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

    def _result(self, imu: Imu) -> Oriented:
        attitude, scale = self._filter, self._accelerometer.scale
        rate = imu.rate - attitude.bias
        pose = attitude.level_from_imu @ turn(rate * self.parameters.gyro_delay)
        early = (_DELAY_UNCERTAINTY * math.hypot(*rate)) ** 2
        stated, felt = imu.rate_covariance, imu.acceleration_covariance
        reading = Imu(
            imu.stamp,
            imu.frame,
            rate,
            imu.acceleration * scale,
            pose.rotation,
            attitude.covariance(early),
            None if stated is None else stated + attitude.bias_covariance,
            None if felt is None else felt * scale**2,
        )
        return Oriented(reading, attitude.bias)


def _check(imu: Imu, last: Imu | None) -> None:
    speed = math.hypot(*imu.rate)
    if not math.isfinite(speed):
        raise DataError("the IMU's angular velocity is absent or NaN; check its driver")
    if speed > FASTEST:
        raise DataError(f"the IMU turns at {speed:.3g} rad/s; make its driver send rad/s")
    if last and imu.stamp == last.stamp == 0:
        raise DataError("the IMU has zero stamps; make its driver stamp its messages")
    if last and imu.frame != last.frame:
        raise DataError(
            f"the IMU's frame was {last.frame!r} and is now {imu.frame!r}; give each IMU its own "
            "topic"
        )
