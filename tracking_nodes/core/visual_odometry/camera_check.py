"""Compares the camera's own motion with TF's odometry, and a gyro's turns with the camera's."""

from collections.abc import Mapping
from typing import Any

from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.ego_motion_check import EgoMotionCheck
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.visual_odometry.camera_inputs import RGBD, STEREO
from tracking_nodes.core.visual_odometry.camera_mount import CameraMount
from tracking_nodes.core.visual_odometry.run import SeenStep

_SCALES = {
    RGBD: {"scaled": "depth", "scale_source": "its depth", "scale_parameter": "depth.scale"},
    STEREO: {
        "scaled": "right",
        "scale_source": "the stereo baseline",
        "scale_cure": "correct the baseline in the right camera's P",
    },
}


class CameraCheck(EgoMotionCheck):
    def __init__(
        self, tree: TransformTree, mode: str, values: Mapping[str, Any], thorough: bool
    ) -> None:
        self.mode = mode
        scale: dict[str, Any] = _SCALES.get(mode, {})
        comparison = MotionComparison("image", "the camera", values=values, **scale)
        super().__init__(tree, comparison, thorough)

    def record(
        self, inputs: SyncedInputs, mount: CameraMount, seen: SeenStep | None, odom_frame: str
    ) -> None:
        image, root = inputs.trigger, mount.body.root
        if seen:
            view = mount.rig.camera_from_view
            step = view @ Pose.from_matrix(seen.last_view_from_view) @ view.inverse()
            self.path.add_step(seen.since, image.stamp, step)
            if self.imu.frame:
                body = inputs.transforms[root, image.frame]
                self.imu.turns.add_step(seen.since, image.stamp, body @ step @ body.inverse())
        self._compare(image, root, odom_frame)
