"""The quaternion update, and a Kalman filter on its errors.

An accelerometer shows gravity only on average. So its readings are turned into the level frame and
added up to a horizontal velocity: real motion keeps that bounded, and a tilt makes it run away.

On a level rig, gravity says nothing of the heading, nor of the bias about the vertical. The optimal
gain would move both on the strength of small model errors, and would rewrite the whole past heading
whenever the bias changed. So those rows of the gain are constrained, as in a Schmidt-Kalman filter,
and the Joseph form keeps the covariance true to the gain that was used. Where `VerticalSpread`
finds that bias observable, the gain is the optimal one, and its changes of the heading are applied
gradually.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.attitude.rest import Rest
from tracking_nodes.core.attitude.rest_bias import RestBias, RestDecision
from tracking_nodes.core.attitude.vertical import VerticalSpread
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn, upright
from tracking_nodes.core.stream.accelerometer import GRAVITY

_TILT, _YAW, _ANGLES, _BIAS = slice(0, 2), 2, slice(0, 3), slice(3, 6)
_VELOCITY, _ODOM_YAW, _ANCHOR_YAW = slice(6, 8), 8, 9
_STATES, _EYE, _HORIZONTAL = np.eye(10), np.eye(3), np.diag([1.0, 1, 0])
_PERIOD = 0.05
"""Seconds between corrections."""
_INITIAL_TILT_SIGMA, _INITIAL_SPEED_SIGMA = 0.2, 0.5
"""Radians and m/s after levelling. Wide, since that one reading may be taken in motion."""
_GAIN_NOISE = 0.003
"""What errors of scale and alignment add: rad/√s for each rad/s."""
_BIAS_WALK = 5e-5
"""Random walk of the gyro bias, in rad/s/√s. More follows drift sooner, with a noisier bias."""
_TURN_ACCEL, _LINEAR_ACCEL = 3.0, 3.0
"""rad/s² and m/s² that are assumed between readings, as process noise."""
_SPEED_SIGMAS = 0.01, 1.0
"""m/s. Limits to the sigma of the zero-velocity pseudo-measurement."""
_CORRELATION_TIME, _MEMORY = 0.5, 5.0
"""Seconds for which a velocity lasts, and over which its variance is averaged."""
_ASSUMED_SPEED, _MAX_TURN_RATE = 0.6, 0.5
"""m/s and rad/s. They bound the centripetal acceleration of a sensor that keeps turning."""
_HEADING_NOISE = 0.005
"""Radians, 1 sigma, of one heading from odometry. Less passes more of its jitter on."""
_SETTLED = 0.05
"""Radians. Until the tilt's sigma is below this, its changes are not taken for motion."""
_SLEW_RATE = 0.1
"""rad/s. Gravity and rests correct the heading no faster, so that it does not jump."""
_LARGEST_STEP = 0.01
"""Radians by which a later rest may correct the tilt at once. Gravity corrects what remains."""
_UNKNOWN = math.pi**2 / 3
"""The variance of an angle that could be anything."""


