"""Finds the robot in a finished map with the particle filter, starting from a user's guess.

It gives a pose only while `PlaceCheck` finds that the scans confirm it.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.mapper import LaserFix, Mapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.particles import Particles
from tracking_nodes.core.laser_slam.place_check import PlaceCheck, PlaceState, search_cost
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.ray_check import OCCUPIED_THRESHOLD, cast, jumped, mapped
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Grid

_INITIAL_PARTICLES = 400
"""Particles for the first scan after a guess."""
_MIN_SIGMAS, _MAX_SIGMAS = (0.5, 0.5, 0.26), (3.0, 3.0, 3.0)
"""Limits to a guess's sigmas in x, y (metres) and yaw (radians). RViz sends the first."""
_UPDATE_STEP = 0.15, 0.15
"""Metres and radians between updates. Resampling at rest would deplete the particles."""
_MATCH_RADIUS, _WIDE_MATCH_RADIUS = 0.25, 0.6
"""Metres within which a point finds a wall: when tracking, and after a guess or when lost."""
_LOST_SIGMAS = 0.15, 0.08
"""Metres and radians of noise per scan while lost, which spread the particles to recover."""
_MIN_MAPPED = 0.5
"""With a lower share of the scan in the mapped area, the pose follows odometry alone."""
_SEARCH_PERIOD = 0.4
"""Seconds between searches while the robot is not located. Each costs as much as ten updates."""
_CHECK_PERIOD = 0.25
"""Seconds between checks of a confirmed place. Scans that are closer show nothing new."""


