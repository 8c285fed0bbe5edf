"""What `target_locator` says about one set of boxes."""

from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.readings import PoseEstimate


class TargetEstimate(NamedTuple):
    estimate: PoseEstimate | None
    withheld: str
    """Why there is no estimate."""
    box: Box | None = None
    seen: Array | None = None
    """`camera_from_target`"""
    lens: Lens | None = None
    edge: Edge | None = None
    path_due: bool = False
    """Whether the recent path is to be shown again."""
