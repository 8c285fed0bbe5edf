"""The camera's and the wheels' motion, for the directions and the sweeps that the LiDAR misses."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.body import UNSCALED, Body
from tracking_nodes.core.geometry.transform_tree import HISTORY, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry, Reading

CAMERA, WHEELS = "camera", "wheels"

_LATEST = SECOND // 3
"""Nothing waits for another odometry, so motion that is this much older stands in."""
_TREND = SECOND * 3 // 10
"""The time over which its acceleration is measured."""
_UNMEASURED = 100.0
"""A variance of a twist from which its sender has not measured it."""
_NOISE = {CAMERA: (0.01, 0.005), WHEELS: (0.03, 0.05)}
"""m/s and rad/s over one sweep. Wheels know nothing of how the robot rocks."""
_SCALE = {CAMERA: 0.01, WHEELS: 0.02}
"""One sigma of the scale, which is the same error in every step."""


class Aid(NamedTuple):
    source: str
    twist: Array
    """(6,) of the LiDAR, along its own axes."""
    covariance: Array
    scale_sigma: float


class Aiding:
    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self._paths = {CAMERA: PoseOdometer(), WHEELS: PoseOdometer()}
        self._mounts: dict[str, Array] = {}
        """`lidar_from_child` of each that is to be used."""
        self._child, self._stated = "", np.zeros((6, 6))
        """The frame and the twist's covariance in the camera's last message."""

    def add_camera(self, poses: tuple[Odometry, ...], sweep: Reading) -> None:
        path = self._paths[CAMERA]
        for one in poses:
            numbers = one.pose.matrix.sum() + one.twist_covariance.sum()
            if one.frame.endswith(UNSCALED) or not np.isfinite(numbers):
                path.interrupt()
                continue
            if one.child != self._child or not one.twist_covariance[0, 0] < _UNMEASURED:
                path.interrupt()
            path.add(one.stamp, one.pose)
            self._child, self._stated = one.child, one.twist_covariance
        self._update(CAMERA, self._child, sweep)

    def add_wheels(self, body: Body | None, sweep: Reading, until: int) -> None:
        """`body` is None unless TF has odometry that is independent and can be trusted."""
        path = self._paths[WHEELS]
        for sample in self._tree.samples(body.root, path.newest or 0, until) if body else ():
            path.add(*sample)
        self._update(WHEELS, body.root if body else "", sweep)

    def between(self, start: int, end: int) -> Aid | None:
        """The twist at `end`, from the motion since `start`: by the camera, or else the wheels."""
        for source, path in self._paths.items():
            late = max(end - (path.newest or 0), 0)
            if source not in self._mounts or late > _LATEST or end <= start:
                continue
            spans = np.array([start, end]) - late - np.array([[0], [_TREND]])
            twist, earlier = path.between(spans) * SECOND / (end - start)
            if np.isfinite(twist).all():
                # The speed of a moment ago would leave the pose behind at each change of speed.
                age = late + (end - start) / 2
                twist[:3] += np.nan_to_num(twist - earlier)[:3] * age / _TREND
                sigmas = np.repeat(_NOISE[source], 3) + _SCALE[source] * abs(twist)
                covariance = np.diag(sigmas**2) + (self._stated if source == CAMERA else 0)
                mount = matrices.adjoint(self._mounts[source])
                return Aid(source, mount @ twist, mount @ covariance @ mount.T, _SCALE[source])
        return None

    def _update(self, source: str, child: str, sweep: Reading) -> None:
        self._paths[source].flush(sweep.stamp - HISTORY)
        self._mounts.pop(source, None)
        with suppress(TransformError):
            if child:
                self._mounts[source] = self._tree.lookup(sweep.frame, child, sweep.stamp).matrix
