"""What TF says about the camera at one image: how it is mounted, and where the wheels have it."""

from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.geometry.body import Body
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.vision.rectification import RectifiedRig


class CameraMount(NamedTuple):
    body: Body
    rig: RectifiedRig
    wheels: Pose | None
    """The camera's pose by the wheels' odometry, if there is any."""

    @classmethod
    def at(cls, inputs: SyncedInputs, body: Body, rig: RectifiedRig) -> "CameraMount":
        wheels = inputs.transforms.get((body.owner, inputs.trigger.frame)) if body.moving else None
        return cls(body, rig, wheels)

    def of_view(self, pose: Pose) -> Array:
        """A pose of the camera, as one of its rectified view."""
        return pose.matrix @ self.rig.camera_from_view.matrix

    def wheel_motion(self, tree: TransformTree, camera: str, since: int) -> Array | None:
        """The view's motion by the wheels, which bridges a loss of tracking."""
        if self.wheels is None:
            return None
        try:
            then = tree.lookup(self.body.owner, camera, since)
        except TransformError:
            return None
        camera_from_view = self.rig.camera_from_view.matrix
        return camera_from_view.T @ (then.inverse() @ self.wheels).matrix @ camera_from_view
