"""Finds the robot in a finished map and follows it with the particle filter.

The place comes from a guess, from the last run or from `GridRelocaliser`. The robot has a pose only
while `PlaceCheck` finds that the scans confirm it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.mapper import LaserFix, LaserMapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.particles import Particles
from tracking_nodes.core.laser_slam.place_check import PlaceCheck, PlaceState, look_at, search_cost
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.ray_check import (
    OCCUPIED_THRESHOLD,
    RayCounts,
    cast,
    jumped,
    mapped,
    rays_of,
)
from tracking_nodes.core.laser_slam.relocaliser import GridRelocaliser
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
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
_SLUMP = 0.7
"""Of the last scan's score in odometry. Sound real scans fall below it once in 6,000; a carried
robot's do even between corridors that look alike."""
_AUDITS = 20
"""The most global searches for a better place, once a guess is confirmed or a place is doubted."""
_UNMOVED, _UNMOVED_FIT = (0.2, 0.1), 0.6
"""Metres and radians from its last pose within which a robot is still there, if this share of the
scan fits. The window is narrow, so that a robot that was moved hardly ever fits in it by chance."""


class Localiser(LaserMapper):
    def __init__(self, grid: Grid, count: int, background: Background | None) -> None:
        """Global searches run in `background`. Without it there are none."""
        grid = replace(grid, cells=np.require(grid.cells, np.int8, ["C", "W"]))
        self._grid, self._cells, self._count = grid, grid.cells, count
        self._grids = Grids.of_walls(grid.cells >= OCCUPIED_THRESHOLD, grid.resolution)
        self._map_from_grid = Planar.of(grid.origin)
        self._guess: tuple[Planar, Array] | None = None
        self._particles: Particles | None = None
        self._last: tuple[Planar, OdometryEdge] | None = None
        self._map_from_local = Planar()
        self._spread = np.zeros((3, 3))
        self._checked: TrackedScan | None = None
        self._searched, self._score = 0, 0.0
        self._random = np.random.default_rng(0)
        self._trusted, self._sigmas = Planar(), np.array(_MIN_SIGMAS)
        """`map_from_local` by the guess, or since then when the scans last left no doubt."""
        self._left_at: Planar | None = None
        """The robot's pose then. It may be put back there, whatever odometry made of the trip."""
        self.test: PlaceCheck | None = None
        """None while there is no place to check."""
        self.relocaliser = GridRelocaliser(grid, self._grids, background) if background else None
        self._audits = self._found = 0
        """Global searches that are left for a confirmed place, and the places that they found."""
        self.fit = 1.0
        """The share of the last scan that lay on the map's walls."""

    @property
    def located(self) -> bool:
        return self.test is not None and self.test.verdict is PlaceState.CONFIRMED

    @property
    def ambiguous(self) -> bool:
        return not self.located and self.relocaliser is not None and self.relocaliser.ambiguous

    def hint(self, map_from_base: Planar, variances: Array) -> None:
        sigmas = np.sqrt(np.abs(np.nan_to_num(variances))).clip(_MIN_SIGMAS, _MAX_SIGMAS)
        sigmas[:2] = sigmas[:2].max()
        self._guess = map_from_base, sigmas

    def resume(self, tracked: TrackedScan, last_poses: Sequence[Planar]) -> bool:
        """Takes the first of some poses that the scan confirms as it is, and says if one was."""
        surfaces = tracked.oriented_scan.surfaces
        for last in last_poses:
            start = np.array([self._map_from_grid.to(last)])
            match = self._grids.match(surfaces, start, _UNMOVED, _MATCH_RADIUS)
            pose = self._map_from_grid @ match.pose()
            counts = self._cast(tracked, pose)
            if last.to(pose).exceeds(*_UNMOVED) or counts.hits < _UNMOVED_FIT * counts.total:
                continue
            if look_at(counts).verdict is PlaceState.CONFIRMED:
                self._adopt(tracked, pose)
                self._audits = _AUDITS
                return True
        return False

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix | None:
        if self._guess:
            self._start(tracked, *self._guess)
        elif self._particles and self._last:
            self._follow(self._particles, tracked, *self._last)
        self._check(tracked)
        self._score = tracked.score
        if self.relocaliser and tracked.shaky:
            # Odometry is still jumping about, and would take a place that is found now with it.
            self.relocaliser.forget()
        elif self.relocaliser and (self._audits or not self.located):
            self._relocalise(self.relocaliser, tracked, real_time)
        pose = self._map_from_local @ tracked.local_from_base
        return LaserFix(pose, 0, pose, self._spread) if self.located else None

    def hypotheses(self, tracked: TrackedScan) -> tuple[Planar, ...]:
        """Where the robot may be while it is not located. The likeliest is first."""
        places = self.relocaliser.places if self.relocaliser and not self.located else []
        return tuple(one.map_from_local @ tracked.local_from_base for one in places)

    def keyframes(self) -> Array:
        return np.zeros((1, 3))

    def painter(self) -> Painter:
        return lambda: self._grid

    def figures(self) -> dict[str, object]:
        fit = {"fit": round(self.fit, 2)} if self._particles else {}
        return {**fit, "found_by_search": self._found}

    def _start(self, tracked: TrackedScan, guess: Planar, sigmas: Array) -> None:
        self._trusted, self._sigmas = guess @ tracked.local_from_base.inverse(), sigmas
        self._guess = self._checked = self._left_at = None
        self.test, self._audits = PlaceCheck(), _AUDITS
        self._search(tracked, _INITIAL_PARTICLES)

    def _adopt(self, tracked: TrackedScan, pose: Planar) -> None:
        self._particles = Particles(self._count, self._map_from_grid.to(pose), self._random)
        self._trusted = self._map_from_local = pose @ tracked.local_from_base.inverse()
        self._last, self._left_at = (tracked.local_from_base, OdometryEdge(tracked)), pose
        self._spread, self._sigmas = np.zeros((3, 3)), np.array(_MIN_SIGMAS)
        self.test = PlaceCheck(PlaceState.CONFIRMED)
        self._look(self.test, self._cast(tracked, pose), 0.0)

    def _relocalise(
        self, relocaliser: GridRelocaliser, tracked: TrackedScan, real_time: bool
    ) -> None:
        """A confirmed place stands against look-alikes, and falls only to one that fits better."""
        if not relocaliser.update(tracked, real_time):
            return
        if self._particles and relocaliser.refutes(self._map_from_local):
            self._particles, self.test = None, PlaceCheck(PlaceState.REFUTED)
        if self.located:
            self._audits = 0 if relocaliser.found else self._audits - 1
        elif relocaliser.found:
            pose = relocaliser.found @ tracked.local_from_base
            if not look_at(self._cast(tracked, pose)).disagrees:
                self._adopt(tracked, pose)
                self._audits, self._found = 0, self._found + 1
        if self.located and not self._audits:
            relocaliser.forget()

    def _cast(self, tracked: TrackedScan, map_from_base: Planar) -> RayCounts:
        pose, rays = self._map_from_grid.to(map_from_base), rays_of(tracked.oriented_scan)
        return cast(self._cells, self._grid.resolution, pose, rays)

    def _follow(
        self, particles: Particles, tracked: TrackedScan, then: Planar, edge: OdometryEdge
    ) -> None:
        """A scan that fits badly for want of a map is no reason to search: only a conflict is."""
        assert self.test
        step, lost = then.to(tracked.local_from_base), self.test.contradicts
        edge.extend(tracked)
        if self.test.disagrees and not self.test.standing:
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
        centres = particles.poses[:2, :2].copy()
        particles.move(Planar(), np.diag(sigmas))
        if best:
            particles.poses[0] = self._map_from_grid.to(best @ local)
        scan, loosely = tracked.oriented_scan, (sigmas[0], sigmas[2])
        particles.weigh(self._grids, scan.surfaces, loosely, _WIDE_MATCH_RADIUS)
        # Matching rewards only hits, so alone it would slide along a corridor and through its end.
        rays, resolution = rays_of(scan), self._grid.resolution
        counts = (cast(self._cells, resolution, Planar(*one), rays) for one in particles.poses)
        particles.reward(-np.array([search_cost(one) for one in counts]))
        # A match may also slide to the next aisle, which the guess rules out.
        gaps = np.linalg.norm(particles.poses[:, None, :2] - centres, axis=2).min(axis=1)
        particles.reward(-0.5 * (gaps / sigmas[0]) ** 2)
        self._estimate(particles, tracked, scan.surfaces, loosely)

    def _check(self, tracked: TrackedScan) -> None:
        last, test, was_located = self._checked, self.test, self.located
        seconds = (tracked.stamp - last.stamp) / SECOND if last else math.inf
        # A poor match alone is too weak a sign where the map could not confirm the place again.
        shaken = tracked.shaky and self.fit >= _MIN_MAPPED
        slumped = tracked.score < _SLUMP * self._score and self.fit >= _MIN_MAPPED
        calm = test and was_located and not (test.contradicts or shaken or slumped)
        if calm and seconds < _CHECK_PERIOD:
            return
        self._checked, broken = tracked, bool(last and (shaken or _jumped(last, tracked)))
        if test and self._particles:
            counts = self._cast(tracked, self._map_from_local @ tracked.local_from_base)
            if broken := broken or (slumped and test.is_elsewhere(counts)):
                test.challenge(counts)
            self._look(test, counts, seconds)
            if not self.located or test.doubted:
                self._audits = _AUDITS
            elif not test.disagrees:
                self._trusted, self._sigmas = self._map_from_local, np.array(_MIN_SIGMAS)
                self._left_at = self._map_from_local @ tracked.local_from_base
        if self.relocaliser and (broken or (was_located and not self.located)):
            self.relocaliser.forget()

    def _look(self, test: PlaceCheck, counts: RayCounts, seconds: float) -> None:
        test.add(counts, seconds)
        self.fit = counts.hits / max(counts.total, 1)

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


def _jumped(before: TrackedScan, after: TrackedScan) -> bool:
    step = before.local_from_base.to(after.local_from_base)
    return jumped(before.oriented_scan, step, after.oriented_scan)
