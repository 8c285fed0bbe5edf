"""Follows the robot by matching each scan to the last few keyframes. It drifts, but never jumps."""

import itertools
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import Grids, Matches
from tracking_nodes.core.laser_slam.outline import Outline
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.sweeps import BeamOrder, Sweep
from tracking_nodes.core.stamps import SECOND

KEY_STEP = 0.5, 0.45
"""Metres and radians between keyframes."""
WINDOW = 20

_REACH = 0.3
_FEWEST = 20
"""Points for a keyframe to be worth matching to, and for a scan to overrule the wheels."""
_DOUBTFUL, _BETTER = 0.75, 0.12
"""Below this share of the usual score other starts are tried, and one must win by this much."""
_STARTS = np.array(
    [
        (x, y, yaw)
        for (x, y), yaw in itertools.product(
            ((0, 0), (0.4, 0), (-0.4, 0), (0, 0.4), (0, -0.4)), np.arange(-3, 4) * 0.17
        )
    ]
)
_LOOSE = 0.5, 0.5
BLIND = 0.04
"""A sigma in metres above which a scan says nothing about a direction."""
_COASTING = 2.0
"""Seconds in which a speed that nothing confirms dies away."""
_FASTEST = 5.0
_TURNING = 0.03
"""Radians in one sweep from which the order of the beams shows."""


class Wheels(NamedTuple):
    odom_from_base: Planar
    velocity: Planar | None
    """During the sweep, if known."""


class Tracked(NamedTuple):
    stamp: int
    local_from_base: Planar
    outline: Outline
    information: Array
    """(3, 3) from the scan alone, along the robot's axes."""
    wheeled: bool
    key: bool

    @property
    def degenerate(self) -> bool:
        return weakest(self.information)[0] > BLIND


def weakest(information: Array) -> tuple[float, Array]:
    """The sigma of the position in the direction that is known least, and that direction."""
    (xx, xy, xt), (_, yy, yt), (_, _, tt) = information.tolist()
    tt += 1e-6
    xx, xy, yy = xx - xt * xt / tt, xy - xt * yt / tt, yy - yt * yt / tt
    least, angle = (xx + yy) / 2 - math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy) / 2
    return max(least, 1e-4) ** -0.5, np.array([-math.sin(angle), math.cos(angle)])


def along_robot(matches: Matches, index: int = 0) -> Array:
    axes = np.eye(3)
    axes[:2, :2] = matches.pose(index).rotation
    return axes.T @ matches.information[index] @ axes


