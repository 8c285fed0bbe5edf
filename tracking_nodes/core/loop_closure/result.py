"""What `loop_closure` says about one pose of odometry."""

from dataclasses import dataclass

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.loop_closure.fixes import Fix


@dataclass(frozen=True, eq=False)
class Localised:
    stamp: int
    map_from_base: Pose | None
    """None until it is known where in the map the robot is."""
    edge: Edge | None
    fixes: tuple[Fix, ...]
    """New ones. With odometry's poses they give every frame's final pose: see `fixes.in_map`."""
