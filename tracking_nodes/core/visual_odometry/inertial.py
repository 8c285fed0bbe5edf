"""What an IMU adds to one run of odometry, for as long as it agrees with the camera."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.bundle_adjustment import PosePrior
from tracking_nodes.core.estimation.bundle_inertial import inertial_prior
from tracking_nodes.core.estimation.inertial_factors import (
    GRAVITY_VECTOR,
    SHARED,
    UNIT,
    ImuNoise,
    InertialState,
)
from tracking_nodes.core.estimation.inertial_fit import Gaussian, InertialFit
from tracking_nodes.core.estimation.inertial_prediction import InertialPrediction, predict
from tracking_nodes.core.estimation.preintegration import CALIBRATION, MOUNT, TIME_OFFSET
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.accelerometer import GRAVITY
from tracking_nodes.core.visual_odometry.front_end import CameraStep
from tracking_nodes.core.visual_odometry.imu_buffer import CameraImuBuffer
from tracking_nodes.core.visual_odometry.imu_scale import ImuScale
from tracking_nodes.core.visual_odometry.inertial_window import (
    UNCALIBRATED,
    USUAL_SIGMAS,
    InertialWindow,
)
from tracking_nodes.core.visual_odometry.levelling import Vertical
from tracking_nodes.core.visual_odometry.local_map import LocalKeyframe

_FEWEST_POSES = 4
_PERIOD = SECOND // 2
"""The longest time between fits. A young window is fitted each time it has grown by a tenth."""
_WORST_NOISE = ImuNoise(0.02, 0.3)
"""An IMU that disagrees with the camera by more than this is not used."""
_WORST_SURPRISE = 6.0
"""Sigmas. Nor is one that needs such a bias, mount, time offset or scale."""
_GIVEN_UNIT = 0.02
"""1 sigma, of a scale from another sensor against the accelerometer's."""
_MOST_KEYFRAMES = 10
"""The newest keyframes, which inertial factors join in an adjustment."""
_PROBATION = 2 * SECOND
"""How long the IMU has to agree with the camera to be believed again, or have a say in the map."""
_NEEDED = 3.0
"""It has that say where the camera's orientation is so many times less certain than a second of
the gyro's. A camera that sees better gains nothing, and is left alone."""
_ROCKING = 0.08
"""rad/s about level axes: twice a gyro's usual bias, and more than a floor gives a robot."""
_CONFIRMED = 0.4
"""The share of its first variance that the mount's tilt may have left, to count as checked."""
_USUAL_MOUNT = 2.5
"""Sigmas. A mount that the fit turns further may be worse still: its prior holds it back."""
_LONGEST_BRIDGE, _WORST_BRIDGE = 3 * SECOND, (1.0, 0.1)
"""Dead reckoning ends after this time, or at these sigmas in metres and radians."""


