"""Maps with a particle filter in which each particle has a grid of its own."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.mapper import LaserFix, LaserMapper, Painter
from tracking_nodes.core.laser_slam.odometry_edge import OdometryEdge
from tracking_nodes.core.laser_slam.particles import Particles
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.revisit_drift import RevisitDrift
from tracking_nodes.core.laser_slam.tracked import TrackedScan

_MATCH_RADIUS = 0.2
"""Metres within which a point finds a surface. Small, as scan matching gives the proposal."""


class ParticleSlam(LaserMapper):
    _drift: RevisitDrift
    """From the first scan on."""

    def __init__(self, count: int, resolution: float, keeps_path: bool) -> None:
        """Without `keeps_path` there are no `keyframes`, and only the map takes memory."""
        self._count, self._keeps_path = count, keeps_path
        self._grids = Grids(resolution, count)
        self._particles = Particles(count, Planar())
        self._history: list[tuple[Array | None, Array]] = []
        """For each keyframe: the particles' parents, if they were resampled, and their poses."""
        self._key: tuple[Planar, OdometryEdge] | None = None
        self._resamplings = 0

    @property
    def size(self) -> int:
        return self.revision

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix:
        if self._key:
            self._key[1].extend(tracked)
            self._drift.extend(tracked)
        else:
            self._drift = RevisitDrift(tracked)
        if tracked.key or not self._key:
            self._update(tracked)
            self._drift.visit(tracked, self.revision, self._particles.best_pose)
            self._key = tracked.local_from_base, OdometryEdge(tracked)
        step = self._key[0].to(tracked.local_from_base)
        drift = self._drift.at(tracked)
        return LaserFix(self._particles.best_pose @ step, self.revision - 1, step, drift=drift)

    def keyframes(self) -> Array:
        path, one = [], self._particles.best
        for parents, poses in reversed(self._history):
            path.append(poses[one])
            one = one if parents is None else parents[one]
        return np.array(path[::-1]).reshape(-1, 3)

    def painter(self) -> Painter:
        grid = self._grids.picture(self._particles.best)
        return lambda: grid

    def figures(self) -> dict[str, object]:
        return {"keyframes": self.revision, "resamplings": self._resamplings}

    def _update(self, tracked: TrackedScan) -> None:
        particles, parents = self._particles, None
        if self._key is None:
            particles.poses[:] = tracked.local_from_base
        else:
            uncertainty = self._key[1].uncertainty()
            particles.move(self._key[0].to(tracked.local_from_base), uncertainty.root())
            particles.weigh(
                self._grids, tracked.oriented_scan.surfaces, uncertainty.loosely(), _MATCH_RADIUS
            )
            if (parents := particles.resample(self._count)) is not None:
                self._grids.resample(parents)
                self._resamplings += 1
        scan = tracked.still_scan
        for which, pose in enumerate(particles.poses.tolist()):
            self._grids.insert(scan, pose, which)
        if self._keeps_path:
            self._history.append((parents, particles.poses))
        self.revision += 1
