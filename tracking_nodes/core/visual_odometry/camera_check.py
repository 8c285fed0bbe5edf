"""Compares the camera's own motion with TF's odometry, and a gyro's turns with the camera's."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.estimation.motion_verdicts import MotionComparison
from tracking_nodes.core.estimation.odometer import GyroOdometer, PoseOdometer
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.odometry_check import OdometryCheck
from tracking_nodes.core.stream.readings import Imu
from tracking_nodes.core.verdicts import State, Verdict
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


class CameraCheck:
    def __init__(
        self, tree: TransformTree, mode: str, values: Mapping[str, Any], thorough: bool
    ) -> None:
        self.mode, self._tree = mode, tree
        self._path, self._body_turns, self._rates = PoseOdometer(), PoseOdometer(), GyroOdometer()
        scale: dict[str, Any] = _SCALES.get(mode, {})
        comparison = MotionComparison("image", "the camera", values=values, **scale)
        self.odometry = OdometryCheck(tree, comparison, self._path, thorough)
        comparison = MotionComparison(
            "imu",
            "the gyro",
            "the camera",
            scaled="imu",
            scale_parameter="gyro_scale",
            withholds=False,
            gyro=True,
            values=values,
        )
        self._gyro = MotionCheck(comparison, self._rates, self._body_turns)
        self._gyro.thorough = thorough
        self._imu = self._root = ""

    @property
    def path(self) -> PoseOdometer:
        return self._path

    def add_samples(self, samples: Sequence[Imu]) -> None:
        for imu in samples:
            if math.isfinite(sum(imu.rate.tolist())):
                self._rates.add(imu.stamp, imu.rate)
                self._imu = imu.frame

    def record(
        self, inputs: SyncedInputs, mount: CameraMount, seen: SeenStep | None, odom_frame: str
    ) -> None:
        """`odom_frame` is empty if TF's odometry is no evidence, being made from this node's."""
        image, self._root = inputs.trigger, mount.body.root
        if seen:
            view = mount.rig.camera_from_view
            step = view @ Pose.from_matrix(seen.last_view_from_view) @ view.inverse()
            self._path.add_step(seen.since, image.stamp, step)
            if self._imu:
                body = inputs.transforms[self._root, image.frame]
                self._body_turns.add_step(seen.since, image.stamp, body @ step @ body.inverse())
        if odom_frame:
            self.odometry.update(image.frame, odom_frame, image.stamp)
        elif self.odometry.withholds:
            self.odometry.check.acquit(image.stamp)
        if self._imu and self._gyro.is_due(image.stamp):
            with suppress(TransformError):
                self._gyro.remount(
                    self._tree.lookup(self._root, self._imu, image.stamp), image.stamp
                )
                self._gyro.test(image.stamp)

    def conclude(self) -> None:
        self.odometry.conclude()
        if self._gyro.fit:
            self._gyro.conclude(self._rates.newest or 0)

    def verdicts(self) -> list[Verdict]:
        """The gyro is not blamed for what odometry has shown to be the camera's fault."""
        found = self.odometry.verdicts()
        faults = {one.aspect for one in found if one.sensor == "image" and one.state is State.WRONG}
        for one in self._gyro.verdicts() if self._tree.joins(self._imu, self._root) else ():
            if one.aspect not in faults:
                found.append(with_mount(one, self._tree, self._root, self._imu))
        return found