class Inertial:
    def __init__(self, imu: CameraImuBuffer) -> None:
        self.scale = ImuScale()
        self.refuted = False
        self.calibration = UNCALIBRATED
        self._imu = imu
        self._window: InertialWindow | None = None
        self._noise = ImuNoise()
        self._disagreed: int | None = None
        self._given: float | None = None
        self._map_from_window = np.eye(3)
        self._bridging: InertialFit | None = None
        self._newest: InertialPrediction | None = None
        """Of the newest frame, from the latest fit."""

    @property
    def fit(self) -> InertialFit | None:
        """The latest, if it is to be believed."""
        return self._window.fit if self._window and self._imu.usable and not self.refuted else None

    @property
    def time_offset(self) -> float:
        """Seconds by which the IMU stamps a moment later than the camera does."""
        return float(self.calibration.mean[TIME_OFFSET])

    def add(self, move: CameraStep, unit: float | None) -> None:
        """Takes a tracked frame. `unit` is the map's, if another sensor gives it."""
        stamp, self._given = move.track.frame.stamp, unit
        if move.step is None or not self._imu.usable:
            self._window = None
            return
        shift, angle = np.linalg.norm(matrices.to_vector(move.step).reshape(2, 3), axis=1)
        self.scale.travel(shift / move.depth, angle)
        window = self._window = self._window or self._new_window(stamp)
        window.add(stamp, move.step, move.errors.in_map, self.calibration)
        turn = move.track.world_from_view[:3, :3]
        self._map_from_window = turn @ window.world_from_view[:3, :3].T
        stamps = window.stamps
        waited = stamp - (window.fit.state.stamps[-1] if window.fit else stamps[0])
        if waited >= min(_PERIOD, (stamp - stamps[0]) // 10):
            self._solve()

    def vertical(self, stamp: int) -> Vertical | None:
        """In the newest view."""
        if not self._imu.usable or self.refuted:
            return None
        if not (self._window and (fit := self.fit)):
            up = self._imu.up(stamp)
            return Vertical(up, None, self._rocks(stamp, up))
        up = -self._window.world_from_view[:3, :3].T @ fit.state.shared[GRAVITY_VECTOR]
        up, shared = up / np.linalg.norm(up), fit.covariance[-SHARED:, -SHARED:]
        sigma = float(np.sqrt(shared[GRAVITY_VECTOR, GRAVITY_VECTOR].trace() / 2)) / GRAVITY
        mount = shared[MOUNT, MOUNT] / USUAL_SIGMAS[MOUNT] ** 2
        checked = mount.trace() - up @ mount @ up < 2 * _CONFIRMED
        right = np.linalg.norm(fit.state.shared[MOUNT] / USUAL_SIGMAS[MOUNT]) < _USUAL_MOUNT
        return Vertical(up, sigma, bool(checked and right))

    def begin_bridge(self) -> None:
        """The newest frame is the last with a pose, until `end_bridge`."""
        if (window := self._window) and not self._bridging:
            if not window.fit or window.fit.state.stamps[-1] != window.stamps[-1]:
                self._solve()
            self._bridging = self.fit

    def end_bridge(self) -> None:
        self._bridging = None

    def bridge(self, stamp: int) -> InertialPrediction | None:
        """The motion since the bridge began, while it is known well enough."""
        return self._predict(self._bridging, stamp)

    def bridge_frame(self, last: int, stamp: int) -> InertialPrediction | None:
        """The same, with the twist since the frame at `last`, as a tracked frame has it."""
        if not (
            (prediction := self.bridge(stamp)) and (halfway := self.bridge((last + stamp) // 2))
        ):
            return None
        return prediction._replace(twist=halfway.twist)

    def onward(self, since: int, stamp: int) -> InertialPrediction | None:
        """The motion since the tracked frame at `since`."""
        if self._bridging:
            return self.bridge(stamp)
        if not self._newest or self._newest.stamp != since:
            self._newest = self._predict(self.fit, since)
        before, now = self._newest, self._predict(self.fit, stamp)
        if not (before and now):
            return None
        step = matrices.inverse(before.last_view_from_view) @ now.last_view_from_view
        return now._replace(last_view_from_view=step)

    def prior(self, keyframes: Sequence[LocalKeyframe]) -> PosePrior | None:
        """The inertial factors between the newest of a local map's keyframes."""
        if not (self._window and (fit := self.fit) and (self._given or self.scale.unit)):
            return None
        if self._bridging or self._window.camera_sigma < _NEEDED * fit.noise.gyro:
            return None
        fitted, stamps = fit.state, np.array([one.stamp for one in keyframes])
        views = np.flatnonzero(stamps >= fitted.stamps[0])[-_MOST_KEYFRAMES:]
        stamps = stamps[views]
        young = fitted.stamps[-1] - fitted.stamps[0] < _PROBATION
        if young or len(views) < 2 or not np.diff(stamps).all():
            return None
        times = stamps - stamps[0], fitted.stamps - stamps[0]
        velocities = np.array([np.interp(*times, axis) for axis in fitted.velocities.T])
        to_map = np.eye(SHARED)
        to_map[GRAVITY_VECTOR, GRAVITY_VECTOR] = self._map_from_window
        state = InertialState(
            stamps,
            np.array([keyframes[view].world_from_view for view in views]),
            (self._map_from_window @ velocities).T,
            to_map @ fitted.shared,
        )
        # The fit has seen the same samples, so it counts for a quarter.
        covariance = 4 * to_map @ fit.covariance[-SHARED:, -SHARED:] @ to_map.T
        return inertial_prior(self._imu.since(stamps[0]), state, covariance, fit.noise, views)

    def _rocks(self, stamp: int, up: Array) -> bool:
        """The gyro and the accelerometer share their axes, so this holds whatever the mount."""
        rate = self._imu.since(stamp).rates.mean(axis=0)
        return bool(np.linalg.norm(np.cross(rate, up)) > _ROCKING)

    def _new_window(self, stamp: int) -> InertialWindow:
        """After a bridge the velocity is still known, which gives a new map its scale at once."""
        velocity = None
        if prediction := self.bridge(stamp):
            swing = np.cross(prediction.twist[3:], self._imu.since(stamp).lever)
            velocity = Gaussian(prediction.twist[:3] + swing, prediction.twist_covariance[:3, :3])
        return InertialWindow(self._imu, self._noise, velocity)

    def _solve(self) -> None:
        window, given = self._window, self._given
        if not window or len(window.stamps) < _FEWEST_POSES or not self._imu.usable:
            return
        try:
            fit = window.solve(*((given, _GIVEN_UNIT * given) if given else self.scale.prior))
        except np.linalg.LinAlgError:
            self._window, self.refuted, self.calibration = None, True, UNCALIBRATED
            return
        self._noise, shared = fit.noise, fit.covariance[-SHARED:, -SHARED:]
        own, stamp = slice(CALIBRATION), window.stamps[-1]
        rescaled = (fit.state.shared[UNIT] / given - 1) / _GIVEN_UNIT if given else 0.0
        surprise = np.linalg.norm(np.r_[fit.state.shared[own] / USUAL_SIGMAS, rescaled])
        if not (np.less(fit.noise, _WORST_NOISE).all() and surprise < _WORST_SURPRISE):
            self._disagreed = stamp
        self.refuted = self._disagreed is not None and stamp - self._disagreed < _PROBATION
        agrees = not self.refuted
        self.calibration = (
            Gaussian(fit.state.shared[own], shared[own, own]) if agrees else UNCALIBRATED
        )
        if agrees and not given:
            self.scale.add(fit.state.shared[UNIT], shared[UNIT, UNIT])

    def _predict(self, fit: InertialFit | None, stamp: int) -> InertialPrediction | None:
        if not (fit and self._imu.usable and 0 <= stamp - fit.state.stamps[-1] <= _LONGEST_BRIDGE):
            return None
        prediction = predict(self._imu.since(fit.state.stamps[-1]), fit, stamp)
        sigmas = np.sqrt(prediction.covariance.diagonal().reshape(2, 3).max(axis=1))
        return prediction if (sigmas < _WORST_BRIDGE).all() else None
