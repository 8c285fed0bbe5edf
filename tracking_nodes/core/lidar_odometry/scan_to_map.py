"""Follows the LiDAR from sweep to sweep: predict, deskew, register, and add to the local map."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.lidar.icp import Registration, register, search
from tracking_nodes.core.lidar.voxel_map import VoxelMap
from tracking_nodes.core.lidar_odometry.aiding import Aiding
from tracking_nodes.core.lidar_odometry.continuous_time import ContinuousTime
from tracking_nodes.core.lidar_odometry.imu_buffer import LidarImuBuffer
from tracking_nodes.core.lidar_odometry.motion import MotionState
from tracking_nodes.core.lidar_odometry.prediction import ALL, NONE, Predictor, TrackedSweep
from tracking_nodes.core.lidar_odometry.sweeps import ThinSweep
from tracking_nodes.core.stamps import SECOND

FEWEST_POINTS = 100
"""A thinned sweep with fewer is not registered."""

_SURPRISE = 60.0
"""The squared Mahalanobis length of a correction that the prediction cannot explain."""
_WORSE = 0.85
"""A sweep that agrees with the map by less than this share of the last one's is tried again."""
_AGREEMENT, _OVERLAP = 0.5, 0.05
"""The least shares for a registration to count. See `Registration`."""
_ASTRAY = 2.0
"""Metres, one sigma. From a prediction that is less certain, ICP may slide to a wrong fit."""
_WEAK = 60.0
"""If fewer points face some direction, the next sweep brings more to ICP."""
_SEARCHED = 2
"""A search takes every so many of the points for ICP."""
_PATIENCE = 3
"""Sweeps in a row that do not fit, after which a new map is begun."""
_MOVED = (0.05, 0.02)
"""Metres and radians from the last mapped sweep. Adding more at rest would only let it drift."""
_YOUNG = 10
"""So many sweeps are mapped even at rest. A solid-state LiDAR fills its view in over time."""
_GYRO_ERROR = (0.08, 0.1)
"""rad/s, and a share of the rate, by which a sound gyro and ICP do not differ."""
_LOOSE = np.diag(np.repeat((0.1, 0.02), 3) ** 2)
"""Of a prediction that leaves the pose to the points, in metres and radians."""
_SEEDED = np.diag(np.repeat((0.5, 0.2), 3) ** 2)
"""Of the twist from the first two sweeps, in m/s and rad/s. It is not yet the twist within one."""


