"""The quaternion update, and a Kalman filter on its errors.

An accelerometer shows gravity only on average. So its readings are turned into the level frame and
added up to a horizontal velocity: real motion keeps that bounded, and a tilt makes it run away.
"""

import math

import numpy as np
from filterpy.kalman import KalmanFilter

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.attitude.accelerometer import GRAVITY
from tracking_nodes.core.attitude.parameters import AttitudeParameters
from tracking_nodes.core.attitude.rest import Rest
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn, upright

_TILT, _YAW, _ANGLES, _BIAS = slice(0, 2), 2, slice(0, 3), slice(3, 6)
_VELOCITY, _ODOM_YAW = slice(6, 8), 8
_STATES, _EYE, _HORIZONTAL = np.eye(9), np.eye(3), np.diag([1.0, 1, 0])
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
_REST_GATE, _BIAS_RESET_RATIO = 4.0, 0.65
"""Sigmas from the bias that count as rest; a rate under this share of the bias resets it."""
_QUICK_RESET, _SLOW_RESET = 0.8, 30.0
"""Seconds of a steady rate that reset the bias: if it is far nearer zero, and otherwise."""
_UNKNOWN = math.pi**2 / 3
"""The variance of an angle that could be anything."""


class AttitudeFilter:
    def __init__(self, parameters: AttitudeParameters) -> None:
        self.level_from_imu = Pose()
        self.bias = np.zeros(3)
        self.levelled = False
        self.resting = False
        self._parameters = parameters
        self._kalman = KalmanFilter(len(_STATES), 1)
        self._kalman.P = np.diag([_UNKNOWN] * 2 + [0] + [parameters.gyro_bias**2] * 3 + [0] * 3)
        self._circling = 0.0
        """The recent mean rate of turn, while no other sensor has told the velocity."""
        self._velocity = np.zeros(2)
        self._spread = _INITIAL_SPEED_SIGMA**2
        self._odom_yaw = 0.0
        self._rest, self._unexplained = Rest(), 0.0
        self._begin_period()

    def covariance(self, added: float) -> Array:
        """Of small turns about the level frame's axes, with a variance added to each.

        An acceleration that lasts cannot be told from a tilt, so its likely size is added too.
        """
        circling = _ASSUMED_SPEED * min(abs(self._circling), _MAX_TURN_RATE)
        push = self._parameters.accelerometer_bias**2 + circling**2 + self._spread / _MEMORY**2
        own = self._kalman.P[_ANGLES, _ANGLES]
        return own + push / GRAVITY**2 * _HORIZONTAL + (self._uncertainty + added) * _EYE

    @property
    def bias_covariance(self) -> Array:
        return self._kalman.P[_BIAS, _BIAS]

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
        step = turn(((before + rate) / 2 - self.bias) * seconds)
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
            felt, seconds = self._felt, self._seconds
            self._predict()
            if felt:
                self._hold_velocity(seconds)
                self._learn_at_rest()

    def explain(self, change: Array) -> None:
        """Takes out a change of the horizontal velocity that another sensor has measured."""
        self._velocity -= change
        self._circling = 0.0

    def anchor_heading(self) -> None:
        """From now on `correct_heading` compares with the present heading."""
        self._predict()
        same = _STATES.copy()
        same[_ODOM_YAW], self._odom_yaw = _STATES[_YAW], 0.0
        self._kalman.P = same @ self._kalman.P @ same.T

    def correct_heading(self, miss: float, drift: float) -> None:
        """`miss` is odometry's heading less ours, and `drift` the variance that it has gained."""
        self._kalman.P[_ODOM_YAW, _ODOM_YAW] += drift
        self._unexplained = 0.0
        rows = _STATES[[_YAW]] - _STATES[[_ODOM_YAW]]
        self._correct(rows, np.array([miss + self._odom_yaw]), _HEADING_NOISE**2)

    def _begin_period(self) -> None:
        self._seconds = self._felt = self._uncertainty = 0.0
        self._axes = self.level_from_imu.rotation_matrix

    def _predict(self) -> None:
        motion, axes = _STATES.copy(), self.level_from_imu.rotation_matrix
        turned = (axes[1] @ self._axes[0] - axes[0] @ self._axes[1]) / 2
        self._circling += (turned - self._circling * self._seconds) / _MEMORY
        motion[_ANGLES, _BIAS] = -self._seconds * (self._axes + axes) / 2
        motion[_VELOCITY, _TILT] = GRAVITY * self._felt * np.array([[0, 1], [-1, 0]])
        noise = [self._uncertainty] * 3 + [_BIAS_WALK**2 * self._seconds] * 3
        noise += [(_LINEAR_ACCEL * (self._seconds - self._felt)) ** 2] * 2 + [0]
        self._kalman.predict(F=motion, Q=np.diag(noise))
        self._begin_period()

    def _hold_velocity(self, seconds: float) -> None:
        """Zero-velocity update, weighted less the more the velocity has varied recently."""
        square = float(self._velocity @ self._velocity) / 2
        self._spread += (square - self._spread) * min(seconds / _MEMORY, 1)
        spread = min(max(self._spread, square, _SPEED_SIGMAS[0] ** 2), _SPEED_SIGMAS[1] ** 2)
        self._correct(_STATES[_VELOCITY], -self._velocity, spread * _CORRELATION_TIME / seconds)

    def _learn_at_rest(self) -> None:
        """A steady turn looks like rest, so a rate that the bias cannot explain is passed over."""
        if not (found := self._rest.take()):
            if not self._rest.quiet:
                self.resting, self._unexplained = False, 0.0
            return
        miss = found.rate - self.bias
        noise = found.variance + self._parameters.gyro_noise**2 / found.seconds
        surprise = float(miss @ np.linalg.solve(self.bias_covariance + noise * _EYE, miss))
        self.resting = surprise < _REST_GATE**2
        self._unexplained = 0.0 if self.resting else self._unexplained + found.seconds
        rate, bias, change = np.linalg.norm([found.rate, self.bias, miss], axis=1)
        mistaken = self._unexplained > _QUICK_RESET and rate < _BIAS_RESET_RATIO * bias
        if mistaken or (self._unexplained > _SLOW_RESET and change < self._parameters.gyro_bias):
            # What was learnt before was a turn, or the bias has jumped.
            self._forget(_BIAS, self._parameters.gyro_bias**2)
            self.resting = True
        if self.resting:
            self._correct(_STATES[_BIAS], miss, noise)

    def _forget(self, part: slice, variance: float) -> None:
        covariance = self._kalman.P
        covariance[part], covariance[:, part] = 0, 0
        np.fill_diagonal(covariance[part, part], variance)

    def _correct(self, rows: Array, miss: Array, variance: float) -> None:
        kalman = self._kalman
        kalman.dim_z, kalman.x = len(rows), np.zeros(len(_STATES))
        kalman.update(miss, variance * np.eye(len(rows)), rows)
        corrected = turn(kalman.x[_ANGLES]) @ self.level_from_imu
        self.level_from_imu = Pose.from_quaternion((0, 0, 0), corrected.rotation)
        self.bias = self.bias + kalman.x[_BIAS]
        self._velocity += kalman.x[_VELOCITY]
        self._odom_yaw += float(kalman.x[_ODOM_YAW])
