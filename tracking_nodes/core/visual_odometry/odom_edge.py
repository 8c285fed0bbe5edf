"""Decides whether odometry sends its edge on TF."""

from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.visual_odometry.parameters import OdometryParameters
from tracking_nodes.core.visual_odometry.run import NO_SCALE

_LISTEN = SECOND
"""How long TF is watched for another owner of the edge, before this node takes it."""


class OdomEdge:
    def __init__(self, parameters: OdometryParameters) -> None:
        self._parameters = parameters
        self._watched = 0
        self.reset()

    def reset(self) -> None:
        self.obstacle = ""
        """Why it is not sent."""
        self._stamp: int | None = None

    def claim(self) -> None:
        """An edge that was this node's before a restart need not be watched for an owner."""
        self._watched += _LISTEN

    def of(
        self, inputs: SyncedInputs, body: Body, scale: str, odom_from_camera: Pose
    ) -> Edge | None:
        image, settings = inputs.trigger, self._parameters
        self._watched += image.stamp - (self._stamp or image.stamp)
        self._stamp = image.stamp
        if settings.publish_tf == "never":
            self.obstacle = ""
            return None
        if body.owner:
            self.obstacle = f"{body.owner} -> {body.root} has another publisher"
        elif scale == NO_SCALE and settings.publish_tf != "unscaled":
            self.obstacle = "the scale is unknown; add depth, a right camera, wheels or a LiDAR"
        elif body.root == image.frame != settings.base_frame or not body.root:
            self.obstacle = f"{image.frame!r} has no mount in TF; add one, or name it as base_frame"
        else:
            self.obstacle = ""
            if self._watched >= _LISTEN:
                pose = odom_from_camera @ inputs.transforms[body.root, image.frame].inverse()
                return Edge(settings.odom_frame, body.root, pose, image.stamp, static=False)
        return None
