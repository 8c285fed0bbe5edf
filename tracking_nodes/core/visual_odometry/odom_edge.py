"""Decides whether odometry sends its edge on TF."""

from tracking_nodes.core.estimation.edge_claim import CAMERA_WATCH, EdgeClaim
from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.visual_odometry.parameters import OdometryParameters
from tracking_nodes.core.visual_odometry.run import NO_SCALE


class CameraOdomEdge(EdgeClaim):
    def __init__(self, parameters: OdometryParameters) -> None:
        super().__init__(CAMERA_WATCH)
        self._parameters = parameters

    def of(
        self, inputs: SyncedInputs, body: Body, scale: str, odom_from_camera: Pose
    ) -> Edge | None:
        image, settings = inputs.trigger, self._parameters
        self._watch(image.stamp)
        if settings.publish_tf == "never":
            self.obstacle = ""
            return None
        if body.owner:
            self._give_way(body)
        elif scale == NO_SCALE and settings.publish_tf != "unscaled":
            self.obstacle = "the scale is unknown; add depth, a right camera, wheels or a LiDAR"
        elif body.root == image.frame != settings.base_frame or not body.root:
            self.obstacle = f"{image.frame!r} has no mount in TF; add one, or name it as base_frame"
        else:
            self.obstacle = ""
            if self.watched:
                pose = odom_from_camera @ inputs.transforms[body.root, image.frame].inverse()
                return Edge(settings.odom_frame, body.root, pose, image.stamp, static=False)
        return None
