"""Follows the robot by matching each scan to the last few keyframes. It drifts, and never jumps."""

import math
from collections import deque
from typing import NamedTuple

from tracking_nodes.core.laser_slam.local_map import ScanMatch, ScanPrior, ScanSubmap
from tracking_nodes.core.laser_slam.movers import MoverFilter
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.sweeps import PlanarSweep
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import SECOND

KEY_STEP = 0.5, 0.45
"""Metres and radians between keyframes."""
WINDOW = 20
"""Keyframes in the local map. More drift less, but the map is redrawn at each keyframe."""

_LOW_OVERLAP, _LEAST_STEP = 0.6, (0.15, 0.15)
"""With a lower score, a scan is a keyframe after only so many metres or radians."""
_MIN_POINTS = 20
"""A scan with fewer points is no early keyframe: its low score says little."""
_UNRELIABLE_SHARE = 0.4
"""With less than this share of the usual score, a match may be wrong altogether."""
_COASTING = 2.0
"""Seconds in which a speed that nothing confirms dies away."""
_FASTEST = 5.0, 10.0
"""Odometry that claims more metres or radians a second has jumped."""
_MAX_SKEW = 0.02, 0.005
"""Metres and radians of error in the motion within a sweep that call for another match."""


class Wheels(NamedTuple):
    odom_from_base: Planar
    velocity: Planar | None
    """During the sweep, if known."""
    scale: float = 1.0
    """Takes the lengths of their steps to metres."""


class ScanOdometry:
    def __init__(self, velocity: Planar | None = None) -> None:
        """`velocity` is the robot's in the first scan, where no wheels tell it."""
        self.keyframes: deque[TrackedScan] = deque(maxlen=WINDOW)
        self.map = ScanSubmap()
        self._movers = MoverFilter()
        self._last: TrackedScan | None = None
        self._wheels_at: tuple[TrackedScan, Planar] | None = None
        self.velocity = velocity or Planar()
        self._interval = 0.0

    def track(self, sweep: PlanarSweep, wheels: Wheels | None) -> TrackedScan:
        if wheels and wheels.velocity and wheels.velocity.exceeds(*_FASTEST):
            wheels = wheels._replace(velocity=None)
        if self._last:
            tracked = self._follow(sweep, wheels, self._last)
        else:
            tracked = self._begin(sweep, wheels)
        tracked = self._movers.marked(tracked)
        if tracked.key:
            self.keyframes.append(tracked)
            self.map.show((one.local_from_base, one.oriented_scan) for one in self.keyframes)
        self._last = tracked
        if wheels:
            self._wheels_at = tracked, wheels.odom_from_base
        return tracked

    def _begin(self, sweep: PlanarSweep, wheels: Wheels | None) -> TrackedScan:
        """The first scan is matched to itself, to learn how well it fixes the pose."""
        pose, velocity, _ = wheels or Wheels(Planar(), None)
        guess = ScanPrior(pose, _MAX_SKEW, velocity or self.velocity)
        self.map.show([(pose, sweep.oriented_scan(guess.velocity))])
        oriented_scan, matches = self.map.match(sweep, guess)
        return TrackedScan(
            sweep.stamp, pose, oriented_scan, matches.along_robot(), bool(wheels), key=True
        )

    def _follow(self, sweep: PlanarSweep, wheels: Wheels | None, last: TrackedScan) -> TrackedScan:
        seconds = (sweep.stamp - last.stamp) / SECOND
        self._interval += 0.1 * (seconds - self._interval)
        rolled, before = self._rolled(sweep.stamp, wheels), last.local_from_base
        guess = rolled or self._coasted(before, seconds)
        fit = self.map.fit(sweep, guess, before)
        if not (rolled and wheels and wheels.velocity):
            used, guess = guess.velocity, self._measured(sweep, guess, fit, before, seconds)
            if (
                used.times(sweep.seconds)
                .to(guess.velocity.times(sweep.seconds))
                .exceeds(*_MAX_SKEW)
            ):
                fit = self.map.fit(sweep, guess, before)
        shaky = self.map.is_poor(fit, _UNRELIABLE_SHARE)
        fit = self.map.settle(sweep, guess, fit)
        placed = sweep.stamp, fit.matches.pose(), fit.oriented_scan, fit.matches.along_robot()
        tracked = TrackedScan(*placed, bool(rolled), self._is_key(fit), shaky, fit.score)
        coasting = tracked.degenerate and not rolled
        self.velocity = guess.velocity.times(math.exp(-seconds / _COASTING) if coasting else 1)
        if shaky and not rolled:
            self.velocity = self.velocity.times(0.5)
        return tracked

    def _measured(
        self, sweep: PlanarSweep, guess: ScanPrior, fit: ScanMatch, before: Planar, seconds: float
    ) -> ScanPrior:
        """With the velocity between the middles of the sweeps, which a wrong one does not move."""
        half = sweep.middle
        step = (before @ self.velocity.times(half)).to(
            fit.matches.pose() @ guess.velocity.times(half)
        )
        # Stamps that come in bursts would give wild speeds, so a short step counts for less.
        span = max(seconds, (1 if half else 3) * self._interval, 1e-3)
        kept, new = self.velocity.times(1 - seconds / span), step.velocity(span)
        return guess._replace(velocity=Planar(kept.x + new.x, kept.y + new.y, kept.yaw + new.yaw))

    def _rolled(self, stamp: int, wheels: Wheels | None) -> ScanPrior | None:
        """Where the wheels have the robot. None if they have jumped."""
        if not (wheels and self._wheels_at):
            return None
        then, odom_from_then = self._wheels_at
        step = odom_from_then.to(wheels.odom_from_base).stretched(wheels.scale)
        metres, radians = step.length, abs(step.yaw)
        if metres > 1 + _FASTEST[0] * (stamp - then.stamp) / SECOND:
            return None
        sigmas = 0.01 + 0.2 * metres + 0.05 * radians, 0.01 + 0.1 * metres + 0.3 * radians
        return ScanPrior(then.local_from_base @ step, sigmas, wheels.velocity or self.velocity)

    def _coasted(self, before: Planar, seconds: float) -> ScanPrior:
        step = self.velocity.times(min(seconds, 1.0))
        seconds = max(seconds, self._interval)
        return ScanPrior(before @ step, (0.03 + 0.5 * seconds, 0.03 + seconds), self.velocity)

    def _is_key(self, fit: ScanMatch) -> bool:
        newest, count = self.keyframes[-1], len(fit.oriented_scan.surfaces)
        step = newest.local_from_base.to(fit.matches.pose())
        # A scanner that is still spinning up shows little or nothing.
        if len(self.keyframes) < 3 and count >= max(
            _MIN_POINTS, 2 * len(newest.oriented_scan.surfaces)
        ):
            return True
        new_sight = fit.score < _LOW_OVERLAP and count >= _MIN_POINTS
        return step.exceeds(*(_LEAST_STEP if new_sight else KEY_STEP))
