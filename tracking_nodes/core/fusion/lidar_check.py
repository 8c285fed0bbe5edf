"""Checks the LiDAR: its own motion against odometry, and its points against the ground."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tracking_nodes.core.estimation.motion_verdicts import ANGLE, MotionComparison, round_scale
from tracking_nodes.core.geometry.matrices import to_vector
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import turn
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.ground_check import GroundCheck, levelling, tilt_verdict
from tracking_nodes.core.lidar.ground_plane import angle_between
from tracking_nodes.core.lidar.projective_icp import register
from tracking_nodes.core.lidar.range_image import RangeImage, range_image
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.lidar.timing import duration
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.readings import Cloud, Scan
from tracking_nodes.core.stream.sampled_check import MeasuredStep, SampledCheck, blind_axes
from tracking_nodes.core.stream.step_schedule import TRAVEL
from tracking_nodes.core.verdicts import Aspect, State, Verdict

_BEST_SHIFT, _BEST_TURN = 0.2, 0.25
"""Of one step: a share of the median range, and radians. ICP converges from twice as much."""
_NEAR_GUESS, _LONGEST_GUESS = 0.3, 0.5
"""If the last velocity misses TF's speed by this share, ICP also starts from a standstill, and
from that speed in each level direction, up to the second share of the median range."""
_WAYS = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], float)
_FAILED_LOAD = 1.5
"""After a failure, the next step is so many times shorter."""
_LEVEL_AXIS = 0.3
"""The height of a unit axis, below which the ground shows a turn about it."""
_COMPARED = 16
"""Points that show whether a sweep repeats the last. With fewer in all, it shows nothing."""


class SampledLidarCheck(SampledCheck[RangeImage]):
    def __init__(
        self,
        tree: TransformTree,
        name: str,
        planar: bool,
        values: Mapping[str, Any],
        thorough: bool,
    ) -> None:
        comparison = MotionComparison(
            name,
            "the scanner" if planar else "the LiDAR",
            scaled=name,
            scale_parameter=f"{name}.scale",
            planar=planar,
            values=values,
        )
        super().__init__(tree, comparison, thorough)
        self._ground = GroundCheck(name, thorough)
        self._frame = self._body = ""
        self._stamp, self._travelled = 0, 0.0
        self._velocity = np.zeros(6)
        """Linear and angular, in the last step. Zero if that failed."""

    def add(self, reading: Cloud | Scan, sweep: Sweep, motion: SweepMotion, fixed: str) -> None:
        stamp, placed = reading.stamp, motion.fixed_from_lidar if motion.has_odometry else None
        self._frame, self._body = reading.frame, motion.body
        self.path.interval, self._stamp = (stamp - (self._stamp or stamp)) / SECOND, stamp
        if len(sweep.points) < _COMPARED:
            return
        few = sweep.points[:: len(sweep.points) // _COMPARED, 0]
        self._is_frozen = self._frozen.is_frozen(stamp, few, lambda: placed)
        if self._is_frozen:
            return
        # Two sweeps that are not deskewed show the motion between their middles.
        middle = 0.0 if sweep.times is None else float(sweep.times[0] + sweep.times[-1]) / 2
        self._sample(stamp + nanoseconds(middle), placed, lambda: range_image(sweep, self._view))
        if self.compare(reading.frame, fixed, stamp) and isinstance(reading, Scan):
            self._odometry.check.sweep = duration(reading)
        if not sweep.planar and motion.body != reading.frame:
            self._look_at_ground(sweep, motion)

    def reckon(self, pose: Pose) -> Pose:
        """Moves the LiDAR on from the last sweep to this one, at its last measured velocity."""
        x, y, z, *angles = (self._velocity * self.path.interval).tolist()
        return pose @ Pose((x, y, z), turn(angles).rotation)

    def conclude(self) -> None:
        super().conclude()
        self._ground.conclude()

    def _measure(self, before: RangeImage, after: RangeImage, elapsed: int) -> MeasuredStep:
        seconds = elapsed / SECOND
        guesses = [self._velocity[:3] * seconds]
        way = self.schedule.speeds[TRAVEL] * seconds
        if abs(way - math.hypot(*guesses[0])) > _NEAR_GUESS * way > 0:
            guesses += list(_WAYS * min(way, _LONGEST_GUESS * before.size))
        matrix = register(before, after, guesses)
        if matrix is None:
            self._velocity = np.zeros(6)
            return MeasuredStep(None, _FAILED_LOAD)
        self._velocity = to_vector(matrix) / seconds
        shift, angle = (step := Pose.from_matrix(matrix)).distance(Pose())
        return MeasuredStep(step, max(shift / before.size / _BEST_SHIFT, angle / _BEST_TURN))

    def _look_at_ground(self, sweep: Sweep, motion: SweepMotion) -> None:
        speed = (
            self.schedule.speeds[TRAVEL] if motion.has_odometry else math.hypot(*self._velocity[:3])
        )
        self._travelled += speed * self.path.interval
        if not self._jointed:
            self._ground.remount(motion.body_from_lidar)
        if self._ground.is_due(self._stamp):
            mount, vertical = motion.body_from_lidar, motion.fixed_from_body.rotation_matrix[2]
            self._ground.look(self._stamp, range_image(sweep), mount, vertical, self._travelled)
            self._judge()

    def _judged(self) -> list[Verdict]:
        """One verdict on each aspect, from both kinds of evidence."""
        name, past = self.comparison.sensor, self._ground.past
        merges = {(name, Aspect.MOUNT): self._mount, (name, Aspect.UNITS): self._units}
        found = [
            merges[one[:2]](one) if one[:2] in merges and one.state is not State.PASSED else one
            for one in super()._judged()
        ]
        return [*found, past] if past and not self._faulty else found

    def _mount(self, moved: Verdict) -> Verdict:
        """Motion shows nothing about the way of travel, and the ground nothing about yaw."""
        tilt, up = self._ground.tilt, self._ground.up
        if not tilt or up is None:
            return moved
        if moved.withholds and moved.error and not self._jointed:
            if angle_between(left := moved.error.apply(up), (0, 0, 1)) < ANGLE.allowed:
                return moved
            error = levelling(left) @ moved.error
            tilt = tilt_verdict(moved.sensor, error, "odometry and the ground")
        if tilt.withholds:
            return with_mount(tilt, self._tree, self._body, self._frame)
        blind = blind_axes(self._odometry.check.fit)
        if moved.state is State.UNOBSERVED and len(blind) == 1 and abs(blind[0][2]) < _LEVEL_AXIS:
            return tilt._replace(text=f"{tilt.text}, and its yaw agrees with odometry")
        if moved.state is State.UNOBSERVED:
            need = "driving with odometry would show its yaw"
            return moved._replace(text=f"{tilt.text}; {need}", size=None)
        return moved

    def _units(self, moved: Verdict) -> Verdict:
        """Motion measures a scale better, since the root frame need not be on the ground."""
        if not (height := self._ground.height) or moved.state is not State.UNOBSERVED:
            return moved
        name = self.comparison.scale_parameter
        factor = (self.comparison.values.get(name) or 1.0) * round_scale(height.size or 1.0)
        cure = f"set {name}:={factor:.6g}, or correct that height"
        return height._replace(cure=cure, parameter=(name, float(f"{factor:.6g}")))
