"""Compares the scanner's path with the wheels', and says how far the wheels can be used."""

from collections.abc import Mapping
from typing import Any

from tracking_nodes.core.estimation.motion_verdicts import Comparison, Latencies
from tracking_nodes.core.estimation.odometer import PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.laser_slam.scan_odometry import Wheels
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.lidar.timing import duration
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.core.verdicts import ODOMETRY, Aspect

_TRUSTED = 2.5
"""A ratio of lengths. A scanner's ranges are exact or in another unit, and the nearest unit is
the foot. Wheels are often off by less, as when a diameter is taken for a radius."""
_LATE = 0.75
"""Periods by which a driver that stamps on arrival is late, after the sweep's end."""


class WheelCheck:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        comparison = Comparison(
            "scan",
            "the scanner",
            scaled="scan",
            scale_parameter="scan.scale",
            trusted=_TRUSTED,
            planar=True,
            values=values,
        )
        self.path = PoseOdometer()
        self.odometry = OdometryCheck(tree, comparison, self.path, thorough)
        self.delay = 0
        """Nanoseconds from a scan's stamp to the odometry of the same moment."""
        self._scale: float | None = 1.0

    def corrected(self, wheels: Wheels | None) -> Wheels | None:
        """None while they would mislead scan matching."""
        if not wheels or self._scale == 1:
            return wheels
        if (scale := self._scale) is None:
            return None
        velocity = wheels.velocity and wheels.velocity.stretched(scale)
        return wheels._replace(velocity=velocity, scale=scale)

    def record(self, tracked: TrackedScan, mount: Pose, scan: Scan, odom_frame: str) -> None:
        """A match that leans on the wheels is no evidence about them."""
        if tracked.shaky or tracked.degenerate:
            self.path.interrupt()
        else:
            self.path.add(tracked.stamp, tracked.local_from_base.spatial @ mount)
        if self.odometry.update(scan.frame, odom_frame, tracked.stamp):
            check = self.odometry.check
            late = duration(scan) + _LATE * self.path.period
            check.latencies = Latencies(late, _LATE * self.odometry.reference.period)
            offset = check.verdict("scan", Aspect.TIME_OFFSET)
            allowed_for = offset and offset.parameter and not offset.withholds
            self.delay = nanoseconds(offset.size or 0) if offset and allowed_for else 0
            scale = check.wrong(ODOMETRY, Aspect.UNITS)
            self._scale = scale.size if scale else 1.0
            if check.withholds or check.wrong(ODOMETRY, Aspect.MOTION):
                self._scale = None

    def interrupt(self) -> None:
        self.path.interrupt()