class ScanOdometry:
    def __init__(self, beam_order: str) -> None:
        self.order = BeamOrder(beam_order)
        self.keyframes: deque[Tracked] = deque(maxlen=WINDOW)
        self._grids = Grids.of_surfaces([])
        self._last: Tracked | None = None
        self._wheels_at: tuple[Tracked, Planar] | None = None
        self._velocity = Planar()
        self._interval = 0.0
        self._usual_score = 0.0

    def track(self, sweep: Sweep, wheels: Wheels | None) -> Tracked:
        velocity = wheels.velocity if wheels and wheels.velocity else self._velocity
        if (last := self._last) is None:
            pose = wheels.odom_from_base if wheels else Planar()
            outline = sweep.outline(velocity, self.order.best)
            alone = Grids.of_surfaces([(pose, outline)])
            matches = alone.match(outline.surfaces, np.array([pose]), _LOOSE, 0.0)
            tracked = Tracked(sweep.stamp, pose, outline, along_robot(matches), bool(wheels), True)
        else:
            # Stamps that come in bursts would give wild speeds.
            seconds = (sweep.stamp - last.stamp) / SECOND
            self._interval += 0.1 * (seconds - self._interval)
            seconds = max(seconds, self._interval / 2, 1e-3)
            tracked = self._follow(sweep, wheels, velocity, last, seconds)
        if tracked.key:
            self.keyframes.append(tracked)
            self._grids = Grids.of_surfaces((k.local_from_base, k.outline) for k in self.keyframes)
        self._last = tracked
        if wheels:
            self._wheels_at = tracked, wheels.odom_from_base
        return tracked

    def _follow(
        self, sweep: Sweep, wheels: Wheels | None, velocity: Planar, last: Tracked, seconds: float
    ) -> Tracked:
        rolled = self._rolled(sweep.stamp, wheels)
        expected, sigmas = rolled or self._coasted(last, seconds)
        outline, matches = self._match(sweep, velocity, expected, sigmas, last)

        if not (wheels and wheels.velocity):
            # Between the middles of the sweeps, which an error in `velocity` does not move.
            before = last.local_from_base @ self._velocity.times(sweep.seconds / 2)
            found = before.to(matches.pose() @ velocity.times(sweep.seconds / 2)).velocity(seconds)
            if velocity.to(found).times(sweep.seconds).exceeds(0.02, 0.005):
                outline, matches = self._match(sweep, found, expected, sigmas, last)
            velocity = found
        pose, score, information = matches.pose(), float(matches.scores[0]), along_robot(matches)
        self._usual_score += 0.2 * (score - self._usual_score)
        key = self._is_key(pose, outline, score)
        tracked = Tracked(sweep.stamp, pose, outline, information, rolled is not None, key)
        coasting = tracked.degenerate and not rolled
        self._velocity = velocity.times(math.exp(-seconds / _COASTING)) if coasting else velocity
        return tracked

    def _rolled(
        self, stamp: int, wheels: Wheels | None
    ) -> tuple[Planar, tuple[float, float]] | None:
        """Where the wheels have the robot, and how surely. None if they have jumped."""
        if not (wheels and self._wheels_at):
            return None
        then, odom_from_then = self._wheels_at
        step = odom_from_then.to(wheels.odom_from_base)
        if step.length > 1 + _FASTEST * (stamp - then.stamp) / SECOND:
            return None
        metres, radians = step.length, abs(step.yaw)
        sigmas = 0.01 + 0.2 * metres + 0.05 * radians, 0.01 + 0.1 * metres + 0.3 * radians
        return then.local_from_base @ step, sigmas

    def _coasted(self, last: Tracked, seconds: float) -> tuple[Planar, tuple[float, float]]:
        step = self._velocity.times(min(seconds, 1.0))
        return last.local_from_base @ step, (0.03 + 0.5 * seconds, 0.03 + seconds)

    def _match(
        self,
        sweep: Sweep,
        velocity: Planar,
        expected: Planar,
        sigmas: tuple[float, float],
        last: Tracked,
    ) -> tuple[Outline, Matches]:
        start, orders = np.array([expected]), [self.order.best]
        if abs(velocity.yaw) * sweep.seconds > _TURNING:
            orders = self.order.candidates
        outlines = {order: sweep.outline(velocity, order) for order in orders}
        tried = {
            order: self._grids.match(outline.surfaces, start, sigmas, _REACH)
            for order, outline in outlines.items()
        }
        if len(orders) > 1:
            self.order.vote({order: float(found.scores[0]) for order, found in tried.items()})
        outline, matches = outlines[self.order.best], tried[self.order.best]
        surfaces = outline.surfaces
        if matches.scores[0] < _DOUBTFUL * self._usual_score and len(surfaces) >= 2 * _FEWEST:
            starts = np.vstack([start + _STARTS, last.local_from_base])
            starts[-1, 2] = expected.yaw + expected.to(last.local_from_base).yaw
            few = surfaces[:: len(surfaces) // (2 * _FEWEST)]
            rough = self._grids.match(few, starts, _LOOSE, _REACH, start)
            best = rough.poses[None, rough.scores.argmax()]
            other = self._grids.match(surfaces, best, _LOOSE, _REACH, start)
            if other.scores[0] > matches.scores[0] + _BETTER:
                matches = other
        return outline, matches

    def _is_key(self, pose: Planar, outline: Outline, score: float) -> bool:
        newest = self.keyframes[-1]
        step, count = newest.local_from_base.to(pose), len(outline.surfaces)
        if len(self.keyframes) < 3 and count >= max(_FEWEST, 2 * len(newest.outline.surfaces)):
            return True
        new_sight = score < 0.6 and count >= _FEWEST and step.exceeds(0.15, 0.15)
        return new_sight or step.exceeds(*KEY_STEP)
