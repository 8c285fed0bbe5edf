"""Global localisation: keeps the places in a finished map that the last stretch of the way fits.

The rays of the last keyframes are joined by odometry. `GlobalSearch` proposes places for them, and
each is refined by matching, and judged by casting those rays through the map.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.global_search import GlobalSearch, distinct
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.ray_check import END, NORMAL, START, RayCounts, cast, rays_of
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.readings import Grid

_KEYFRAMES = 30
"""That are joined: up to 15 m, over which scan odometry drifts by less than a wall's tolerance."""
_SPACING, _MOST_RAYS = 0.2, 600
"""Metres between the ends of the rays that are kept, and their number. More repeat the patches."""
_PERIOD, _IDLE_PERIOD = 1.0, 5.0
"""Seconds between searches; and at rest or far from the map, when another is unlikely to help."""
_CANDIDATES = 100
"""From each search. In real offices the true place is among the first 20."""
_MATCHED, _MATCH_SIGMAS, _MATCH_RADIUS = 100, (0.3, 0.1), 0.3
"""Points that refine a candidate, and how far off it may be, in metres and radians."""
_PER_HIT, _PER_ACROSS, _PER_CONFLICT, _PER_UNMAPPED = 0.4, 1.2, -2.5, -0.3
"""A patch's support for a place. Any corridor offers hits, so those across it count for more."""
_UNMAPPED_PER_CONFLICT = 3
"""The most unmapped patches that count for each conflict. A wrong place hides its conflicts beyond
the map, but never all. A place without any is simply at the map's edge."""
_CORRIDOR = 6
"""The most hits that count for each one across them."""
_ENOUGH = 36.0
"""Support that locates the robot. The best place in another real building has under 25."""
_MARGIN = 6
"""Conflicts beyond the best place's that rule a rival out: two doors that were shut."""
_LEAST_SHARE = 0.5
"""Of the best place's hits. A rival with fewer lies mostly beyond the map."""
_CHANGED = 0.2
"""Conflicts for each hit that moved furniture may cause at the true place."""


class Place(NamedTuple):
    map_from_local: Planar
    counts: RayCounts

    @property
    def support(self) -> float:
        counts = self.counts
        return (
            _PER_HIT * min(counts.hits, _CORRIDOR * counts.across)
            + _PER_ACROSS * counts.across
            + _PER_CONFLICT * counts.conflicts
            + _PER_UNMAPPED * min(counts.unmapped, _UNMAPPED_PER_CONFLICT * counts.conflicts)
        )

    def rivals(self, best: "Place") -> bool:
        """Only walls rule a place out. People do not, nor that less of it has been mapped."""
        ours, theirs = self.counts, best.counts
        return (
            ours.hits >= _LEAST_SHARE * theirs.hits
            and ours.hits + ours.unmapped >= (1 - _CHANGED) * theirs.hits
            and ours.wall_conflicts < theirs.wall_conflicts + _MARGIN
        )