class Localiser(Mapper):
    def __init__(self, grid: Grid, count: int) -> None:
        self._grid, self._count = grid, count
        self._grids = Grids.of_walls(grid.cells >= OCCUPIED_THRESHOLD, grid.resolution)
        self._map_from_grid = Planar.of(grid.origin)
        self._guess: tuple[Planar, Array] | None = None
        self._particles: Particles | None = None
        self._last: tuple[Planar, OdometryEdge] | None = None
        self._map_from_local = Planar()
        self._spread = np.zeros((3, 3))
        self._cells = np.array(grid.cells, np.int8, order="C")
        self._checked: TrackedScan | None = None
        self._searched = 0
        self._random = np.random.default_rng(0)
        self._trusted, self._sigmas = Planar(), np.array(_MIN_SIGMAS)
        """`map_from_local` by the guess, or since then when the scans last left no doubt."""
        self._left_at: Planar | None = None
        """The robot's pose then. It may be put back there, whatever odometry made of the trip."""
        self.test: PlaceCheck | None = None
        """None before the first guess."""
        self.fit = 1.0
        """The share of the last scan that lay on the map's walls."""

    @property
    def located(self) -> bool:
        return self.test is not None and self.test.verdict is PlaceState.CONFIRMED

    def hint(self, map_from_base: Planar, variances: Array) -> None:
        sigmas = np.sqrt(np.abs(np.nan_to_num(variances))).clip(_MIN_SIGMAS, _MAX_SIGMAS)
        sigmas[:2] = sigmas[:2].max()
        self._guess = map_from_base, sigmas

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix | None:
        local = tracked.local_from_base
        if self._guess:
            self._start(tracked, *self._guess)
        elif self._particles and self._last:
            self._follow(self._particles, tracked, *self._last)
        else:
            return None
        pose = self._map_from_local @ local
        self._check(tracked)
        return LaserFix(pose, 0, pose, self._spread) if self.located else None

    def keyframes(self) -> Array:
        return np.zeros((1, 3))

    def painter(self) -> Painter:
        return lambda: self._grid

    def figures(self) -> dict[str, object]:
        return {"fit": round(self.fit, 2)} if self._particles else {}

    def _start(self, tracked: TrackedScan, guess: Planar, sigmas: Array) -> None:
        self._trusted, self._sigmas = guess @ tracked.local_from_base.inverse(), sigmas
        self._guess = self._checked = self._left_at = None
        self.test = PlaceCheck()
        self._search(tracked, _INITIAL_PARTICLES)

    def _follow(
        self, particles: Particles, tracked: TrackedScan, then: Planar, edge: OdometryEdge
    ) -> None:
        """A scan that fits badly for want of a map is no reason to search: only a conflict is."""
        assert self.test
        step, lost = then.to(tracked.local_from_base), self.test.contradicts
        edge.extend(tracked)
        if self.test.disagrees and not self.located:
            if tracked.stamp - self._searched >= _SEARCH_PERIOD * SECOND:
                self._search(tracked, self._count, self._map_from_local)
        elif lost or step.exceeds(*_UPDATE_STEP):
            scan, uncertainty = tracked.oriented_scan, edge.uncertainty()
            known = mapped(self._cells, self._grid.resolution, self._in_grid(tracked), scan)
            if known.sum() < _MIN_MAPPED * len(known):
                self._coast(particles, tracked, step, uncertainty.root())
                return
            if lost:
                uncertainty = uncertainty._replace(sigmas=_LOST_SIGMAS)
            particles.move(step, uncertainty.root())
            surfaces, sigmas = scan.surfaces[known], uncertainty.loosely()
            particles.weigh(
                self._grids, surfaces, sigmas, _WIDE_MATCH_RADIUS if lost else _MATCH_RADIUS
            )
            self._estimate(particles, tracked, surfaces, sigmas)

    def _coast(self, particles: Particles, tracked: TrackedScan, step: Planar, root: Array) -> None:
        """Only the covariance grows. Scattered particles would lose odometry's good pose."""
        particles.move(step, np.zeros((3, 1)))
        pose = self._map_from_local @ tracked.local_from_base
        x, y = Planar(yaw=pose.yaw - step.yaw).rotation @ step[:2]
        lever, noise = np.array([[1, 0, -y], [0, 1, x], [0, 0, 1]]), pose.axes @ root
        self._spread = lever @ self._spread @ lever.T + noise @ noise.T
        self._last = tracked.local_from_base, OdometryEdge(tracked)

    def _in_grid(self, tracked: TrackedScan) -> Planar:
        return self._map_from_grid.to(self._map_from_local @ tracked.local_from_base)

    def _search(self, tracked: TrackedScan, count: int, best: Planar | None = None) -> None:
        """Round where odometry has the robot. `best` is the best `map_from_local` so far."""
        local, sigmas, self._searched = tracked.local_from_base, self._sigmas, tracked.stamp
        centre = self._map_from_grid.to(self._trusted @ local)
        particles = self._particles = Particles(count, centre, self._random)
        if self._left_at:
            particles.poses[::2] = self._map_from_grid.to(self._left_at)
        particles.move(Planar(), np.diag(sigmas))
        if best:
            particles.poses[0] = self._map_from_grid.to(best @ local)
        scan, loosely = tracked.oriented_scan, (sigmas[0], sigmas[2])
        particles.weigh(self._grids, scan.surfaces, loosely, _WIDE_MATCH_RADIUS)
        # Matching rewards only hits, so alone it would slide along a corridor and through its end.
        counts = (
            cast(self._cells, self._grid.resolution, Planar(*one), scan) for one in particles.poses
        )
        particles.reward(-np.array([search_cost(one) for one in counts]))
        self._estimate(particles, tracked, scan.surfaces, loosely)

    def _check(self, tracked: TrackedScan) -> None:
        assert self.test
        last, scan = self._checked, tracked.oriented_scan
        seconds = (tracked.stamp - last.stamp) / SECOND if last else math.inf
        if last and self.located:
            # A poor match alone is too weak a sign where the map could not confirm the place again.
            shaken = tracked.shaky and self.fit >= _MIN_MAPPED
            if seconds < _CHECK_PERIOD and not (self.test.contradicts or shaken):
                return
            step = last.local_from_base.to(tracked.local_from_base)
            if shaken or jumped(last.oriented_scan, step, scan):
                self.test.challenge()
        counts = cast(self._cells, self._grid.resolution, self._in_grid(tracked), scan)
        self.test.add(counts, seconds)
        self._checked, self.fit = tracked, counts.hits / max(counts.total, 1)
        if self.located and not (self.test.doubted or self.test.disagrees):
            self._trusted, self._sigmas = self._map_from_local, np.array(_MIN_SIGMAS)
            self._left_at = self._map_from_local @ tracked.local_from_base

    def _estimate(
        self,
        particles: Particles,
        tracked: TrackedScan,
        surfaces: Array,
        sigmas: tuple[float, float],
    ) -> None:
        best, weights = np.array(particles.best_pose), particles.weights
        offsets = particles.poses - best
        offsets[:, 2] = wrapped(offsets[:, 2])
        # The mean is steadier, but between two groups of particles it fits nowhere.
        both = self._grids.match(surfaces, np.array([best + weights @ offsets, best]), sigmas, 0.0)
        chosen = int(both.scores[1] > both.scores[0] + 0.05)
        pose = self._map_from_grid @ both.pose(chosen)
        self._map_from_local = pose @ tracked.local_from_base.inverse()
        self._spread = np.cov(self._map_from_grid.axes @ offsets.T, aweights=weights, ddof=0)
        particles.resample(self._count)
        self._last = tracked.local_from_base, OdometryEdge(tracked)
