"""What a capability leaves for the next process of its node, and what the last one left."""

from typing import Any

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import seconds_text


class Handover:
    """Both hold what JSON can. Only a live node stores `left`, and fills `inherited`."""

    def __init__(self) -> None:
        self.stored = False
        """Whether leaving anything is worth the work."""
        self.left: dict[str, Any] = {}
        self.inherited: dict[str, Any] = {}
        self.news = ""
        """What was made of the inheritance, until diagnostics have taken it."""

    def clear(self) -> None:
        self.left, self.inherited = {}, {}

    def leave_pose(self, edge: Edge, on_tf: bool) -> None:
        pose = edge.parent_from_child
        self.left = {
            "stamp": int(edge.stamp),
            "frames": [edge.parent, edge.child],
            "pose": [float(number) for number in (*pose.translation, *pose.rotation)],
            "on_tf": on_tf,
        }

    def take_pose(self, parent: str, child: str, stamp: int) -> Edge | None:
        """The inherited pose, once, if it joins these frames and time has not gone back since."""
        last = self.inherited
        if last.get("frames") != [parent, child]:
            return None
        self.inherited = {}
        if last["stamp"] > stamp:
            return None
        gap = seconds_text(stamp - last["stamp"], 1)
        self.news = f"{parent} carries on from its last pose, without the {gap} s of motion since"
        pose = Pose.from_quaternion(last["pose"][:3], last["pose"][3:])
        return Edge(parent, child, pose, last["stamp"], static=False)
