"""Filters the target's poses in a fixed frame, and settles which of two alike ones is right."""

import math

import cv2
import numpy as np
from scipy.special import expit

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.constant_velocity import corrected, motion_model
from tracking_nodes.core.geometry.matrices import difference, rigid
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.target.plane_poses import spun
from tracking_nodes.core.target.pose_fit import PoseFit

_SPEED, _TURN_RATE = 2.0, 0.4
"""What a new target may have, in m/s, and how far any may turn in one second, in radians."""
_GATE = 30.0
"""Squared Mahalanobis distance in 3D. Far above 16.3 (99.9%), so only gross jumps are refused."""
_MAX_LOG_ODDS = 12.0
"""A cap on the evidence against the mirror pose, so that a wrong choice can be reversed."""


class PoseTrack:
    """Constant velocity for the position, and a random walk for the orientation."""

    def __init__(self, stamp: int, fits: list[PoseFit], symmetry: float) -> None:
        best = min(fits, key=lambda fit: fit.cost)
        self.stamp, self._symmetry = stamp, symmetry
        self._state = np.concatenate([best.pose[:3, 3], np.zeros(3)])
        self._uncertainty = _SPEED**2 * np.eye(6)
        self._uncertainty[:3, :3] = best.covariance[:3, :3]
        self._rotation, self._turn_uncertainty = best.pose[:3, :3], best.covariance[3:, 3:]
        self._evidence = 0.0
        """The log odds for the pose that is followed, against its mirror image."""
        self._normals = np.zeros((2, 3))
        self._state[:3] = self._choose(fits, math.inf).pose[:3, 3]

    @property
    def pose(self) -> Array:
        return rigid(self._rotation, self._state[:3])

    @property
    def covariance(self) -> Array:
        """It reaches to the mirror image, as far as that may still be the right pose."""
        covariance = expit(-self._evidence) * np.outer(self._to_mirror, self._to_mirror)
        covariance[:3, :3] += self._uncertainty[:3, :3]
        covariance[3:, 3:] += self._turn_uncertainty
        if math.isinf(self._symmetry):
            normal = self._rotation[:, 2]
            covariance[3:, 3:] += math.pi**2 / 3 * np.outer(normal, normal)
        return covariance

    def expected(self, stamp: int) -> Array:
        seconds = (stamp - self.stamp) / SECOND
        return rigid(self._rotation, self._state[:3] + seconds * self._state[3:])

    def add(self, stamp: int, fits: list[PoseFit], agility: float) -> bool:
        """False, and nothing changes, if the target cannot have got there."""
        t = (stamp - self.stamp) / SECOND
        transition, noise = motion_model(t, agility, 3)
        state = transition @ self._state
        uncertainty = transition @ self._uncertainty @ transition.T + noise
        if min(_surprise(fit, state, uncertainty) for fit in fits) > _GATE:
            return False
        fit = self._choose(fits, t)
        self.stamp = stamp
        place, error = fit.pose[:3, 3], fit.covariance[:3, :3]
        self._state, self._uncertainty = corrected(state, uncertainty, place, error)
        wander = self._turn_uncertainty + _TURN_RATE**2 * t * np.eye(3)
        turn = difference(fit.pose, self.pose)[3:]
        turn, self._turn_uncertainty = corrected(np.zeros(3), wander, turn, fit.covariance[3:, 3:])
        self._rotation = cv2.Rodrigues(turn)[0] @ self._rotation
        return True

    def _choose(self, fits: list[PoseFit], seconds: float) -> PoseFit:
        """The one that continues the track, until the other has been likelier for long enough.

        Its position is the mean of the two, by their odds.
        """
        fits = [fit._replace(pose=self._unspun(fit.pose)) for fit in fits]
        fits.sort(key=lambda fit: float(np.linalg.norm(difference(fit.pose, self.pose)[3:])))
        near, far = fits[0], fits[-1]
        # A mirror image swings as the line of sight does, which for a circle is the only clue.
        normals = np.array([near.pose[:3, 2], far.pose[:3, 2]])
        swings = np.sum((normals - self._normals) ** 2, axis=1) / (_TURN_RATE**2 * seconds)
        # Where the two meet, head-on, the target may leave by either.
        memory = min(float(np.linalg.norm(normals[0] - normals[1])) / 0.5, 1.0)
        news = (far.cost - near.cost + np.clip(swings[1] - swings[0], -1, 1)) / 2
        self._evidence = float(
            np.clip(memory * self._evidence + news, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        )
        if self._evidence < 0:
            near, far, normals, self._evidence = far, near, normals[::-1], -self._evidence
            self._rotation = near.pose[:3, :3]
        self._normals = normals
        self._to_mirror = difference(far.pose, near.pose)
        place = near.pose[:3, 3] + expit(-self._evidence) * self._to_mirror[:3]
        return near._replace(pose=rigid(near.pose[:3, :3], place))

    def _unspun(self, pose: Array) -> Array:
        """Of the poses that look the same, the one nearest to the track's."""
        if self._symmetry == 1:
            return pose
        (xx, xy), (yx, yy) = pose[:3, :2].T @ self._rotation[:, :2]
        angle, step = math.atan2(yx - xy, xx + yy), math.tau / self._symmetry
        return spun(pose, round(angle / step) * step if step else angle)


def _surprise(fit: PoseFit, state: Array, uncertainty: Array) -> float:
    off = fit.pose[:3, 3] - state[:3]
    return float(off @ np.linalg.solve(uncertainty[:3, :3] + fit.covariance[:3, :3], off))
