"""Estimates a scanner's beam order, and keeps the first scans so that they can be mapped again.

A robot that starts in a turn maps only skewed walls until the beam order is known.
"""

from collections.abc import Callable, Iterator

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.laser_slam.frames import LaserTf
from tracking_nodes.core.laser_slam.parameters import LaserParameters
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.scan_odometry import Wheels
from tracking_nodes.core.laser_slam.sweeps import PlanarSweep
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.lidar.timing import FORWARD, duration
from tracking_nodes.core.lidar.timing_estimator import TimingEstimator
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Scan

_KEPT_FOR = 3 * SECOND
"""How long the first scans are kept, in case their timing proves wrong."""
_VISIBLE_SKEW = 0.02
"""Radians of turn within a sweep that visibly bend a wall."""


class BeamTiming:
    def __init__(self) -> None:
        self.name = FORWARD
        """One of `TIMINGS`."""
        self.first_velocity = Planar()
        """The robot's during the first scan, once the second has shown it."""
        self._estimator = TimingEstimator()
        self._first_scans: list[tuple[Scan, Wheels | None]] | None = None
        self._tracking = False

    def restart(self) -> None:
        """The votes for each beam order stay, because the scanner is the same."""
        self._estimator.forget_scans()
        self._tracking = False

    def begin_map(self, keep_scans: bool) -> None:
        self._first_scans = [] if keep_scans else None
        self.first_velocity = Planar()

    def adopt(self, scan: Scan, given: str, velocity: Planar) -> bool:
        """Takes the best timing so far. True if the first scans must now be mapped again."""
        before, self.name = self.name, self._estimator.timing(scan, given)
        if self._first_scans and scan.stamp - self._first_scans[0][0].stamp > _KEPT_FOR:
            self._first_scans = None
        if not (kept := self._first_scans):
            return False
        # Without wheels, only the second scan shows how fast the robot turned in the first.
        if len(kept) == 2 and not any(wheels and wheels.velocity for _, wheels in kept):
            self.first_velocity = velocity
            if abs(velocity.yaw) * duration(scan) > _VISIBLE_SKEW:
                return True
        return self.name != before

    def first_sweeps(
        self, mount: Pose, parameters: LaserParameters, tf: LaserTf
    ) -> Iterator[tuple[PlanarSweep, Wheels | None]]:
        """The kept scans, with the present timing."""
        for scan, wheels in self._first_scans or ():
            sweep = PlanarSweep(scan, mount, parameters, self.name)
            yield sweep, wheels and wheels._replace(velocity=tf.velocity(sweep))

    def observe(
        self,
        scan: Scan,
        wheels: Wheels | None,
        tracked: TrackedScan,
        velocity: Planar,
        deskewed: Callable[[str], Array],
    ) -> None:
        """`velocity` is scan matching's. `deskewed` gives the scan's points for any timing."""
        if self._first_scans is not None:
            self._first_scans.append((scan, wheels))
        first, self._tracking = not self._tracking, True
        if first and not (wheels and wheels.velocity):
            return
        pose = wheels.odom_from_base if wheels else tracked.local_from_base
        self._estimator.observe(
            scan,
            pose.yaw,
            velocity.yaw,
            lambda name: pose.apply(deskewed(name)),
            odometry=bool(wheels),
        )
