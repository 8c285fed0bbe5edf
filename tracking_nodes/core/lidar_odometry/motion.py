"""The LiDAR's motion as an error-state Kalman filter, of which ICP is the iterated update.

Errors are along the map's axes, and turns are about the sensor. The same states serve with an IMU
and without, so the filter can change between the two from one sweep to the next.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.covariance import symmetric
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import Registration
from tracking_nodes.core.lidar_odometry.imu_buffer import ImuSteps
from tracking_nodes.core.lidar_odometry.strapdown import integrate
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import GRAVITY

SHIFT, TURN, VELOCITY, RATE, GYRO_BIAS, FORCE_BIAS, DOWN, DRIFT_SHIFT, DRIFT_TURN = (
    slice(first, first + 3) for first in range(0, 27, 3)
)
POSE, TWIST, DRIFT = slice(0, 6), slice(6, 12), slice(21, 27)
STEPS = 10
"""Into which a prediction is cut. At 10 Hz they follow shaking of up to 20 Hz."""

_START = (0.0, 0.0, 10.0, 1.0, 0.02, 0.2, 2.0, 0.0, 0.0)
"""Sigmas of the states at first, in SI units. The robot may be a car that is on its way."""
_WALK = (0.0, 0.0, 0.0, 0.0, 2e-4, 3e-3, 3e-3, 0.0, 0.0)
"""Their random walks per √s. Gravity moves in the map because the map drifts."""
_GYRO_NOISE, _FORCE_NOISE = 0.002, 0.05
"""rad/s and m/s² per √Hz: ten times a consumer IMU's, for vibration and errors of scale."""
_UNSAMPLED = 0.5
"""Per second between an IMU's samples: the rad/s per √Hz of the motion that they miss."""
_TIMING = 0.01
"""The share of a turn that is uncertain, by the gyro's scale, mount and stamps."""
_MAP_DRIFT = (0.004, 3e-4)
"""Metres and radians per √m of path."""
_EYE = np.eye(3)


