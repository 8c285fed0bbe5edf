"""Finds the robot in a finished map with the particle filter, starting from a user's guess."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.mapper import LaserFix, Mapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.particles import Particles
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stream.readings import Grid

_OCCUPIED_THRESHOLD = 65
"""Percent occupancy from which a cell is a wall, as map_server's usual 0.65."""
_INITIAL_PARTICLES = 400
"""Particles for the first scan after a guess."""
_MIN_SIGMAS, _MAX_SIGMAS = (0.5, 0.5, 0.26), (3.0, 3.0, 3.0)
"""Limits to a guess's sigmas in x, y (metres) and yaw (radians). RViz sends the first."""
_UPDATE_STEP = 0.15, 0.15
"""Metres and radians between updates. Resampling at rest would deplete the particles."""
_MATCH_RADIUS, _WIDE_MATCH_RADIUS = 0.25, 0.6
"""Metres within which a point finds a wall: when tracking, and after a guess or when lost."""
_MIN_FIT = 0.4
"""With a lower share of the scan fitting, the particles are spread further."""
_LOST_SIGMAS = 0.15, 0.08
"""Metres and radians of noise per scan while lost, which spread the particles to recover."""
_MIN_POINTS = 10
"""A scan with fewer points cannot show that the robot is lost."""


class Localiser(Mapper):
    def __init__(self, grid: Grid, count: int) -> None:
        self._grid, self._count = grid, count
        self._grids = Grids.of_walls(grid.cells >= _OCCUPIED_THRESHOLD, grid.resolution)
        self._map_from_grid = Planar.of(grid.origin)
        self._guess: tuple[Planar, Array] | None = None
        self._particles: Particles | None = None
        self._last: tuple[Planar, OdometryEdge] | None = None
        self._map_from_local = Planar()
        self._spread = np.zeros((3, 3))
        self.fit = 1.0
        """The share of the last scan that lay on the map's walls."""

    @property
    def lost(self) -> bool:
        return self.fit < _MIN_FIT

    def hint(self, map_from_base: Planar, variances: Array) -> None:
        sigmas = np.sqrt(np.abs(np.nan_to_num(variances))).clip(_MIN_SIGMAS, _MAX_SIGMAS)
        sigmas[:2] = sigmas[:2].max()
        self._guess = map_from_base, sigmas

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix | None:
        local = tracked.local_from_base
        if self._guess:
            (pose, sigmas), self._guess = self._guess, None
            self._particles = Particles(_INITIAL_PARTICLES, self._map_from_grid.to(pose))
            self._particles.move(Planar(), np.diag(sigmas))
            self._update(self._particles, tracked, (sigmas[0], sigmas[2]), _WIDE_MATCH_RADIUS)
        elif self._particles and self._last:
            then, edge = self._last
            edge.extend(tracked)
            if self.lost or then.to(local).exceeds(*_UPDATE_STEP):
                uncertainty = (
                    edge.uncertainty()._replace(sigmas=_LOST_SIGMAS)
                    if self.lost
                    else edge.uncertainty()
                )
                self._particles.move(then.to(local), uncertainty.root())
                reach = _WIDE_MATCH_RADIUS if self.lost else _MATCH_RADIUS
                self._update(self._particles, tracked, uncertainty.loosely(), reach)
        else:
            return None
        pose = self._map_from_local @ local
        return LaserFix(pose, 0, pose, self._spread)

    def keyframes(self) -> Array:
        return np.zeros((1, 3))

    def painter(self) -> Painter:
        return lambda: self._grid

    def figures(self) -> dict[str, object]:
        return {"fit": round(self.fit, 2)} if self._particles else {}

    def _update(
        self, particles: Particles, tracked: TrackedScan, sigmas: tuple[float, float], reach: float
    ) -> None:
        surfaces = tracked.oriented_scan.surfaces
        particles.weigh(self._grids, surfaces, sigmas, reach)
        best, weights = np.array(particles.best_pose), particles.weights
        offsets = particles.poses - best
        offsets[:, 2] = wrapped(offsets[:, 2])
        # The mean is steadier, but between two groups of particles it fits nowhere.
        both = self._grids.match(surfaces, np.array([best + weights @ offsets, best]), sigmas, 0.0)
        chosen = int(both.scores[1] > both.scores[0] + 0.05)
        self.fit = float(both.scores[chosen]) if len(surfaces) >= _MIN_POINTS else 1.0
        pose = self._map_from_grid @ both.pose(chosen)
        self._map_from_local = pose @ tracked.local_from_base.inverse()
        self._spread = np.cov(self._map_from_grid.axes @ offsets.T, aweights=weights, ddof=0)
        particles.resample(self._count)
        self._last = tracked.local_from_base, OdometryEdge(tracked)
