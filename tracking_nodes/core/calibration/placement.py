"""Which one edge of a robot's tree a calibration changes."""

from collections.abc import Collection

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree

_STILL = 1e-3
"""Metres, and radians."""


class ExtrinsicFrames:
    """A recording's TF, each edge as it was first seen."""

    def __init__(self) -> None:
        self._edges: dict[str, Edge] = {}
        self._moved: set[str] = set()
        self._tree = TransformTree()

    def add(self, edge: Edge) -> None:
        """A static edge replaces what was known of its child."""
        if edge.static or edge.child not in self._edges:
            self._edges[edge.child] = edge
            self._moved.discard(edge.child)
            self._tree.add(Edge(edge.parent, edge.child, edge.parent_from_child))
        elif (
            max(self._edges[edge.child].parent_from_child.distance(edge.parent_from_child)) > _STILL
        ):
            self._moved.add(edge.child)

    def has_parent(self, frame: str) -> bool:
        return frame in self._edges

    def between(self, target: str, source: str) -> Pose | None:
        try:
            return self._tree.lookup(target, source, 0)
        except TransformError:
            return None

    def edge_for(self, camera: str, lidar: str, camera_from_lidar: Pose) -> Edge:
        """The edge that gives the two this relation, and leaves every other edge as it is."""
        if not camera or not lidar or camera == lidar:
            raise TransformError(
                f"the images are in the frame {camera!r} and the LiDAR's points in {lidar!r}; "
                "give each sensor a frame_id of its own"
            )
        ours, theirs = self._branch(camera, lidar), self._branch(lidar, camera)
        if self.between(camera, lidar) is None:
            ours, theirs = self._loose(ours), self._loose(theirs)
        elif moved := self._moved.intersection(ours + theirs):
            raise TransformError(
                f"{self._edges[min(moved)]} moves between the sensors during the recording; "
                "keep that joint still"
            )
        if ours:
            return self._edge(ours, theirs, lidar, camera_from_lidar.inverse())
        if theirs:
            return self._edge(theirs, ours, camera, camera_from_lidar)
        raise TransformError(
            f"{camera} and {lidar} hang from moving edges in separate trees; record the static "
            "TF that joins them, or record without /tf"
        )

    def _is_static(self, children: Collection[str]) -> bool:
        return all(self._edges[child].static for child in children if child in self._edges)

    def _branch(self, frame: str, other: str) -> list[str]:
        """From `frame` up, for as long as those are not ancestors of `other`."""
        shared = self._tree.ancestry(other)
        return [one for one in self._tree.ancestry(frame) if one not in shared]

    def _loose(self, branch: list[str]) -> list[str]:
        """A tree that hangs from odometry cannot be mounted on a sensor."""
        return branch if self._is_static(branch) else []

    def _edge(
        self, moved: list[str], fixed: list[str], anchor: str, anchor_from_sensor: Pose
    ) -> Edge:
        sensor, child = moved[0], moved[-1]
        joined = child in self._edges and self._is_static(fixed)
        parent = self._edges[child].parent if joined else anchor
        parent_from_sensor = self._tree.lookup(parent, anchor, 0) @ anchor_from_sensor
        return Edge(parent, child, parent_from_sensor @ self._tree.lookup(sensor, child, 0))