@dataclass(frozen=True, eq=False)
class MotionState:
    stamp: int
    pose: Array
    """(4, 4) `map_from_lidar`."""
    twist: Array = field(default_factory=lambda: np.zeros(6))
    """Linear and angular velocity along the map's axes."""
    biases: Array = field(default_factory=lambda: np.zeros(6))
    """Of the gyro and the accelerometer, along the LiDAR's axes."""
    gravity: Array | None = None
    """In the map. The first accelerations give it."""
    covariance: Array = field(default_factory=lambda: np.diag(np.repeat(_START, 3) ** 2))
    """Of the pose in the local map, twist, biases, gravity, and the local map's drift."""

    @property
    def pose_covariance(self) -> Array:
        """(6, 6) since the start."""
        rows = self.covariance[POSE] + self.covariance[DRIFT]
        return rows[:, POSE] + rows[:, DRIFT]

    def path(self, seconds: float, imu: ImuSteps | None) -> tuple[Array, Array]:
        """The poses at `STEPS` even steps ahead or back, and the velocity at the last."""
        rotation, velocity, still = self.pose[:3, :3], self.twist[:3], np.zeros(3)
        rates = np.tile(self.twist[3:] @ rotation, (STEPS, 1))
        rates = rates if imu is None else imu.rates - self.biases[:3]
        if imu is None or imu.forces is None or self.gravity is None:
            return integrate(self.pose, velocity, seconds, rates, np.zeros((0, 3)), still, still)
        forces = imu.forces - self.biases[3:]
        return integrate(self.pose, velocity, seconds, rates, forces, self.gravity, imu.lever)

    def predicted(self, stamp: int, imu: ImuSteps | None, agility: Array) -> "MotionState":
        """`agility` is how fast the two velocities change per √s, where no IMU measures that."""
        seconds, rotation = (stamp - self.stamp) / SECOND, self.pose[:3, :3]
        poses, velocity = self.path(seconds, imu)
        pose, gravity = poses[-1], self.gravity
        rate = self.twist[3:] if imu is None else pose[:3, :3] @ (imu.rates[-1] - self.biases[:3])
        jacobian, noise = np.eye(27), np.diag(np.repeat(_WALK, 3) ** 2 * abs(seconds))
        jacobian[SHIFT, VELOCITY] = seconds * _EYE

        if imu is None:
            jacobian[TURN, RATE] = seconds * _EYE
            _add_white_acceleration(noise, TURN, RATE, agility[1], seconds)
        else:
            jacobian[TURN, GYRO_BIAS] = -seconds * rotation
            jacobian[RATE, RATE], jacobian[RATE, GYRO_BIAS] = 0.0, -rotation
            density = _GYRO_NOISE**2 + (_UNSAMPLED * imu.period**2) ** 2
            variance = density / max(abs(seconds), imu.period) + _TIMING**2 * rate @ rate
            noise[TURN, TURN], noise[RATE, RATE] = variance * seconds**2 * _EYE, variance * _EYE

        if imu is None or imu.forces is None or gravity is None:
            _add_white_acceleration(noise, SHIFT, VELOCITY, agility[0], seconds)
        else:
            force = rotation @ (imu.forces.mean(0) - self.biases[3:])
            pushes = {TURN.start: -matrices.cross_matrices(force), FORCE_BIAS.start: -rotation}
            for first, push in (pushes | {DOWN.start: _EYE}).items():
                jacobian[VELOCITY, first : first + 3] = seconds * push
                jacobian[SHIFT, first : first + 3] = seconds**2 / 2 * push
            _add_white_acceleration(noise, SHIFT, VELOCITY, _FORCE_NOISE + imu.period, seconds)
        if imu is not None and imu.forces is not None and gravity is None:
            force = rotation @ imu.forces.mean(0)
            gravity = -GRAVITY * force / max(np.linalg.norm(force), 1e-9)

        step = pose[:3, 3] - self.pose[:3, 3]
        jacobian[DRIFT_SHIFT, DRIFT_TURN] = -matrices.cross_matrices(step)
        noise[DRIFT, DRIFT] = np.diag(np.repeat(_MAP_DRIFT, 3) ** 2 * np.linalg.norm(step))
        covariance = jacobian @ self.covariance @ jacobian.T + noise
        twist = np.concatenate([velocity, rate])
        return MotionState(stamp, pose, twist, self.biases, gravity, covariance)

    def registered(self, found: Registration) -> "MotionState":
        """ICP has found the most probable pose and twist. The other states follow from those."""
        prior = self.prior
        gain = np.linalg.solve(prior, self.covariance[:12]).T
        posterior = np.linalg.inv(np.linalg.inv(prior) + found.hessian)
        covariance = self.covariance - gain @ (prior - posterior) @ gain.T
        return self._corrected(gain @ found.correction[:12], covariance)

    def aided(self, twist: Array, covariance: Array, directions: Array) -> "MotionState":
        """Takes another sensor's twist, along the map's axes, in these directions (k, 6) only."""
        cross = self.covariance[:, TWIST] @ directions.T
        innovation = directions @ (cross[TWIST] + covariance @ directions.T)
        gain = np.linalg.solve(innovation, cross.T).T
        error = gain @ directions @ (twist - self.twist)
        return self._corrected(error, self.covariance - gain @ cross.T)

    def anchored(self, directions: Array) -> "MotionState":
        """The map takes a sweep at this pose, so its error in these directions becomes drift."""
        jacobian, share = np.eye(27), directions.T @ directions
        jacobian[POSE, POSE] -= share
        jacobian[DRIFT, POSE] = share
        return replace(self, covariance=jacobian @ self.covariance @ jacobian.T)

    def held(self, stamp: int) -> "MotionState":
        """At the same pose, with all else as unknown as at the start."""
        fresh = MotionState(stamp, self.pose)
        fresh.covariance[DRIFT, DRIFT] = self.pose_covariance
        return fresh

    def drifted(self, metres: float, radians: float) -> "MotionState":
        """With so much more uncertainty, one sigma, in where the map is."""
        covariance = self.covariance.copy()
        covariance[DRIFT, DRIFT] += np.diag(np.repeat((metres, radians), 3) ** 2)
        return replace(self, covariance=covariance)

    @property
    def prior(self) -> Array:
        """(12, 12) of the pose and twist, for ICP."""
        return self.covariance[:12, :12] + 1e-10 * np.eye(12)

    def _corrected(self, error: Array, covariance: Array) -> "MotionState":
        turn = matrices.from_vector(error[POSE])[:3, :3] @ self.pose[:3, :3]
        # One step of Newton's method keeps rounding errors from adding up.
        turn = 1.5 * turn - 0.5 * turn @ turn.T @ turn
        return MotionState(
            self.stamp,
            matrices.rigid(turn, self.pose[:3, 3] + error[SHIFT]),
            self.twist + error[TWIST],
            self.biases + error[GYRO_BIAS.start : FORCE_BIAS.stop],
            None if self.gravity is None else self.gravity + error[DOWN],
            symmetric(covariance),
        )


def _add_white_acceleration(
    noise: Array, place: slice, speed: slice, density: float, seconds: float
) -> None:
    variance = density**2 * abs(seconds) * _EYE
    noise[place, place] += variance * seconds**2 / 3
    noise[speed, speed] += variance
    noise[place, speed] = noise[speed, place] = variance * seconds / 2
