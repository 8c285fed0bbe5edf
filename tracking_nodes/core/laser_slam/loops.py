"""Detects loops: by matching where the robot should be, or by a wide search after drift."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam import wide_search
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, Uncertainty, Ways
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.odometry_edge import MATCH_SIGMAS
from tracking_nodes.core.laser_slam.planar import Planar, wrapped
from tracking_nodes.core.laser_slam.scan_odometry import WINDOW
from tracking_nodes.core.laser_slam.tracked import BLIND, TrackedScan, weakest

_MAX_DISTANCE = 3.0
"""How far from a keyframe, in metres and radians together, the robot can still be matched to it."""
_NEIGHBOURS = 8
"""Keyframes to either side of a keyframe that are matched to with it."""
_SMALL_DRIFT, _MODERATE_DRIFT = 0.5, 4.0
"""Metres. Up to the first, one match closes a loop; up to the second, several local ones."""
_MIN_SCORE, _MIN_POINTS = 0.55, 20
"""The share of a scan that must fit, and its least size. With less, chance fits close loops."""
_MAX_VISITS = 2
"""Earlier visits to a place that a keyframe is matched to. Each costs a submap and a match."""
_MATCH_RADIUS = 0.3
"""Metres within which a point finds a surface. A match that moves further is rejected."""
_LOOP_DRIFT = 0.03
"""Metres of drift that a loop adds to a path through it, for the error of its match."""
_MIN_SEARCH_RADIUS, _MAX_SEARCH_RADIUS = 3.0, 20.0
"""Metres. The wide search may look beyond the drift, so that it notices repeated structure."""
_SEARCH_EVERY = 3
"""Keyframes between wide searches, which are slow. A candidate is checked at every keyframe."""
_QUERY_KEYFRAMES, _MOST_VIEWS = 10, 80
"""Keyframes in the query, and in the map at the least radius. More are less ambiguous, but slow."""
_CONFIRMATIONS = 3
"""Keyframes in a row that must agree on a wide loop, since a wrong one folds the map."""
_AGREEMENT = 0.2, 0.05
"""Metres and radians within which they agree. It allows for odometry's drift between them."""


class LaserLoop(NamedTuple):
    keyframe: int
    keyframe_from_base: Planar
    uncertainty: Uncertainty
    score: float = 1.0
    """The share of the scan that fits."""
    wide: bool = False


def best_fit(loops: Sequence[LaserLoop]) -> float:
    return max((loop.score for loop in loops), default=0.0)


