"""Keeps a graph's scans up to date: draws new ones, and drops those that they make needless."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from tracking_nodes.core.laser_slam.canvas import GridCanvas
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.loops import LaserLoop
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.tracked import BLIND, TrackedScan
from tracking_nodes.core.laser_slam.views import ScanView, needed, pruned
from tracking_nodes.core.stamps import SECOND

_DRAW_STEP = 0.12, 0.12
"""Metres and radians between scans that are drawn. Less fills the map in, and takes memory."""
_INITIAL_SCANS, _MAX_SCANS_PER_KEYFRAME = 5, 10
"""Scans drawn at the start though the robot stands still, and the most drawn per keyframe."""
_RECENT_VIEWS = 100
"""Views from which a blob is taken back once it moves: over 10 m of driving."""
_PRUNE_GROWTH, _PRUNE_FROM = 2.0, 500
"""Views are pruned when they have grown by this factor, and are so many. It costs a redraw."""
_PRUNED_PER_SCAN = 20
"""Views that are judged in one step, which then takes under a millisecond more."""
_OUTDATED = 0.85
"""A keyframe's scan is replaced if less than this share of a new one fits the keyframes there."""
_AGED = 3600 * SECOND
"""Until then, a poor fit is more likely from another point of view than from a change."""


class Upkeep:
    """Its methods say whether the map's picture has changed."""

    def __init__(self, graph: FloorGraph) -> None:
        self._graph = graph
        self._last = Planar()
        """`local_from_base` of the last scan that was drawn."""
        self._drawn = self._since_key = 0
        self._pruned_to = len(graph.views)
        self._verdicts: Iterator[bool] | None = None
        self._kept: list[bool] = []
        """Of the pruning under way, the newest view first."""

    def draw(self, tracked: TrackedScan, fix: LaserFix) -> bool:
        local = tracked.local_from_base
        if tracked.key:
            self._since_key = 0
        elif self._drawn > _INITIAL_SCANS and (
            self._since_key > _MAX_SCANS_PER_KEYFRAME
            or not self._last.to(local).exceeds(*_DRAW_STEP)
        ):
            return False
        view = ScanView(fix.keyframe, fix.keyframe_from_base, tracked.still_scan)
        self._graph.views.append(view)
        self._last, self._drawn, self._since_key = local, self._drawn + 1, self._since_key + 1
        return True

    def retract(self, blobs: Sequence[int]) -> bool:
        """Takes blobs that have turned out to move from the scans that they were in."""
        views, changed = self._graph.views, False
        for at in range(len(views))[-_RECENT_VIEWS:] if blobs else ():
            view = views[at]
            if (scan := view.oriented_scan.without(blobs)) is not view.oriented_scan:
                views[at], changed = view._replace(oriented_scan=scan), True
        return changed

    def refresh(self, tracked: TrackedScan, loop: LaserLoop, saved: int) -> None:
        """Where the furniture has moved, later visits are matched to what is there now.

        The first `saved` keyframes are of earlier runs.
        """
        keyframes = self._graph.keyframes
        old, firm = keyframes[loop.keyframe], np.hypot(*loop.uncertainty.slack) < BLIND
        aged = loop.keyframe < saved or tracked.stamp - old.stamp > _AGED
        if firm and aged and loop.score < _OUTDATED and not old.fixed:
            scan = tracked.still_scan.moved(loop.keyframe_from_base)
            keyframes[loop.keyframe] = replace(old, oriented_scan=scan)

    def prune(self) -> bool:
        """Does a little of the work in each call."""
        graph = self._graph
        if self._verdicts is None:
            if len(graph.views) < max(_PRUNE_FROM, _PRUNE_GROWTH * self._pruned_to):
                return False
            self._verdicts = needed(list(graph.views), graph.poses, graph.resolution)
        self._kept += (judged := list(islice(self._verdicts, _PRUNED_PER_SCAN)))
        if judged:
            return False
        graph.views[: len(self._kept)] = compress(graph.views, self._kept[::-1])
        self._verdicts, self._kept, self._pruned_to = None, [], len(graph.views)
        return True


def warm_up(scan: OrientedScan) -> None:
    """Draws and prunes one scan."""
    graph = FloorGraph()
    graph.poses, graph.views = np.zeros((1, 3)), [ScanView(0, Planar(), scan)]
    GridCanvas().paint(graph)
    pruned(graph.views, graph.poses, graph.resolution)
