"""Decides whether `lidar_odometry` owns the edge from `odom`, and whose it is otherwise."""

from contextlib import suppress

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Odometry

_LISTEN = 3 * SECOND // 10
"""How long TF is watched for wheels. The other nodes watch for longer, and so give way."""
_SILENT = SECOND
"""A publisher that has given way is gone once it has been silent for this long."""
_SAME = 1e-7
"""Metres and radians within which an edge on TF is the camera's own pose."""


class OdomEdge:
    """Wheels come first, then this node, then `laser_slam` and `visual_odometry`."""

    def __init__(self, tree: TransformTree, enabled: bool) -> None:
        self._tree, self._enabled = tree, enabled
        self.owned = False
        self._has_owned = False
        self.reset()

    def reset(self) -> None:
        self.obstacle = ""
        """Why it is not sent."""
        self._held: list[Edge] = []
        self._camera_until = -1
        """Up to this stamp, the edge on TF is that of `visual_odometry`."""

    def claim(self) -> None:
        """An edge that was this node's before a restart need not be watched for an owner."""
        self._has_owned = True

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
        gone = self._has_owned and newest < stamp - _SILENT
        return newest > self._camera_until and not gone

    def send(self, edge: Edge, body: Body) -> tuple[Edge, ...]:
        """Those from the time of listening follow at its end, so that TF has no gap."""
        rival = self._enabled and self.has_rival(body, edge.stamp)
        self.obstacle = f"{body.owner} -> {body.root} has another publisher" if rival else ""
        self._held = [*self._held, edge] if self._enabled and not rival else []
        listened = bool(self._held) and edge.stamp - self._held[0].stamp >= _LISTEN
        self.owned = bool(self._held) and (listened or self._has_owned or bool(body.owner))
        if not self.owned:
            return ()
        edges, self._held, self._has_owned = self._held, [], True
        return tuple(one for one in edges if one.child == edge.child)
