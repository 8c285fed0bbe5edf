"""A map as RViz shows it. Path and points are thinned evenly, so that they stay small."""

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.stream.readings import Cloud, Marker, Markers, Path, Reading

PATH, POINTS, GRAPH = "slam/path", "slam/points", "slam/graph"
MOST_POSES = 1000
"""In the displayed path, so that its message does not grow with the map."""
MOST_POINTS = 50_000
"""In the displayed cloud: 600 kB of xyz."""

_XYZ = np.dtype([(axis, np.float32) for axis in "xyz"])
_STYLES = {
    "odometry": ((0.35, 0.6, 1.0), 0.01),
    "loops": ((0.1, 0.85, 0.3), 0.03),
    "dropped loops": ((1.0, 0.2, 0.2), 0.03),
}


def display(global_map: GlobalMap, frame: str, stamp: int, topic: str) -> Reading:
    """That of an empty map clears what was shown before."""
    if topic == POINTS:
        return Cloud(stamp, frame, unstructured_to_structured(global_map.points(MOST_POINTS), _XYZ))
    stamps, poses = global_map.path()
    if topic == GRAPH:
        return Markers(stamp, frame, _constraints(global_map, poses[:, :3, 3]))
    shown = np.linspace(0, len(stamps) - 1, min(len(stamps), MOST_POSES)).round().astype(int)
    return Path(stamp, frame, stamps[shown], poses[shown])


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
