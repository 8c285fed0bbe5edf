"""The true poses of any frame that is fixed to a body whose own are known."""

from collections.abc import Sequence

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree


def mounted(mounts: Sequence[Edge], body: str, frame: str) -> Pose:
    """`body_from_frame`"""
    tree = TransformTree()
    for edge in mounts:
        tree.add(edge)
    return tree.lookup(body, frame, 0)


def carried(poses: Trajectory, body: str, mounts: Sequence[Edge], frame: str) -> Trajectory | None:
    """The trajectory of `frame` from that of `body`; None if `mounts` do not join the two."""
    try:
        return Trajectory(poses.stamps, poses.poses @ mounted(mounts, body, frame).matrix)
    except TransformError:
        return None
