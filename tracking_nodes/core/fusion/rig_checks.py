"""The checks of fusion's rig. A fault of the camera withholds only what needs the camera."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.fusion import topics
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.lidar_check import SampledLidarCheck
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.readings import Cloud, Scan
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, Verdict
from tracking_nodes.core.vision.camera_motion_check import CameraMotionCheck, with_boxes

_LEAD = SECOND // 2
"""Without odometry, the LiDAR's motion is measured from so long before the camera's."""


class RigChecks:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        self._tree, self._values, self._thorough = tree, values, thorough
        self._lidar: SampledLidarCheck | None = None
        self._camera: CameraMotionCheck | None = None
        self._pair: MotionCheck | None = None
        """The camera against the LiDAR, along the LiDAR's axes. Only while there is no odometry."""
        self._reckoned = self._mount = Pose()
        self._source = "", ""
        """The LiDAR's input and its frame."""
        self._camera_frame, self._fixed, self._stamp = "", "", 0

    @property
    def lidar_is_wrong(self) -> bool:
        return bool(self._lidar and self._lidar.withholds)

    @property
    def camera_is_wrong(self) -> bool:
        return any(one and one.withholds for one in (self._camera, self._pair))

    def add_sweep(
        self, reading: Cloud | Scan, sweep: Sweep, motion: SweepMotion, fixed: str
    ) -> None:
        name = topics.SCAN.name if isinstance(reading, Scan) else topics.POINTS.name
        if (name, reading.frame) != self._source and len(sweep.points) > 1:
            self._lidar = SampledLidarCheck(
                self._tree, name, sweep.planar, self._values, self._thorough
            )
            self._source, self._pair = (name, reading.frame), None
        self._fixed = fixed
        if self._lidar:
            self._lidar.add(reading, sweep, motion, fixed)
            self._reckoned = self._lidar.reckon(self._reckoned) if self._pair else Pose()

    def add_image(
        self,
        inputs: SyncedInputs,
        frame: str,
        rectified: bool,
        view: CameraView,
        motion: SweepMotion,
        movers: Callable[[], Sequence[Box]],
    ) -> None:
        """Call it after `add_sweep`. An image may be given for several sweeps."""
        if not self._camera or frame != self._camera_frame:
            self._camera = CameraMotionCheck(self._tree, self._values, self._thorough)
            self._camera_frame, self._pair = frame, None
        image, lidar = inputs[topics.IMAGE], motion.fixed_from_lidar
        self._stamp, placed = image.stamp, Pose(lidar.translation) @ view.pose
        if motion.has_odometry:
            self._pair = None
        else:
            placed = self._reckoned @ lidar.inverse() @ placed
        self._camera.add(image, inputs[topics.CAMERA_INFO], rectified, placed, movers)
        compared = self._camera.compare(frame, self._fixed, image.stamp)
        # A camera on a joint moves by itself, which the LiDAR cannot show.
        if self._lidar and not (motion.has_odometry or self._tree.span(self._source[1], frame)):
            self._compare_with_lidar(self._camera, self._lidar, motion, compared)

    def conclude(self) -> None:
        for one in (self._lidar, self._camera):
            if one:
                one.conclude()
        if self._pair and self._thorough:
            self._pair.conclude(self._stamp)

    def verdicts(self) -> list[Verdict]:
        """Odometry is judged by the LiDAR, which measures more of it than the camera does."""
        found = self._lidar.verdicts() if self._lidar else []
        camera = self._camera.verdicts() if self._camera else []
        if self._pair:
            axes, frame = self._source[1], self._camera_frame
            pair = [with_mount(one, self._tree, axes, frame) for one in self._pair.verdicts()]
            camera = [one for one in camera if one.withholds or one.aspect is Aspect.MOTION]
            camera += map(with_boxes, pair)
        known = {one[:2] for one in found if one.withholds}
        return found + [
            one
            for one in camera
            if one.sensor != ODOMETRY or (one.withholds and one[:2] not in known)
        ]

    def _compare_with_lidar(
        self, camera: CameraMotionCheck, lidar: SampledLidarCheck, motion: SweepMotion, due: bool
    ) -> None:
        stamp = self._stamp
        if due or not self._pair:
            mount = motion.fixed_from_lidar.inverse() @ motion.pose(self._camera_frame, stamp)
            if not self._pair or (self._pair.withholds and mount != self._mount):
                comparison = replace(camera.comparison, reference=lidar.comparison.called)
                self._pair = MotionCheck(comparison, camera.path, lidar.path)
                self._pair.thorough = self._thorough
            self._mount = mount
            self._pair.remount(mount, stamp)
            self._pair.test(stamp)
            camera.settle(self._pair.verdicts(), self._pair.fit)
        if camera.is_due(stamp + _LEAD):
            lidar.schedule.expedite(stamp)
        if self._pair.withholds:
            camera.schedule.expedite(stamp)
