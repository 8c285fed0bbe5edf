"""How an odometry comes to own the edge from `odom`: by watching TF for longer than its betters."""

from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.stamps import SECOND

LIDAR_WATCH, CAMERA_WATCH = 3 * SECOND // 10, SECOND
"""How long each watches for another owner. Wheels come first, then the LiDAR, then the camera."""


class EdgeClaim:
    def __init__(self, watch: int) -> None:
        self._left = watch
        self.reset()

    def reset(self) -> None:
        self.obstacle = ""
        """Why the edge is not sent."""
        self._stamp: int | None = None

    @property
    def watched(self) -> bool:
        """Whether TF has been watched for long enough."""
        return self._left <= 0

    def claim(self) -> None:
        """An edge that was this node's before a restart need not be watched for an owner."""
        self._left = 0

    def _watch(self, stamp: int) -> None:
        self._left -= 0 if self._stamp is None else stamp - self._stamp
        self._stamp = stamp

    def _give_way(self, body: Body) -> None:
        self.obstacle = f"{body.owner} -> {body.root} has another publisher"
