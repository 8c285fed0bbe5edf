"""Checks the LiDAR: its own motion against odometry, and its points against the ground."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from tracking_nodes.core.estimation.motion_verdicts import ANGLE, Comparison, Latencies, _rounded
from tracking_nodes.core.fusion.motion import SweepMotion
from tracking_nodes.core.geometry.matrices import from_vector, to_vector
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.ground_check import GroundCheck, levelling, tilt_verdict
from tracking_nodes.core.lidar.ground_plane import angle_between
from tracking_nodes.core.lidar.range_image import RangeImage, range_image, register
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar.timing import duration
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.frozen import FrozenWatch
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Cloud, Scan
from tracking_nodes.core.stream.sampled_motion import Measured, SampledMotion
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, State, Verdict, withholds

_BEST_SHIFT, _BEST_TURN = 0.2, 0.25
"""Of one step: a share of the median range, and radians. ICP converges from twice as much."""
_LATE = 0.75
"""Periods by which a driver that stamps on arrival is late, after the sweep's end."""
_COMPARED = 64
"""Points of a sweep that show whether it repeats the last."""


class _SweepSteps(SampledMotion[RangeImage]):
    METRIC = True
    velocity = np.zeros(6)
    """Linear and angular, in the last step. Zero if that failed."""

    def _measure(self, before: RangeImage, after: RangeImage, elapsed: int) -> Measured:
        seconds = elapsed / SECOND
        matrix = register(before, after, self.velocity[:3] * seconds)
        if matrix is None:
            self.velocity = np.zeros(6)
            return Measured(None, 1.5)
        self.velocity = to_vector(matrix) / seconds
        shift, turn = (step := Pose.from_matrix(matrix)).distance(Pose())
        return Measured(step, max(shift / before.size / _BEST_SHIFT, turn / _BEST_TURN))


class LidarCheck:
    def __init__(
        self,
        tree: TransformTree,
        name: str,
        planar: bool,
        values: Mapping[str, Any],
        thorough: bool,
    ) -> None:
        self._tree, self._name, self._values = tree, name, values
        self.called = "the scanner" if planar else "the LiDAR"
        comparison = Comparison(
            name,
            self.called,
            scaled=name,
            scale_parameter=f"{name}.scale",
            planar=planar,
            values=values,
        )
        self.steps = _SweepSteps(thorough)
        self._odometry = OdometryCheck(tree, comparison, self.steps.path, thorough)
        self._ground = GroundCheck(name, thorough)
        self._frozen = FrozenWatch(name, self.called, withholds=True)
        self._frame = self._body = ""
        self._stamp = self._period = 0
        self._travelled = 0.0
        self._placed: Pose | None = None
        self._faulty = False

    @property
    def withholds(self) -> bool:
        return self._faulty or withholds(self._frozen.verdicts())

    def add(self, reading: Cloud | Scan, sweep: Sweep, motion: SweepMotion, fixed: str) -> None:
        stamp, placed = reading.stamp, motion.fixed_from_lidar if motion.has_odometry else None
        self._frame, self._body = reading.frame, motion.body
        self._travel(stamp, placed)
        few = sweep.points[:: len(sweep.points) // _COMPARED + 1, 0]
        if self._frozen.is_frozen(stamp, few, lambda: placed if len(few) > _COMPARED / 4 else None):
            return
        image = cache(lambda: range_image(sweep))
        # Two sweeps that are not deskewed show the motion between their middles.
        middle = 0.0 if sweep.times is None else float(sweep.times[0] + sweep.times[-1]) / 2
        self.steps.add(stamp + nanoseconds(middle), placed, image)
        tested = self._odometry.update(reading.frame, fixed, stamp)
        if tested and isinstance(reading, Scan):
            late = duration(reading) + _LATE * self._period / SECOND
            slow = _LATE * self._odometry.reference.period
            self._odometry.check.latencies = Latencies(late, slow)
        if not sweep.planar and motion.body != reading.frame:
            if tested and not self._tree.span(motion.body, reading.frame):
                self._ground.remount(motion.body_from_lidar)
            if self._ground.is_due(stamp):
                vertical, tested = motion.fixed_from_body.rotation_matrix[2], True
                self._ground.look(stamp, image(), motion.body_from_lidar, vertical, self._travelled)
        if tested:
            self._faulty = withholds(self._judged())
        if self._faulty:
            self.steps.hurry(stamp)

    def reckon(self, pose: Pose) -> Pose:
        """Moves the LiDAR on from the last sweep to this one, at its last measured velocity."""
        return pose @ Pose.from_matrix(from_vector(self.steps.velocity * self._period / SECOND))

    def conclude(self) -> None:
        self._odometry.conclude()
        self._ground.conclude()

    def verdicts(self) -> list[Verdict]:
        found = [with_mount(one, self._tree, self._body, self._frame) for one in self._judged()]
        return found + self._frozen.verdicts()

    def _travel(self, stamp: int, placed: Pose | None) -> None:
        self._period, self._stamp = stamp - self._stamp if self._stamp else 0, stamp
        if placed and self._placed:
            self._travelled += math.dist(placed.translation, self._placed.translation)
        else:
            self._travelled += math.hypot(*self.steps.velocity[:3]) * self._period / SECOND
        self._placed = placed

    def _judged(self) -> list[Verdict]:
        """One verdict on each aspect, from both kinds of evidence."""
        found = []
        for one in self._odometry.verdicts():
            if one.state is State.PASSED:
                found.append(one)
            elif one.aspect is Aspect.MOUNT:
                found.append(self._mount(one))
            elif one.aspect is Aspect.UNITS and one.sensor == self._name:
                found.append(self._units(one))
            else:
                found.append(self._wheels(one) if one.sensor == ODOMETRY else one)
        return found + [self._ground.past] * bool(self._ground.past)

    def _mount(self, moved: Verdict) -> Verdict:
        """Motion shows nothing about the way of travel, and the ground nothing about yaw."""
        tilt, up = self._ground.tilt, self._ground.up
        if not tilt or up is None:
            return moved
        if moved.error and not self._tree.span(self._body, self._frame):
            if angle_between(left := moved.error.apply(up), (0, 0, 1)) < ANGLE.allowed:
                return moved
            return tilt_verdict(
                self._name, levelling(left) @ moved.error, "odometry and the ground"
            )
        if tilt.withholds:
            return tilt
        if moved.state is State.UNOBSERVED:
            return moved._replace(text=f"{tilt.text}; {moved.text}")
        return moved

    def _units(self, moved: Verdict) -> Verdict:
        """Motion measures a scale better, since the root frame need not be on the ground."""
        if not (height := self._ground.height) or moved.state is State.WRONG:
            return moved
        if moved.state is State.GOOD:
            return moved
        name = f"{self._name}.scale"
        value = float(f"{(self._values.get(name) or 1.0) * _rounded(height.size or 1.0):.6g}")
        cure = f"set {name}:={value}, or correct that height"
        return height._replace(cure=cure, parameter=(name, value))

    def _wheels(self, verdict: Verdict) -> Verdict:
        """Fusion has no motion of its own to go by. A slip passes, but a frozen edge does not."""
        if verdict.aspect is not Aspect.MOTION or verdict.state is not State.WRONG:
            return verdict
        if verdict.cure:
            text = f"odometry stands still as {self.called} moves"
            return verdict._replace(text=text, withholds=True)
        return verdict._replace(text=f"the wheels slip by {self.called}, so velocities are wrong")
