"""The edge from `map` to `odom`, and whether loop closure may send it."""

from dataclasses import replace

from tracking_nodes.core.geometry.body import UNSCALED, Body, find_body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Odometry


class MapEdge:
    def __init__(self, tree: TransformTree) -> None:
        self.obstacle = ""
        """Why it is not sent."""
        self._tree = tree
        self._edge: Edge | None = None

    def lookups(self, odometry: Odometry) -> list[tuple[str, str]]:
        """The edge is computed against TF's odometry, whoever publishes that."""
        body = self._body(odometry)
        return [(body.owner, odometry.child)] if body.owner else []

    def odometry_on_tf(self, inputs: SyncedInputs, odometry: Odometry) -> Pose | None:
        return inputs.transforms.get((self._body(odometry).owner, odometry.child))

    def update(
        self,
        odometry: Odometry,
        on_tf: Pose | None,
        map_from_base: Pose | None,
        map_frame: str,
        metric: bool,
    ) -> None:
        """`metric` is whether the map is."""
        body = self._body(odometry)
        odom, self.obstacle = body.owner or odometry.frame, ""
        if odometry.frame.endswith(UNSCALED):
            self.obstacle = "odometry has no scale"
        elif not metric:
            self.obstacle = "the map has no scale"
        elif odom == map_frame or len(self._tree.ancestry(odom)) > 1:
            self.obstacle = f"another publisher places {body.root if odom == map_frame else odom}"
        if self.obstacle or not map_from_base:
            self._edge = None
        elif pose := on_tf if body.owner else odometry.pose:
            self._edge = Edge(map_frame, odom, map_from_base @ pose.inverse())

    def stamped(self, odometry: Odometry, post_date: float) -> Edge | None:
        """The latest correction, stamped to cover the newest odometry."""
        if not self._edge:
            return None
        stamp = max(odometry.stamp, self._tree.newest(self._body(odometry).root) or 0)
        return replace(self._edge, stamp=stamp + nanoseconds(post_date), static=False)

    def _body(self, odometry: Odometry) -> Body:
        return find_body(self._tree, odometry.child, odometry.frame)
