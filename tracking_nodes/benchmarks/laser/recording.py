"""A recording whose first part has made a map, for trials of localising in that map.

The reference for a pose is the node's own map of the whole recording.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.benchmarks.laser.trials import Driver
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.laser_slam import topics
from tracking_nodes.core.laser_slam.grids import FINE, Grids
from tracking_nodes.core.laser_slam.mapper import LaserFix
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.laser_slam.result import LaserEstimate
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Grid, Scan, Transforms
from tracking_nodes.sources.open_source import open_source

_MAPPED = 0.6
"""The share of a recording that makes the map."""
_ON_ROUTE = 0.5
"""Metres from the mapped route within which the robot is on it."""
_BASE = "base"


class RecordedScan(NamedTuple):
    scan: Scan
    odom_from_base: Planar
    map_from_base: Planar


class MappedRecording(NamedTuple):
    name: str
    real: bool
    mount: Pose
    moments: list[RecordedScan]
    grid: Grid

    @property
    def mapped(self) -> list[RecordedScan]:
        return self.moments[: round(_MAPPED * len(self.moments))]

    def stretch(self, start: int, length: int) -> list[RecordedScan]:
        end = self.moments[start].scan.stamp + length
        return list(takewhile(lambda one: one.scan.stamp < end, self.moments[start:]))

    def on_route(self) -> list[int]:
        """The moments that are on the mapped route."""
        route = np.array([one.map_from_base[:2] for one in self.mapped])
        gaps = KDTree(route).query([one.map_from_base[:2] for one in self.moments])[0]
        return np.flatnonzero(gaps < _ON_ROUTE).tolist()

    def play(
        self, driver: Driver, moments: Sequence[RecordedScan]
    ) -> Iterator[tuple[LaserEstimate, Planar]]:
        """Each result, with the reference for its pose."""
        driver.slam.tree.add(Edge(_BASE, "scanner", self.mount))
        references = {one.scan.stamp: one.map_from_base for one in moments}
        for scan, odom_from_base, _ in moments:
            wheels = Edge("odom", _BASE, odom_from_base.spatial, scan.stamp, static=False)
            for reading in (Transforms(scan.stamp, "", (wheels,)), replace(scan, frame="scanner")):
                for result in driver.feed(reading):
                    yield result, references[result.tracked.stamp]


def record(name: str | Path, most_scans: int | None = None) -> MappedRecording:
    driver, rows, fixes = Driver({}), [], list[LaserFix]()
    tree = driver.slam.tree
    with closing(driver.pipeline), open_source(name) as source:
        for _, reading in source.readings({"/scan", "/tf", "/tf_static"} & set(source.topics)):
            for step in feed(driver.pipeline, "scan", reading):
                scan, result = step.inputs[topics.SCAN], step.result
                body = find_body(tree, scan.frame, "odom")
                fixes[: len(result.revised)] = result.revised
                fixes.append(result.fix)
                wheels = step.inputs.transforms.get((body.owner, body.root))
                rows.append((scan, wheels, result.tracked))
            if most_scans and len(rows) >= most_scans:
                break
        driver.pipeline.finish()
    keyframes, grids, moments = driver.slam.mapper.keyframes().tolist(), Grids(FINE), []
    for index, ((scan, wheels, tracked), fix) in enumerate(zip(rows, fixes, strict=True)):
        pose = Planar(*keyframes[fix.keyframe]) @ fix.keyframe_from_base
        if tracked.key and index < _MAPPED * len(rows):
            grids.insert(tracked.oriented_scan, pose)
        if wheels:
            moments.append(RecordedScan(scan, Planar.of(wheels), pose))
    mount = tree.lookup(body.root, scan.frame, scan.stamp)
    return MappedRecording(Path(name).name, isinstance(name, Path), mount, moments, grids.picture())


def carried(last: RecordedScan, moments: Sequence[RecordedScan]) -> list[RecordedScan]:
    """They follow `last` at once, and the wheels notice nothing."""
    delay = last.scan.stamp + SECOND // 5 - moments[0].scan.stamp
    shift = last.odom_from_base @ moments[0].odom_from_base.inverse()
    return [
        RecordedScan(replace(scan, stamp=scan.stamp + delay), shift @ wheels, pose)
        for scan, wheels, pose in moments
    ]