class AttitudeFilter:
    def __init__(self, parameters: AttitudeParameters) -> None:
        self.level_from_imu = Pose()
        self.bias = np.zeros(3)
        self.levelled = False
        self.resting = False
        self._parameters = parameters
        self._covariance = np.diag([_UNKNOWN] * 2 + [0] + [parameters.gyro_bias**2] * 3 + [0] * 4)
        self._circling = 0.0
        """The recent mean rate of turn, while no other sensor has told the velocity."""
        self._velocity = np.zeros(2)
        self._spread = _INITIAL_SPEED_SIGMA**2
        self._odom_yaw = 0.0
        self._rest, self._rest_bias = Rest(), RestBias(parameters.gyro_bias)
        self._vertical, self._observable = VerticalSpread(), False
        """Whether gravity shows the bias about the vertical."""
        self._from_gravity = np.zeros(3)
        """What gravity has added to the bias while the vertical stayed the same."""
        self._slew = 0.0
        """Radians of a heading correction that are still to be applied."""
        self._begin_period()

    def covariance(self, added: float) -> Array:
        """Of small turns about the level frame's axes, with a variance added to each."""
        own = self._covariance[_ANGLES, _ANGLES] + self._push * _HORIZONTAL
        own[_YAW, _YAW] += min((self._rest_bias.heading_risk + abs(self._slew)) ** 2, _UNKNOWN)
        return own + (self._uncertainty + added) * _EYE

    @property
    def heading_lost(self) -> float:
        """Radians by which biases that proved wrong may have turned the heading."""
        return self._rest_bias.lost

    @property
    def bias_covariance(self) -> Array:
        suspect = self._rest_bias.suspect
        return self._covariance[_BIAS, _BIAS] + suspect[:, None] * suspect

    def level(self, acceleration: Array) -> None:
        """Takes the tilt from one reading, and keeps the heading and the bias."""
        self._predict()
        up = self.level_from_imu.apply(acceleration) if self.levelled else acceleration
        self.level_from_imu = upright(up) @ (self.level_from_imu if self.levelled else Pose())
        self._forget(_TILT, _INITIAL_TILT_SIGMA**2)
        self._forget(_VELOCITY, _INITIAL_SPEED_SIGMA**2)
        self._velocity, self._spread = np.zeros(2), _INITIAL_SPEED_SIGMA**2
        self._rest, self.levelled = Rest(), True

    def lose(self, seconds: float) -> None:
        """Widens the covariance for a gap of this length in the readings."""
        self._uncertainty += min(seconds**2, _UNKNOWN)
        self._predict()

    def advance(self, before: Array, rate: Array, seconds: float) -> Pose:
        """Turns by the mean of two successive rates. Returns that turn."""
        mean = (before + rate) / 2
        self._turned += mean * seconds
        step = turn((mean - self.bias) * seconds)
        self.level_from_imu = self.level_from_imu @ step
        noise = self._parameters.gyro_noise**2 + (_GAIN_NOISE * math.dist(rate, self.bias)) ** 2
        unseen = (math.dist(before, rate) * seconds) ** 2 / 12 + (_TURN_ACCEL * seconds**2 / 4) ** 2
        self._uncertainty += noise * seconds + unseen
        self._seconds += seconds
        return step

    def feel(self, rate: Array, acceleration: Array | None, seconds: float) -> None:
        """Call after `advance`. Without an acceleration the uncertainty only grows."""
        if acceleration is not None:
            x, y, z = acceleration.tolist()
            ahead, left, _ = (self.level_from_imu @ Pose((x, y, z))).translation
            self._velocity += ahead * seconds, left * seconds
            self._felt += seconds
            self._rest.add(rate, acceleration, seconds)
        if self._seconds >= _PERIOD - 1e-9:
            felt, seconds, turned = self._felt, self._seconds, self._turned
            self._predict()
            self._rest_bias.advance(self._axes[2], math.dist(rate, self.bias), seconds)
            if felt:
                self._follow_vertical(turned, seconds)
                self._hold_velocity(seconds)
                self._learn_at_rest()
            self._slew_heading(seconds)

    def explain(self, change: Array) -> None:
        """Takes out a change of the horizontal velocity that another sensor has measured."""
        self._velocity -= change
        self._circling = 0.0

    def anchor_heading(self) -> None:
        """From now on `correct_heading` compares with the present heading."""
        self._predict()
        self._reopen_bias()
        same = _STATES.copy()
        same[_ODOM_YAW:], self._odom_yaw = _STATES[_YAW], 0.0
        self._covariance = same @ self._covariance @ same.T

    def correct_heading(self, miss: float, drift: float) -> None:
        """`miss` is odometry's heading less ours, and `drift` the variance that it has gained."""
        self._covariance[_ODOM_YAW, _ODOM_YAW] += drift
        self._slew = 0.0
        self._rest_bias.note_odometry()
        self._reopen_bias()
        rows = _STATES[[_YAW]] - _STATES[[_ODOM_YAW]]
        gain = self._gain(rows, _HEADING_NOISE**2)
        # Odometry knows nothing of the drift before its anchor, so that is left as it is.
        gain[[_YAW, _ODOM_YAW, _ANCHOR_YAW]] -= gain[_ANCHOR_YAW].copy()
        self._correct(rows, np.array([miss + self._odom_yaw]), _HEADING_NOISE**2, gain)

    @property
    def _push(self) -> float:
        """The variance of the tilt from accelerations that last, and so pass for gravity."""
        circling = _ASSUMED_SPEED * min(abs(self._circling), _MAX_TURN_RATE)
        fixed = (self._parameters.accelerometer_bias**2 + circling**2) * self._vertical.steadiness
        return (fixed + self._spread / _MEMORY**2) / GRAVITY**2

    def _begin_period(self) -> None:
        self._seconds = self._felt = self._uncertainty = 0.0
        self._turned = np.zeros(3)
        self._axes = self.level_from_imu.rotation_matrix

    def _predict(self) -> None:
        motion, axes = _STATES.copy(), self.level_from_imu.rotation_matrix
        turned = (axes[1] @ self._axes[0] - axes[0] @ self._axes[1]) / 2
        self._circling += (turned - self._circling * self._seconds) / _MEMORY
        motion[_ANGLES, _BIAS] = -self._seconds * (self._axes + axes) / 2
        motion[_VELOCITY, _TILT] = GRAVITY * self._felt * np.array([[0, 1], [-1, 0]])
        noise = [self._uncertainty] * 3 + [_BIAS_WALK**2 * self._seconds] * 3
        noise += [(_LINEAR_ACCEL * (self._seconds - self._felt)) ** 2] * 2 + [0] * 2
        self._covariance = motion @ self._covariance @ motion.T + np.diag(noise)
        self._begin_period()

    def _hold_velocity(self, seconds: float) -> None:
        """Zero-velocity update, weighted less the more the velocity has varied recently."""
        square = float(self._velocity @ self._velocity) / 2
        self._spread += (square - self._spread) * min(seconds / _MEMORY, 1)
        spread = min(max(self._spread, square, _SPEED_SIGMAS[0] ** 2), _SPEED_SIGMAS[1] ** 2)
        rows, variance = _STATES[_VELOCITY], spread * _CORRELATION_TIME / seconds
        gain = self._gain(rows, variance)
        if self._observable and not self.resting:
            self._reopen_bias()
        else:
            self._spare_heading(gain, seconds)
        self._correct(rows, -self._velocity, variance, gain, slowly=True)

    def _follow_vertical(self, turned: Array, seconds: float) -> None:
        settled = bool(self._covariance[_TILT, _TILT].trace() < _SETTLED**2)
        self._vertical.add(self._axes[2], turned, seconds, settled)
        self._observable = self._vertical.shows_bias(self.bias, self._covariance[_BIAS, _BIAS])

    def _spare_heading(self, gain: Array, seconds: float) -> None:
        """Constrains gravity's gain, so that the heading stays the integral of the gyro."""
        axis, up = self._vertical.axis, self._axes[2]
        gain[_BIAS] -= axis[:, None] * (axis @ gain[_BIAS])
        self._from_gravity += gain[_BIAS] @ -self._velocity
        # A wrong tilt that moves in a loop would turn the heading by the loop's area. So neither
        # this correction nor the bias that gravity has added may twist the sensor about `axis`.
        twist = (axis + up) / max(1 + float(axis @ up), 1)
        gain[_YAW] = -(self._axes[:2] @ twist) @ gain[_TILT]
        gain[_ODOM_YAW:] = 0
        self._slew += seconds * float(twist @ self._from_gravity)

    def _learn_at_rest(self) -> None:
        if not (found := self._rest.take()):
            if not self._rest.quiet:
                self.resting = False
                self._rest_bias.note_unsteady()
            return
        noise = found.variance + self._parameters.gyro_noise**2 / found.seconds
        expected, up = self._covariance[_BIAS, _BIAS] + noise * _EYE, self._axes[2]
        verdict = self._rest_bias.judge(found, self.bias, expected, up)
        self.resting = verdict is not RestDecision.TURN
        if not self.resting:
            return
        if verdict is RestDecision.RESET:
            self._forget(_BIAS, self._parameters.gyro_bias**2)
        gain = self._gain(_STATES[_BIAS], noise)
        if verdict is RestDecision.RESET or self._rest_bias.aided:
            gain[_YAW] = 0
        elif not self._observable:
            # On a level rig this may be a bend, so only the drift while it lasted is taken back.
            gain[_YAW] = -found.lasted * up @ gain[_BIAS]
        gain[_ODOM_YAW:] = 0
        miss = found.rate - self.bias
        share = 1.0 if found.from_start else _share(gain[_TILT] @ miss, _LARGEST_STEP)
        gain[_TILT] *= share
        gain[_VELOCITY] *= share
        self._from_gravity = np.zeros(3)
        self._correct(_STATES[_BIAS], miss, noise, gain, slowly=True)

    def _reopen_bias(self) -> None:
        """For evidence that shows the whole bias: it may correct what a rest left in doubt."""
        if self._rest_bias.suspect.any():
            self._covariance[_BIAS, _BIAS] = self.bias_covariance
            self._rest_bias.defer()
        self._from_gravity = np.zeros(3)

    def _slew_heading(self, seconds: float) -> None:
        if self._slew:
            step = math.copysign(min(abs(self._slew), _SLEW_RATE * seconds), self._slew)
            self.level_from_imu = turn((0, 0, step)) @ self.level_from_imu
            self._slew -= step

    def _forget(self, part: slice, variance: float) -> None:
        covariance = self._covariance
        covariance[part], covariance[:, part] = 0, 0
        np.fill_diagonal(covariance[part, part], variance)

    def _gain(self, rows: Array, variance: float) -> Array:
        """The optimal one."""
        cross = rows @ self._covariance
        return np.linalg.solve(cross @ rows.T + variance * _EYE[: len(rows), : len(rows)], cross).T

    def _correct(
        self, rows: Array, miss: Array, variance: float, gain: Array, slowly: bool = False
    ) -> None:
        kept, error = _STATES - gain @ rows, gain @ miss
        self._covariance = kept @ self._covariance @ kept.T + variance * gain @ gain.T
        if slowly:
            self._slew, error[_YAW] = self._slew + float(error[_YAW]), 0
        corrected = turn(error[_ANGLES]) @ self.level_from_imu
        self.level_from_imu = Pose.from_quaternion((0, 0, 0), corrected.rotation)
        self.bias = self.bias + error[_BIAS]
        self._velocity += error[_VELOCITY]
        self._odom_yaw += float(error[_ODOM_YAW])


def _share(correction: Array, limit: float) -> float:
    """The share of a correction that stays within `limit`."""
    return limit / max(math.hypot(*correction.tolist()), limit)