class GridRelocaliser:
    def __init__(self, grid: Grid, grids: Grids, background: Background) -> None:
        """`grids` holds the walls of `grid`, from its corner."""
        self._grid, self._grids, self._background = grid, grids, background
        self._map_from_grid, self._search = Planar.of(grid.origin), GlobalSearch(grid)
        self._keyframes: deque[tuple[Planar, Array]] = deque(maxlen=_KEYFRAMES)
        self._searched: TrackedScan | None = None
        self._moved = False
        self._rays = np.zeros((0, 4), complex)
        """Those that were last judged, in the frame of the robot at `_local_from_base`."""
        self._local_from_base = Planar()
        self.places: list[Place] = []
        """The best place, and those that the scans have not ruled out."""

    @property
    def fits(self) -> bool:
        """Whether the best place fits better than chance allows."""
        return bool(self.places) and self.places[0].support >= _ENOUGH

    @property
    def found(self) -> Planar | None:
        """`map_from_local`, if one place is left."""
        return self.places[0].map_from_local if self.fits and len(self.places) == 1 else None

    @property
    def ambiguous(self) -> bool:
        """Whether several places fit, as far as anything has been seen."""
        if len(self.places) < 2:
            return False
        best = self.places[0].counts
        return self.fits or best.conflicts + best.unmapped <= _CHANGED * best.hits

    @property
    def exhausted(self) -> bool:
        """Whether nothing fits, although the robot has driven far enough."""
        return len(self._keyframes) == _KEYFRAMES and not (self.fits or self.ambiguous)

    def forget(self) -> None:
        """The way so far does not join up with what comes next."""
        self._keyframes.clear()
        self._searched, self.places = None, []

    def update(self, tracked: TrackedScan, real_time: bool) -> bool:
        """Whether `places` have been judged anew. Live, a search takes some scans."""
        if tracked.key or not self._keyframes:
            self._keyframes.append((tracked.local_from_base, rays_of(tracked.oriented_scan)))
            self._moved = True
        if not self._searched:
            # A search from before `forget` is left to end, since stopping it costs a new worker.
            self._background.take(real_time)
        if not self._background.busy and self._is_due(tracked):
            self._searched, self._moved = tracked, False
            points = _surfaces(self._joined(tracked))[:, :2]
            self._background.start(self._search.search, points, _CANDIDATES, real_time=real_time)
        if not self._searched or (hypotheses := self._background.take(real_time)) is None:
            return False
        base_from_local = self._searched.local_from_base.inverse()
        candidates = [one.map_from_base @ base_from_local for one in hypotheses]
        self._rays, self._local_from_base = self._joined(tracked), tracked.local_from_base
        places = self._judged([one.map_from_local for one in self.places] + candidates)
        self.places = places[:1] + [one for one in places[1:] if one.rivals(places[0])]
        del self.places[_CANDIDATES:]
        return True

    def refutes(self, map_from_local: Planar) -> bool:
        """Whether a place has more conflicts than changes explain, while another one fits."""
        if not self.fits:
            return False
        counts, best = self._judged([map_from_local])[0].counts, self.places[0].counts
        return counts.wall_conflicts >= max(best.wall_conflicts + _MARGIN, _CHANGED * counts.hits)

    def _is_due(self, tracked: TrackedScan) -> bool:
        seconds = (tracked.stamp - self._searched.stamp) / SECOND if self._searched else math.inf
        return seconds >= (_PERIOD if self._moved and not self.exhausted else _IDLE_PERIOD)

    def _joined(self, tracked: TrackedScan) -> Array:
        """The newest ray to each spot, in the robot's frame."""
        parts = [rays_of(tracked.oriented_scan)]
        for pose, seen in reversed(self._keyframes):
            x, y, yaw = tracked.local_from_base.to(pose)
            parts.append(rays := seen.copy())
            rays[:, [START, END, NORMAL]] *= np.exp(1j * yaw)
            rays[:, [START, END]] += complex(x, y)
        rays = np.concatenate(parts)
        kept = np.unique((rays[:, END] / _SPACING).round(), return_index=True)[1]
        return rays[kept[:: len(kept) // _MOST_RAYS + 1]]

    def _judged(self, candidates: list[Planar]) -> list[Place]:
        """Each `map_from_local` is refined. The best is first, and no place comes twice."""
        if not candidates:
            return []
        local, grid, rays = self._local_from_base, self._grid, self._rays
        starts = np.array([self._map_from_grid.to(one @ local) for one in candidates])
        few = _surfaces(rays[:: len(rays) // _MATCHED + 1])
        poses = self._grids.match(few, starts, _MATCH_SIGMAS, _MATCH_RADIUS).poses
        places = [
            Place(
                self._map_from_grid @ pose @ local.inverse(),
                cast(grid.cells, grid.resolution, pose, rays),
            )
            for pose in map(Planar._make, poses.tolist())
        ]
        order = np.argsort([-one.support for one in places], kind="stable")
        return [places[at] for at in order[distinct(poses[order], len(order))]]


def _surfaces(rays: Array) -> Array:
    return np.ascontiguousarray(rays[:, [END, NORMAL]]).view(float)
