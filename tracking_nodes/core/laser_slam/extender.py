"""Begins a run that extends a saved map: maps by itself until it is sure of its place there."""

from collections.abc import Callable, Sequence
from functools import partial

from tracking_nodes.core.laser_slam.backdrop import graph_of
from tracking_nodes.core.laser_slam.canvas import GridCanvas
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.graph_slam import GraphSlam
from tracking_nodes.core.laser_slam.joining import Joined, join
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.localiser import Localiser
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.parameters import LaserParameters
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import TrackedScan
from tracking_nodes.core.stream.background import Background

_SURE = 8
"""Keyframes in a row, about 4 m, for which the place must stay confirmed. A join is for good."""


class Extender(Localiser):
    """Its fixes are a localiser's until there is a `successor`, which then takes the scans."""

    def __init__(
        self,
        saved: LaserMap,
        keyframes: Sequence[TrackedScan],
        settings: LaserParameters,
        background: Background,
    ) -> None:
        super().__init__(
            saved.grid, settings.particles, background if settings.global_search else None
        )
        self._saved, self._saved_graph = saved, graph_of(saved)
        self._successor_of = partial(GraphSlam, keyframes, background=background)
        self._optimiser = background
        self._alone = GraphSlam(keyframes, FloorGraph(saved.grid.resolution), Background())
        self._seeds: list[tuple[float, int, Planar]] = []
        """Of each keyframe since the place was confirmed: its fit, number and `saved_from_own`."""
        self._newest: tuple[TrackedScan, LaserFix] | None = None
        self.joined: Joined | None = None
        self.successor: GraphSlam | None = None

    @property
    def size(self) -> int:
        return self._alone.size

    @property
    def own_fix(self) -> LaserFix:
        """Of the last scan, in this run's own graph. `joined` carries it over."""
        assert self._newest
        return self._newest[1]

    def take(self, tracked: TrackedScan, real_time: bool) -> LaserFix | None:
        own, fix = self._alone.take(tracked, real_time=False), super().take(tracked, real_time)
        self._newest = tracked, own
        if not fix:
            self._seeds = []
        elif tracked.key or not self._seeds:
            saved_from_own = fix.map_from_base @ own.map_from_base.inverse()
            self._seeds.append((self.fit, own.keyframe, saved_from_own))
        return self._hand_over() if len(self._seeds) > _SURE else fix

    def finish(self) -> None:
        if self._seeds:
            self._hand_over()
        else:
            self._alone.finish()

    def snapshot(self) -> Callable[[], LaserMap]:
        if not self._seeds:
            alone = self._alone.snapshot() if self._alone.size > 1 else None
            return lambda: self._saved._replace(unplaced=alone() if alone else None)
        joining = self._joining()

        def joined_map() -> LaserMap:
            graph = joining().graph
            return LaserMap(GridCanvas().paint(graph), graph)

        return joined_map

    def _joining(self) -> Callable[[], Joined]:
        return partial(join, self._saved_graph, self._alone.graph.copy(), *max(self._seeds)[1:])

    def _hand_over(self) -> LaserFix:
        assert self._newest
        self._optimiser.cancel()
        (tracked, own), joined = self._newest, self._joining()()
        self.joined, self.successor = joined, self._successor_of(joined.graph)
        serial = joined.serial + self._alone.serial
        return self.successor.resume(tracked, joined.carry(own), serial, self._saved_graph)
