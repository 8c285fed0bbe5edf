"""Finds the robot's own root frame in TF, and whether something else moves it."""

from itertools import pairwise
from typing import NamedTuple

from tracking_nodes.core.errors import DataError
from tracking_nodes.core.geometry.pose import Pose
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


def require_own_frame(frame: str) -> None:
    """Points in a frame of the world no longer say where they were seen from."""
    if is_world(frame):
        raise DataError(
            f"the points are in {frame}, not in their sensor's frame; use the driver's own topic"
        )


def find_body(tree: TransformTree, frame: str, odom_frame: str) -> Body:
    """The highest frame above `frame` that belongs to the robot rather than to the world."""
    frames = tree.ancestry(frame)
    for below, above in pairwise(frames):
        if above == odom_frame or is_world(above):
            return Body(below, above, tree.newest(below) is not None)
    return Body(frames[-1], "", moving=False)


class LateMount:
    """Notices when TF hangs what was taken for the robot's root from a further frame."""

    def __init__(self) -> None:
        self._root = ""

    def has_come(self, tree: TransformTree, sensor: str, root: str) -> bool:
        """A root that sinks again is not followed, since a frame with two parents does both."""
        come = self._root != root and self._root in tree.ancestry(sensor)
        if come or not self._root:
            self._root = root
        return come


def not_optical(camera: str, body_from_camera: Pose) -> str:
    """A warning if images seem to be stamped with the camera's link, or else nothing."""
    if body_from_camera.rotation_matrix[2, 2] > 0.7 and "optical" not in camera:
        return (
            f"{camera} does not look like an optical frame: its z axis points up, not ahead; "
            "unless the camera does look up, stamp the images with its optical frame"
        )
    return ""
