"""A map as RViz shows it. Path and points are thinned evenly, so that they stay small."""

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.stream.readings import Cloud, Marker, Markers, Path, Reading

PATH, POINTS, GRAPH = "slam/path", "slam/points", "slam/graph"
KINDS: dict[str, type[Reading]] = {PATH: Path, POINTS: Cloud, GRAPH: Markers}
MOST_POSES = 1000
MOST_POINTS = 50_000

_XYZ = np.dtype([(axis, np.float32) for axis in "xyz"])
_STYLES = {
    "odometry": ((0.35, 0.6, 1.0), 0.01),
    "loops": ((0.1, 0.85, 0.3), 0.03),
    "dropped loops": ((1.0, 0.2, 0.2), 0.03),
}


def displays(global_map: GlobalMap, frame: str, stamp: int) -> dict[str, Reading]:
    """By topic. Those of an empty map clear what was shown before."""
    stamps, poses = global_map.path()
    shown = np.linspace(0, len(stamps) - 1, min(len(stamps), MOST_POSES)).round().astype(int)
    points = unstructured_to_structured(global_map.points(MOST_POINTS), _XYZ)
    return {
        PATH: Path(stamp, frame, stamps[shown], poses[shown]),
        POINTS: Cloud(stamp, frame, points),
        GRAPH: Markers(stamp, frame, _constraints(global_map, poses[:, :3, 3])),
    }


def _constraints(global_map: GlobalMap, positions: Array) -> tuple[Marker, ...]:
    ends: dict[str, list[int]] = {name: [] for name in _STYLES}
    for constraint in global_map.constraints:
        name = (
            "odometry"
            if not constraint.matches
            else "loops"
            if constraint.kept
            else "dropped loops"
        )
        ends[name] += constraint.first, constraint.second
    return tuple(
        Marker(name, "lines", positions[ends[name]], *style) for name, style in _STYLES.items()
    )
