"""What a capability leaves for the next process of its node, and what the last one left."""

from typing import Any

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import seconds_text


class Checkpoint:
    """It holds only what JSON can. Only a live node stores `left`, and fills `inherited`."""

    def __init__(self) -> None:
        self.stored = False
        """Whether leaving anything is worth the work."""
        self.left: dict[str, Any] = {}
        self.inherited: dict[str, Any] = {}
        self.news = ""
        """What was made of the inheritance, until diagnostics have taken it."""
        self.mounts: dict[str, list[Any]] = {}
        """Static TF by child frame. After a restart, DDS may take seconds to deliver it again."""
        self.inherited_mounts: dict[str, list[Any]] = {}
        self.restarted = False
        """Whether the last process ended while the rest of the robot ran on."""
        self.place: list[list[float]] = []
        """The robot's last place in a map. It outlasts a launch, so it is no more than a guess."""

    def clear(self) -> None:
        self.left, self.inherited, self.place = {}, {}, []

    def leave_mount(self, edge: Edge) -> None:
        # A new dictionary, so that whoever stored the last one sees the change.
        self.mounts = self.mounts | {edge.child: [edge.parent, *_numbers(edge.parent_from_child)]}

    def take_mounts(self) -> list[Edge]:
        """Once, those inherited that have not come in again."""
        inherited, self.inherited_mounts = self.inherited_mounts, {}
        return [
            Edge(parent, child, _pose(numbers))
            for child, (parent, *numbers) in inherited.items()
            if child not in self.mounts
        ]

    def leave_pose(self, edge: Edge, on_tf: bool) -> None:
        self.left = {
            "stamp": int(edge.stamp),
            "frames": [edge.parent, edge.child],
            "pose": _numbers(edge.parent_from_child),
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
        return Edge(parent, child, _pose(last["pose"]), last["stamp"], static=False)


def _numbers(pose: Pose) -> list[float]:
    return [float(number) for number in (*pose.translation, *pose.rotation)]


def _pose(numbers: list[float]) -> Pose:
    return Pose.from_quaternion(numbers[:3], numbers[3:])
