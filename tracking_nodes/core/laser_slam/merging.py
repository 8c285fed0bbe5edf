"""Joins two finished maps: finds where the second lies in the first, and closes loops there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.laser_slam.backdrop import graph_of, overlaid
from tracking_nodes.core.laser_slam.canvas import GridCanvas
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph, optimised
from tracking_nodes.core.laser_slam.global_search import GlobalSearch
from tracking_nodes.core.laser_slam.grids import Grids
from tracking_nodes.core.laser_slam.joining import Joined, join
from tracking_nodes.core.laser_slam.laser_map import LaserMap
from tracking_nodes.core.laser_slam.overlap import Overlap, Walls
from tracking_nodes.core.laser_slam.picture import FREE, values_at
from tracking_nodes.core.laser_slam.planar import Planar, composed
from tracking_nodes.core.laser_slam.ray_check import OCCUPIED_THRESHOLD
from tracking_nodes.core.laser_slam.views import ScanView
from tracking_nodes.core.stream.readings import Grid

_QUERIES, _QUERY_KEYFRAMES, _HYPOTHESES = 32, 5, 4
"""Places of the second map that are searched for, keyframes to either side, and results kept."""
_SEARCH_ERROR, _SEARCH_RADIUS = (0.3, 0.1), 0.4
"""A search's sigmas in metres and radians, and the metres within which its result is matched."""
_RIVAL_SHARE, _RIVAL_GAP = 0.8, (1.0, 0.2)
"""A place is ambiguous if one with this share of its score is so many metres or radians away."""


class Merged(NamedTuple):
    laser_map: LaserMap
    joined: Joined
    first_from_second: Planar
    overlap: Overlap


def merge(first: LaserMap, second: LaserMap, guess: Planar | None = None) -> Merged:
    """In the first map's frame. Where they differ, the second counts as the newer.

    `guess` is roughly the second's frame in the first's. Raises DataError unless they overlap.
    """
    old, new = graph_of(first), graph_of(second)
    seed, first_from_second = _place(first.grid, second.grid, new, guess)
    loose = new.copy()
    loose.keyframes = [replace(one, fixed=False) for one in new.keyframes]
    joined = join(old, loose, seed, first_from_second)
    graph = joined.graph
    graph.apply(*optimised(*graph.job()))
    backdrop = None
    if new.backdrop:
        first_from_second = _fix_backdrop(joined, new, len(old.keyframes))
        origin = (first_from_second @ Planar.of(new.backdrop.origin)).spatial
        backdrop = replace(new.backdrop, origin=origin)
        graph.backdrop = overlaid(old.backdrop, backdrop, graph.resolution)
        graph.painted = np.vstack([old.painted, first_from_second.apply(new.painted)])

    walls = Walls(_drawn(graph, graph.views[: len(old.views)], old.backdrop))
    others = Walls(_drawn(graph, graph.views[len(old.views) :], backdrop))
    overlap = walls.overlap(others, Planar())
    if guess and overlap.score <= 0:
        raise DataError(f"the maps do not overlap at that pose: {overlap}")
    if not guess and overlap.score < walls.enough(others):
        raise DataError(f"the maps do not overlap: at best {overlap}; if they do, give the pose")
    return Merged(LaserMap(GridCanvas().paint(graph), graph), joined, first_from_second, overlap)


def _drawn(graph: FloorGraph, views: list[ScanView], backdrop: Grid | None) -> Grid:
    """One map's part of the joined graph."""
    part = FloorGraph(backdrop.resolution if backdrop else graph.resolution)
    part.poses, part.views, part.backdrop = graph.poses, views, backdrop
    return GridCanvas().paint(part)


def _place(first: Grid, second: Grid, new: FloorGraph, guess: Planar | None) -> tuple[int, Planar]:
    """A keyframe of the second map that lies in the first, and `first_from_second` there."""
    walls, others = Walls(first), Walls(second)
    found = [
        (walls.overlap(others, first_from_second), seed, first_from_second)
        for seed, first_from_second in _candidates(first, new, guess)
    ]
    if not found:
        where = "lies in the first at that pose" if guess else "fits the first"
        raise DataError(f"the maps do not overlap: no part of the second {where}")
    best, seed, first_from_second = max(found, key=lambda one: one[0].score)
    place = first_from_second @ new.pose(seed)
    for overlap, _, other in found if not guess and best.score >= walls.enough(others) else ():
        elsewhere = place.to(other @ new.pose(seed)).exceeds(*_RIVAL_GAP)
        if elsewhere and overlap.score > _RIVAL_SHARE * best.score:
            poses = (
                ",".join(f"{value:.2f}" for value in one) for one in (first_from_second, other)
            )
            raise DataError(
                f"the second map fits the first in look-alike places, at {' and at '.join(poses)}; "
                "give the right pose"
            )
    return seed, first_from_second


def _candidates(first: Grid, new: FloorGraph, guess: Planar | None) -> list[tuple[int, Planar]]:
    """Parts of the second map are searched for, since the whole may overlap little."""
    search, map_from_grid = GlobalSearch(first), Planar.of(first.origin)
    grids = Grids.of_walls(first.cells >= OCCUPIED_THRESHOLD, first.resolution)
    count, found = len(new.keyframes), []
    for seed in np.unique(np.linspace(0, count - 1, _QUERIES, dtype=int)).tolist():
        pose, around = new.pose(seed), range(count)[max(seed - _QUERY_KEYFRAMES, 0) :]
        scans = (
            new.keyframes[one].oriented_scan.moved(pose.to(new.pose(one)))
            for one in around[: 2 * _QUERY_KEYFRAMES + 1]
        )
        surfaces = np.concatenate([scan.surfaces for scan in scans])
        if guess:
            places = [guess @ pose]
        else:
            places = [one.map_from_base for one in search.search(surfaces[:, :2], _HYPOTHESES)]
        for place in places:
            start = np.array([map_from_grid.to(place)])
            match = grids.match(surfaces[::2], start, _SEARCH_ERROR, _SEARCH_RADIUS)
            if values_at(first, np.array([place[:2]]))[0] == FREE:
                found.append((seed, map_from_grid @ match.pose() @ pose.inverse()))
    return found


def _fix_backdrop(joined: Joined, new: FloorGraph, given: int) -> Planar:
    """A picture moves as a whole, so its keyframes are fixed at their best rigid fit."""
    graph, fixed = joined.graph, [at for at, one in enumerate(new.keyframes) if one.fixed]
    now = np.array([graph.pose(home) @ step for home, step in joined.homes])[fixed]
    then = new.poses[fixed]
    yaw = float(np.angle(np.exp(1j * (now[:, 2] - then[:, 2])).sum()))
    x, y = (now[:, :2] - Planar(yaw=yaw).apply(then[:, :2])).mean(axis=0).tolist()
    if len(graph.keyframes) > given:
        graph.poses = graph.poses.copy()
        graph.poses[np.add(fixed, given)] = composed(np.array([x, y, yaw]), then)
        for at in fixed:
            graph.keyframes[given + at] = replace(graph.keyframes[given + at], fixed=True)
        graph.apply(*optimised(*graph.job()))
    return Planar(x, y, yaw)
