"""Follows the LiDAR from sweep to sweep: predict, deskew, register, and add to the local map."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import Registration, register, search
from tracking_nodes.core.lidar.voxel_map import VoxelMap
from tracking_nodes.core.lidar_odometry.aiding import Aid, Aiding
from tracking_nodes.core.lidar_odometry.imu_buffer import ImuBuffer, ImuSteps
from tracking_nodes.core.lidar_odometry.motion import STEPS, Motion
from tracking_nodes.core.lidar_odometry.sweeps import SweepPath, ThinSweep
from tracking_nodes.core.stamps import SECOND, nanoseconds

FEWEST_POINTS = 100

_CALM, _JOLTED = np.array([0.5, 0.15]), np.array([5.0, 4.0])
"""m/s and rad/s per √s by which the velocities change: of a vehicle, and of a jerked hand."""
_CALMING = 0.8
"""The share of the squared agility that is kept from one sweep to the next."""
_SURPRISE = 60.0
"""The squared Mahalanobis length of a correction that the prediction cannot explain."""
_WORSE = 0.85
"""A sweep that agrees with the map by less than this share of the last one's is tried again."""
_AGREEMENT, _OVERLAP = 0.5, 0.05
"""The least shares for a registration to count. See `Registration`."""
_WEAK = 0.015
"""If a smaller share of the points faces some direction, the next sweep brings more to ICP."""
_SEARCHED = 2
"""A search takes every so many of the points for ICP."""
_PATIENCE = 3
"""Sweeps in a row that do not fit, after which a new map is begun."""
_MOVED = (0.05, 0.02)
"""Metres and radians from the last mapped sweep. Adding more at rest would only let it drift."""
_YOUNG = 10
"""So many sweeps are mapped even at rest. A solid-state LiDAR fills its view in over time."""
_STRIDE, _MOST_STRIDES = SECOND // 10, 100
"""A gap between sweeps is crossed in such steps, so that the aids can steer."""
_SEEDED = np.diag(np.repeat((0.5, 0.2), 3) ** 2)
"""Of the twist from the first two sweeps, in m/s and rad/s. It is not yet the twist within one."""
_ALL, _NONE = np.eye(6), np.zeros((0, 6))


class TrackedSweep(NamedTuple):
    sweep: ThinSweep
    motion: Motion
    """At the middle of the sweep."""
    path: SweepPath
    registration: Registration | None = None
    """None if the sweep did not give the pose."""
    aid: Aid | None = None
    inertial: bool = False
    """Whether an accelerometer has carried the prediction."""
    shake: float = 0.0
    """One sigma of the angular acceleration that `path` leaves out, in rad/s²."""

    @property
    def pose(self) -> Array:
        """`map_from_lidar` at the sweep's stamp."""
        return self.path.at((self.sweep.stamp - self.sweep.middle) / SECOND)

    @property
    def unseen(self) -> Array:
        """(k, 6): the directions in which the pose does not come from the sweep."""
        return self.registration.degenerate if self.registration else _ALL