class LoopFinder:
    def __init__(self, graph: FloorGraph) -> None:
        self._graph = graph
        self._witnessed: list[Planar] = []
        """`map_from_local` according to each of the last wide searches, while they agree."""

    def find(
        self, keyframes: Sequence[TrackedScan], serial: int, expected: Planar, ways: Ways
    ) -> list[LaserLoop]:
        """For the last of `keyframes`, whose number is `serial`."""
        graph, tracked = self._graph, keyframes[-1]
        old = (graph.serials <= serial - WINDOW) & np.isfinite(ways.drifts)
        if len(tracked.oriented_scan.surfaces) < _MIN_POINTS:
            return []
        loops = []
        costs = np.where(old & (ways.drifts <= _SMALL_DRIFT), self._distances(expected), np.inf)
        for _ in range(_MAX_VISITS):
            keyframe = int(costs.argmin())
            if costs[keyframe] < _MAX_DISTANCE:
                loop = self._match(tracked, keyframe, expected, old)
                loops += [loop] if loop else []
                costs[np.abs(graph.serials - graph.serials[keyframe]) < WINDOW] = np.inf
        if not tracked.degenerate and (self._witnessed or serial % _SEARCH_EVERY == 0):
            adrift = old & (ways.drifts > _SMALL_DRIFT)
            loop = self._firmly(tracked, expected, adrift & (ways.drifts <= _MODERATE_DRIFT), old)
            loop = loop or self._search(keyframes, expected, ways, adrift, old)
            if self._confirmed(loop, tracked) and loop:
                loops.append(loop._replace(wide=True))
        return loops

    def _distances(self, pose: Planar) -> Array:
        offsets = self._graph.poses - pose
        return np.hypot(offsets[:, 0], offsets[:, 1]) + np.abs(wrapped(offsets[:, 2])) / 2

    def _match(
        self, tracked: TrackedScan, keyframe: int, expected: Planar, old: Array
    ) -> LaserLoop | None:
        graph = self._graph
        from_local = graph.keyframes[keyframe].local_from_base.inverse()
        around = np.flatnonzero(
            old & (np.abs(graph.serials - graph.serials[keyframe]) <= _NEIGHBOURS)
        )
        others = (graph.keyframes[one] for one in around)
        grids = Grids.of_surfaces(
            (from_local @ it.local_from_base, it.oriented_scan) for it in others
        )
        start = graph.pose(keyframe).to(expected)
        matches = grids.match(
            tracked.oriented_scan.surfaces, np.array([start]), (0.2, 0.1), _MATCH_RADIUS
        )
        if matches.scores[0] < _MIN_SCORE or start.to(matches.pose()).exceeds(_MATCH_RADIUS, 0.1):
            return None
        sigma, axis = weakest(matches.along_robot())
        slack = _SMALL_DRIFT if sigma > BLIND else sigma
        uncertainty = Uncertainty(MATCH_SIGMAS, slack * axis, _LOOP_DRIFT)
        return LaserLoop(keyframe, matches.pose(), uncertainty, float(matches.scores[0]))

    def _firmly(
        self, tracked: TrackedScan, pose: Planar, among: Array, old: Array
    ) -> LaserLoop | None:
        """A match to the nearest of these keyframes, if it holds in every direction."""
        costs = np.where(among, self._distances(pose), np.inf)
        if costs.min() > _MAX_DISTANCE:
            return None
        loop = self._match(tracked, int(costs.argmin()), pose, old)
        return loop if loop and np.linalg.norm(loop.uncertainty.slack) <= BLIND else None

    def _search(
        self,
        keyframes: Sequence[TrackedScan],
        expected: Planar,
        ways: Ways,
        adrift: Array,
        old: Array,
    ) -> LaserLoop | None:
        graph, tracked = self._graph, keyframes[-1]
        apart = np.hypot(*(graph.poses[:, :2] - expected[:2]).T)
        reachable = adrift & (apart < _MAX_DISTANCE + np.minimum(ways.drifts, _MAX_SEARCH_RADIUS))
        if not reachable.any():
            return None
        drift = float(ways.drifts[reachable].max())
        reach = min(max(drift, _MIN_SEARCH_RADIUS), _MAX_SEARCH_RADIUS)
        shown = np.flatnonzero(adrift & (apart < reach + wide_search.SIGHT / 2))
        most = _MOST_VIEWS * reach / _MIN_SEARCH_RADIUS
        shown = shown[:: int(len(shown) / most) + 1].tolist()
        seen = (
            tracked.local_from_base.to(one.local_from_base).apply(one.oriented_scan.surfaces[:, :2])
            for one in list(keyframes)[-_QUERY_KEYFRAMES:]
        )
        views = ((graph.pose(one), graph.keyframes[one].oriented_scan) for one in shown)
        turn = min(0.1 + 0.06 * drift, 0.7)
        found = wide_search.search(views, np.concatenate(list(seen)), expected, reach, turn)
        if not found or not (loop := self._firmly(tracked, found, adrift, old)):
            return None
        allowed = ways.spread(loop.keyframe) + _MATCH_RADIUS * np.eye(2)
        offset = np.linalg.solve(allowed, np.subtract(found, expected)[:2])
        return loop if np.linalg.norm(offset) <= 1 else None

    def _confirmed(self, loop: LaserLoop | None, tracked: TrackedScan) -> bool:
        """Whether enough keyframes in a row have found the same."""
        if loop is None:
            self._witnessed = []
            return False
        pose, local = (
            self._graph.pose(loop.keyframe) @ loop.keyframe_from_base,
            tracked.local_from_base,
        )
        agreeing = [one for one in self._witnessed if not pose.to(one @ local).exceeds(*_AGREEMENT)]
        self._witnessed = [*agreeing, pose @ local.inverse()]
        if len(self._witnessed) < _CONFIRMATIONS:
            return False
        self._witnessed = []
        return True
