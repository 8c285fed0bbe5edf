"""Compares the scanner's path with the wheels', and says how far the wheels can be used."""

from collections.abc import Mapping
from typing import Any

from tracking_nodes.core.estimation.motion_check import LONGEST_PAUSE, NO_STEP
from tracking_nodes.core.estimation.motion_verdicts import TRUSTED_RANGES, MotionComparison
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import Wheels
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.lidar.timing import duration
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, Verdict

_GROSS, _GROSS_SHARE = (0.06, 0.08), 0.6
"""Metres and radians, and the share of the step, by which a scan overrules the wheels."""
_SLIP, _SLIP_DECAY = 1.4, 0.9
"""What the wheels go beyond this ratio of lengths is summed, with this decay at each scan."""
_OVERRULED = 2
"""After so many such scans in a row, the next are matched without the wheels."""


class WheelCheck:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        comparison = MotionComparison(
            "scan",
            "the scanner",
            scaled="scan",
            scale_parameter="scan.scale",
            trusted=TRUSTED_RANGES,
            planar=True,
            values=values,
        )
        self.path = PoseOdometer()
        self.odometry = OdometryCheck(tree, comparison, self.path, thorough)
        self.odometry.check.pause = LONGEST_PAUSE
        self.delay = 0
        """Nanoseconds from a scan's stamp to the odometry of the same moment."""
        self._scale: float | None = 1.0
        self._wheels: Planar | None = None
        self._last: tuple[Planar, Planar] | None = None
        """The robot's pose by the last scan, and by the wheels then."""
        self._seen, self._slip = Planar(), 0.0
        self._overruled = 0

    def corrected(self, wheels: Wheels | None) -> Wheels | None:
        """None while they would mislead scan matching."""
        self._wheels = wheels and wheels.odom_from_base
        # No robot stops dead, but its odometry does when its driver hangs.
        stopped = (
            self._last
            and self._wheels
            and self._seen.exceeds(*_GROSS)
            and not self._last[1].to(self._wheels).exceeds(NO_STEP, NO_STEP)
        )
        if (scale := self._scale) is None or self._overruled >= _OVERRULED or stopped:
            return None
        if not wheels or scale == 1:
            return wheels
        velocity = wheels.velocity and wheels.velocity.stretched(scale)
        return wheels._replace(velocity=velocity, scale=scale)

    def record(self, tracked: TrackedScan, mount: Pose, scan: Scan, odom_frame: str) -> None:
        """A match that leans on the wheels is no evidence about them."""
        if tracked.shaky or tracked.degenerate:
            self.interrupt()
        else:
            self._compare_step(tracked.local_from_base)
            self.path.add(tracked.stamp, tracked.local_from_base.spatial @ mount)
        if self.odometry.update(scan.frame, odom_frame, tracked.stamp):
            check = self.odometry.check
            check.sweep = duration(scan)
            self._take_offset(check.verdict("scan", Aspect.TIME_OFFSET))
            scale = check.wrong(ODOMETRY, Aspect.UNITS)
            self._scale = scale.size if scale else 1.0
            if check.withholds or check.wrong(ODOMETRY, Aspect.MOTION):
                self._scale = None

    def interrupt(self) -> None:
        self.path.interrupt()
        self._last, self._overruled = None, 0

    def _take_offset(self, verdict: Verdict | None) -> None:
        """Stamps that come in bursts have no one offset, though each fit finds one."""
        usable = verdict and verdict.parameter and not verdict.withholds and self.path.regular
        self.delay = nanoseconds(verdict.size or 0) if verdict and usable else 0

    def _compare_step(self, pose: Planar) -> None:
        """A fit takes seconds, in which wrong wheels would drag the scans along a corridor."""
        if self._last and self._wheels:
            seen = self._seen = self._last[0].to(pose)
            rolled = self._last[1].to(self._wheels).stretched(self._scale or 1.0)
            metres = max(_GROSS[0], _GROSS_SHARE * max(seen.length, rolled.length))
            radians = max(_GROSS[1], _GROSS_SHARE * max(abs(seen.yaw), abs(rolled.yaw)))
            self._overruled = self._overruled + 1 if rolled.to(seen).exceeds(metres, radians) else 0
            self._slip = _SLIP_DECAY * self._slip + rolled.length - _SLIP * seen.length
            self._slip = max(self._slip, 0.0)
            if self._overruled >= _OVERRULED or self._slip > 2 * _GROSS[0]:
                self.odometry.check.expedite()
        self._last = self._wheels and (pose, self._wheels)
