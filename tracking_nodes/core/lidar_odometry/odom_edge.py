"""Decides whether `lidar_odometry` owns the edge from `odom`, and whose it is otherwise."""

from contextlib import suppress

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.edge_claim import LIDAR_WATCH, EdgeClaim
from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry

_SILENT = SECOND
"""A publisher that has given way is gone once it has been silent for this long."""
_SAME = 1e-7
"""Metres and radians within which an edge on TF is the camera's own pose."""


class LidarOdomEdge(EdgeClaim):
    """Wheels come first, then this node, then `laser_slam` and `visual_odometry`."""

    def __init__(self, tree: TransformTree, enabled: bool) -> None:
        super().__init__(LIDAR_WATCH)
        self._tree, self._enabled = tree, enabled

    def reset(self) -> None:
        super().reset()
        self._held: list[Edge] = []
        self._camera_until = -1
        """Up to this stamp, the edge on TF is that of `visual_odometry`."""

    def watch_camera(self, body: Body, poses: tuple[Odometry, ...]) -> None:
        """The camera's first pose may equal the wheels', but no later one does."""
        for one in poses[-1:] if body.moving else ():
            with suppress(TransformError):
                on_tf = self._tree.lookup(body.owner, one.child, one.stamp)
                if one.twist.any() and max(on_tf.distance(one.pose)) < _SAME:
                    self._camera_until = one.stamp + _SILENT

    def has_rival(self, body: Body, stamp: int) -> bool:
        """Whether TF has the robot's pose from a publisher that will not give way."""
        newest = self._tree.newest(body.root)
        if not body.owner or newest is None:
            return bool(body.owner)
        gone = self.watched and newest < stamp - _SILENT
        return newest > self._camera_until and not gone

    def send(self, edge: Edge, body: Body) -> tuple[Edge, ...]:
        """Those from the time of listening follow at its end, so that TF has no gap."""
        self.obstacle = ""
        if self._enabled and self.has_rival(body, edge.stamp):
            self._give_way(body)
        if self.obstacle or not self._enabled:
            self._held = []
            return ()
        self._held.append(edge)
        self._watch(edge.stamp)
        if not (self.watched or body.owner):
            return ()
        self.claim()
        edges, self._held = self._held, []
        return tuple(one for one in edges if one.child == edge.child)
