"""Finds the edge of TF that a user should change, to turn a sensor's frame as it was measured."""

import math
from itertools import pairwise

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.rotations import roll_pitch_yaw
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.verdicts import State, Verdict

_SAME_DEVICE = 0.1
"""Metres within which frames belong to one device, whose driver publishes all but the highest."""


def with_mount(verdict: Verdict, tree: TransformTree, axes: str, sensor: str) -> Verdict:
    """Adds the corrected edge to a fault whose `error` is about the axes of the frame `axes`."""
    if not verdict.error or verdict.state is not State.WRONG:
        return verdict
    try:
        edge = _corrected(tree, axes, sensor, verdict.error)
    except TransformError:
        return verdict
    rpy = roll_pitch_yaw(edge.parent_from_child)
    angles = ", ".join(f"{round(math.degrees(one), 1) + 0.0:g}" for one in rpy)
    cure = f"give {edge} a roll, pitch and yaw of {angles}°"
    if edge.parent == sensor:
        cure = f"stamp its readings with a frame of their own, and {cure}"
    return verdict._replace(cure=cure, mount=edge)


def _corrected(tree: TransformTree, axes: str, sensor: str, error: Pose) -> Edge:
    frames, now = tree.ancestry(sensor), (tree.span(axes, sensor) or (0, 0))[1]
    child = sensor
    for below, frame in pairwise(frames[:-1]):
        moves = tree.newest(below) is not None or tree.newest(frame) is not None
        if moves or frame == axes or frame.rpartition("/")[2].startswith("base"):
            break
        if math.hypot(*tree.lookup(frame, sensor, now).translation) < _SAME_DEVICE:
            child = frame
    if child == frames[-1] or tree.newest(child) is not None:
        return Edge(sensor, "sensor_link", error)
    parent = frames[frames.index(child) + 1]
    axes_from_child = Pose(rotation=tree.lookup(axes, child, now).rotation)
    turned = axes_from_child.inverse() @ error @ axes_from_child
    return Edge(parent, child, tree.lookup(parent, child, now) @ turned)