class ScanToMap:
    def __init__(self, imu: LidarImuBuffer, aiding: Aiding, first_pose: Array) -> None:
        self._imu, self._predictor, self._first_pose = imu, Predictor(imu, aiding), first_pose
        self.voxels, self._continuous = VoxelMap(), ContinuousTime()
        self._last: TrackedSweep | None = None
        self._swept: tuple[TrackedSweep, int] | None = None
        """`_last` and `_measured` after the last usable sweep."""
        self._seed: TrackedSweep | None = None
        """The map's first sweep, until the second has shown the motion that skewed it."""
        self._fit: Registration | None = None
        """The last one, whether it counted or not."""
        self._mapped, self._misfits, self._measured = first_pose, 0, 0
        """The pose of the last mapped sweep, and the last stamp with evidence of the motion."""

    @property
    def provisional(self) -> bool:
        """Whether the map is about to be replaced by a straighter one."""
        return self._continuous.provisional

    def track(self, sweep: ThinSweep) -> TrackedSweep:
        usable = len(sweep.points) >= FEWEST_POINTS
        if usable:
            self._undo_bridge(sweep)
        tracked = self._register(sweep) if usable and self._last else None
        if tracked:
            tracked, self._seed, self._misfits = self._extend_map(self._refine(tracked)), None, 0
        else:
            tracked = self._predict(sweep, ALL)
            tracked = tracked if self._last else tracked.placed_at(self._first_pose)
            self._misfits += usable
            if usable and (not self._last or self._misfits > _PATIENCE or _astray(tracked)):
                tracked = self._begin_map(tracked)
        if tracked.registration or tracked.aid or (tracked.held and tracked is self._seed):
            self._measured = tracked.motion.stamp
        self._last, self._swept = tracked, (tracked, self._measured) if usable else self._swept
        return tracked

    def _refine(self, tracked: TrackedSweep) -> TrackedSweep:
        assert self._last
        *earlier, tracked = self._continuous.refine(self._last, tracked, self.voxels)
        if earlier:
            self.voxels = VoxelMap()
        for one in earlier:
            self._add(one)
        return tracked

    def _undo_bridge(self, sweep: ThinSweep) -> None:
        """Sweeps that were only delayed continue from the last one, not from their stand-ins."""
        if self._last and self._swept:
            bridged, swept = self._last.sweep.stamp, self._swept[0].sweep.stamp
            if sweep.stamp <= (bridged + swept) // 2:
                self._last, self._measured = self._swept

    def _register(self, sweep: ThinSweep) -> TrackedSweep | None:
        """A prediction that fits badly is compared with a wide one that uses no other sensor."""
        if not self._fit or self._fit.support.min() < _WEAK:
            sweep = sweep.denser()
        seeded = self._seed is self._last
        if seeded and self._seed:
            self._deskew_seed(self._seed, sweep)
        assert self._last
        predicted = self._predict(sweep, NONE if seeded else self._last.unseen)
        if _astray(predicted) and (predicted.held or not seeded):
            return None
        found = self._icp(predicted)
        misled = _contradicts_gyro(_unbiased(found, predicted.motion), predicted, self._last)
        if misled or self._is_surprising(found, predicted.motion):
            wide = self._predict(sweep, NONE, jolted=True)
            second = found if wide.held else self._icp(wide)
            misled = not found.beats(second) if misled else second.beats(found)
            if misled and not wide.held:
                predicted, found = wide, second
        self._fit = found
        if found.agreement < _AGREEMENT or found.overlap < _OVERLAP:
            return None
        self._imu.judge(misled)
        motion = predicted.motion.registered(found)
        self._predictor.adapt(self._last.motion, motion)
        path = predicted.path.corrected(found.correction)
        return predicted._replace(motion=motion, path=path, registration=found)

    def _is_surprising(self, found: Registration, predicted: MotionState) -> bool:
        correction, usual = found.correction[:12], self._fit.agreement if self._fit else 0.0
        surprise = float(correction @ np.linalg.solve(predicted.prior, correction))
        return surprise > _SURPRISE or found.agreement < max(_WORSE * usual, _AGREEMENT)

    def _icp(self, predicted: TrackedSweep) -> Registration:
        sweep, motion = predicted.sweep, predicted.motion
        offsets = sweep.offsets[sweep.chosen]
        points = predicted.path.deskewed(sweep.points[sweep.chosen], offsets, motion.pose)
        prior = np.diag(np.full(15, predicted.shake**2))
        prior[:12, :12] = motion.prior
        wary = bool(self._fit and len(self._fit.degenerate))
        return register(self.voxels, points, motion.pose, prior, offsets, wary)

    def _search(self, predicted: TrackedSweep) -> Registration:
        sweep, motion = predicted.sweep, predicted.motion
        few = sweep.chosen[::_SEARCHED]
        points = predicted.path.deskewed(sweep.points[few], sweep.offsets[few], motion.pose)
        return search(self.voxels, points, motion.pose, motion.prior[:6, :6])

    def _predict(self, sweep: ThinSweep, unseen: Array, jolted: bool = False) -> TrackedSweep:
        if not self._last:
            self._measured = sweep.stamp
        motion = self._last.motion if self._last else MotionState(sweep.stamp, self._first_pose)
        return self._predictor.predict(motion, sweep, unseen, self._measured, jolted)

    def _begin_map(self, tracked: TrackedSweep) -> TrackedSweep:
        self.voxels, self._misfits = VoxelMap(), 0
        self._add(tracked)
        self._seed = tracked._replace(motion=tracked.motion.anchored(ALL))
        self._continuous.begin(self._seed)
        return self._seed

    def _deskew_seed(self, seed: TrackedSweep, sweep: ThinSweep) -> None:
        """Two sweeps in a row are skewed alike, so their offset gives the twist that did it."""
        predicted, seconds = self._predict(sweep, NONE), (sweep.middle - seed.sweep.middle) / SECOND
        if predicted.held or seconds <= 0:
            return
        found = self._search(predicted)
        change = matrices.difference(found.pose, predicted.motion.pose) / seconds
        fits, motion = found.agreement >= _AGREEMENT, seed.motion
        if predicted.gyro and (not fits or _contradicts_gyro(change * seconds, predicted, seed)):
            self._imu.refute()
            self._reseed(seed, motion.held(motion.stamp))
            self._deskew_seed(self._seed or seed, sweep)
        elif fits:
            motion = motion.aided(motion.twist + change, _SEEDED, found.seen)
            # Without a gyro, the seed's own turn may differ from this mean by as much as its size.
            self._reseed(seed, motion.drifted(0.0, seed.sweep.half * math.hypot(*change[3:])))

    def _reseed(self, seed: TrackedSweep, motion: MotionState) -> None:
        """The pose at the seed's stamp has been sent, and stays."""
        moving = seed._replace(motion=motion, path=self._predictor.path(motion, seed.sweep))
        self._last = self._begin_map(moving.placed_at(seed.pose))

    def _extend_map(self, tracked: TrackedSweep) -> TrackedSweep:
        step = matrices.to_vector(matrices.inverse(self._mapped) @ tracked.motion.pose)
        moved = math.hypot(*step[:3]) > _MOVED[0] or math.hypot(*step[3:]) > _MOVED[1]
        if moved or self.voxels.sweeps < _YOUNG:
            self._add(tracked)
        return tracked._replace(motion=tracked.motion.anchored(tracked.unseen))

    def _add(self, tracked: TrackedSweep) -> None:
        self._mapped = tracked.motion.pose
        self.voxels.add(tracked.in_map(), self._mapped[:3, 3], tracked.sweep.spacing)


def _astray(predicted: TrackedSweep) -> bool:
    return predicted.held or predicted.motion.prior.diagonal()[:3].max() > _ASTRAY**2


def _unbiased(found: Registration, predicted: MotionState) -> Array:
    """The correction of the pose, had a tight prediction not held it back."""
    pull = np.linalg.solve(predicted.prior, found.correction[:12])[:6]
    return found.correction[:6] + np.linalg.solve(found.information + np.linalg.inv(_LOOSE), pull)


def _contradicts_gyro(correction: Array, predicted: TrackedSweep, last: TrackedSweep) -> bool:
    seconds = abs(predicted.motion.stamp - last.motion.stamp) / SECOND
    allowed = _GYRO_ERROR[0] + _GYRO_ERROR[1] * math.hypot(*predicted.motion.twist[3:])
    return predicted.gyro and math.hypot(*correction[3:]) > allowed * seconds