class ScanToMap:
    def __init__(self, imu: ImuBuffer, aiding: Aiding, first_pose: Array) -> None:
        self._imu, self._aiding, self._first_pose = imu, aiding, first_pose
        self.voxels = VoxelMap()
        self._last: TrackedSweep | None = None
        self._seed: TrackedSweep | None = None
        """The map's first sweep, until the second has shown the motion that skewed it."""
        self._mapped, self._weak, self._degenerate = first_pose, True, False
        self._agility, self._agreement, self._misfits = _JOLTED / 2, 0.0, 0

    def track(self, sweep: ThinSweep) -> TrackedSweep:
        if len(sweep.points) < FEWEST_POINTS:
            tracked = self._predict(sweep, _ALL)
        elif not self.voxels.sweeps or self._misfits >= _PATIENCE:
            tracked = self._seed = self._begin_map(self._predict(sweep, _ALL))
        else:
            if self._weak:
                sweep = sweep.denser()
            if self._seed:
                self._deskew_seed(self._seed, sweep)
            tracked = self._register(sweep)
            self._misfits = 0 if tracked.registration else self._misfits + 1
            if tracked.registration:
                tracked, self._seed = self._extend_map(tracked), None
        self._last = tracked
        return tracked

    def _register(self, sweep: ThinSweep) -> TrackedSweep:
        """A prediction that fits badly is compared with a wide one that uses no other sensor."""
        assert self._last
        unseen = _NONE if self._seed else self._last.unseen
        predicted = self._predict(sweep, unseen)
        found = self._icp(predicted)
        correction = found.correction[:12]
        surprise = correction @ np.linalg.solve(predicted.motion.prior, correction)
        misled = False
        if surprise > _SURPRISE or found.agreement < max(_WORSE * self._agreement, _AGREEMENT):
            wide = self._predict(sweep, _NONE, jolted=True)
            second = self._icp(wide)
            if misled := second.beats(found):
                predicted, found = wide, second
        self._agreement, self._degenerate = found.agreement, bool(len(found.degenerate))
        self._weak = found.support.min() < _WEAK * len(sweep.chosen)
        if found.agreement < _AGREEMENT or found.overlap < _OVERLAP:
            return self._predict(sweep, _ALL)
        self._imu.judge(misled)
        motion = predicted.motion.registered(found)
        self._adapt(self._last.motion, motion)
        path = predicted.path.corrected(found.correction)
        return predicted._replace(motion=motion, path=path, registration=found)

    def _icp(self, predicted: TrackedSweep) -> Registration:
        sweep, motion = predicted.sweep, predicted.motion
        offsets = sweep.offsets[sweep.chosen]
        points = predicted.path.deskewed(sweep.points[sweep.chosen], offsets, motion.pose)
        prior = np.diag(np.full(15, predicted.shake**2))
        prior[:12, :12] = motion.prior
        return register(self.voxels, points, motion.pose, prior, offsets, self._degenerate)

    def _search(self, predicted: TrackedSweep) -> Registration:
        sweep, motion = predicted.sweep, predicted.motion
        few = sweep.chosen[::_SEARCHED]
        points = predicted.path.deskewed(sweep.points[few], sweep.offsets[few], motion.pose)
        return search(self.voxels, points, motion.pose, motion.prior[:6, :6])

    def _predict(self, sweep: ThinSweep, unseen: Array, jolted: bool = False) -> TrackedSweep:
        """The aids steer it in the `unseen` directions."""
        motion = self._last.motion if self._last else Motion(sweep.stamp, self._first_pose)
        start, span, aid, imu = motion.stamp, sweep.middle - motion.stamp, None, None
        agility = _JOLTED if jolted else self._agility
        strides = min(max(round(span / _STRIDE), 1), _MOST_STRIDES)
        for stride in range(1, strides + 1):
            begin, end = motion.stamp, start + span * stride // strides
            imu = None if jolted else self._imu_steps(begin, end)
            motion = motion.predicted(end, imu, agility)
            directions = unseen if stride == strides or jolted else _ALL
            if len(directions) and (aid := self._aiding.between(begin, end)):
                axes = np.kron(np.eye(2), motion.pose[:3, :3])
                motion = motion.aided(axes @ aid.twist, axes @ aid.covariance @ axes.T, directions)
        inertial = imu is not None and imu.forces is not None
        shake = (_CALM if imu else agility)[1] / math.sqrt(_STRIDE / SECOND)
        path = self._path(motion, sweep, jolted)
        return TrackedSweep(sweep, motion, path, None, aid, inertial, shake)

    def _path(self, motion: Motion, sweep: ThinSweep, jolted: bool = False) -> SweepPath:
        if not sweep.half:
            return SweepPath(np.array([motion.pose] * 3), 0.0)
        halves = []
        for seconds in (-sweep.half, sweep.half):
            end = sweep.middle + nanoseconds(seconds)
            imu = None if jolted else self._imu_steps(sweep.middle, end)
            halves.append(motion.path(seconds, imu)[0])
        return SweepPath(np.concatenate([halves[0][:0:-1], halves[1]]), sweep.half)

    def _imu_steps(self, start: int, end: int) -> ImuSteps | None:
        return None if self._imu.refuted else self._imu.steps(start, end, STEPS)

    def _adapt(self, before: Motion, after: Motion) -> None:
        """The velocities are expected to change as fast as they lately have."""
        seconds = max((after.stamp - before.stamp) / SECOND, 1e-3)
        changes = np.square(after.twist - before.twist).reshape(2, 3).sum(1) / seconds
        squares = _CALMING * self._agility**2 + (1 - _CALMING) * changes
        self._agility = np.sqrt(squares).clip(_CALM, _JOLTED)

    def _begin_map(self, tracked: TrackedSweep) -> TrackedSweep:
        self.voxels, self._misfits = VoxelMap(), 0
        self._add(tracked)
        return tracked._replace(motion=tracked.motion.anchored(_ALL))

    def _deskew_seed(self, seed: TrackedSweep, sweep: ThinSweep) -> None:
        """Two sweeps in a row are skewed alike, so their offset gives the twist that did it."""
        if self._last is not seed or sweep.middle <= seed.sweep.middle:
            return
        predicted = self._predict(sweep, _NONE)
        motion = predicted.motion
        found = self._search(predicted)
        if found.agreement < _AGREEMENT:
            return
        change = _difference(found.pose, motion.pose) * SECOND / (sweep.middle - seed.sweep.middle)
        motion = seed.motion.aided(seed.motion.twist + change, _SEEDED, found.seen)
        moved = seed._replace(path=self._path(motion, seed.sweep))
        # The pose at the seed's stamp has been sent, and stays.
        shift = seed.pose @ matrices.inverse(moved.pose)
        motion = replace(motion, pose=shift @ motion.pose)
        # Without a gyro, the seed's own turn may differ from this mean by as much as its size.
        motion = motion.drifted(seed.sweep.half * math.hypot(*change[3:]))
        path = moved.path._replace(poses=shift @ moved.path.poses)
        self._last = self._begin_map(seed._replace(motion=motion, path=path))

    def _extend_map(self, tracked: TrackedSweep) -> TrackedSweep:
        step = matrices.to_vector(matrices.inverse(self._mapped) @ tracked.motion.pose)
        moved = math.hypot(*step[:3]) > _MOVED[0] or math.hypot(*step[3:]) > _MOVED[1]
        if moved or self.voxels.sweeps < _YOUNG:
            self._add(tracked)
        return tracked._replace(motion=tracked.motion.anchored(tracked.unseen))

    def _add(self, tracked: TrackedSweep) -> None:
        sweep, pose = tracked.sweep, tracked.motion.pose
        points = tracked.path.deskewed(sweep.points, sweep.offsets, pose)
        self.voxels.add(matrices.apply(pose, points), pose[:3, 3], sweep.spacing)
        self._mapped = pose


def _difference(pose: Array, other: Array) -> Array:
    """As a shift and a turn along the map's axes."""
    turn = pose[:3, :3] @ other[:3, :3].T
    return matrices.to_vector(matrices.rigid(turn, pose[:3, 3] - other[:3, 3]))
