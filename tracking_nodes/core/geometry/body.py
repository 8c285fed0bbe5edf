"""Finds the robot's own root frame in TF, and whether something else moves it."""

from itertools import pairwise
from typing import NamedTuple

from tracking_nodes.core.geometry.transform_tree import TransformTree

UNSCALED = "_unscaled"
"""Ends the name of the frame that poses of unknown scale are in."""
_WORLDS = ("map", "world", "earth")


class Body(NamedTuple):
    root: str
    owner: str
    """The frame that another publisher hangs the robot from, such as `odom`; "" if none does."""
    moving: bool
    """Whether that publisher is odometry, rather than a fixed transform."""


def is_world(frame: str) -> bool:
    name = frame.rpartition("/")[2]
    return name in _WORLDS or name.startswith("odom")


def find_body(tree: TransformTree, frame: str, odom_frame: str) -> Body:
    """The highest frame above `frame` that belongs to the robot rather than to the world."""
    frames = tree.ancestry(frame)
    for below, above in pairwise(frames):
        if above == odom_frame or is_world(above):
            return Body(below, above, tree.newest(below) is not None)
    return Body(frames[-1], "", moving=False)
