"""The checks of fusion's rig. A fault of the camera withholds only what needs the camera."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tracking_nodes.core.estimation.motion_check import MotionCheck
from tracking_nodes.core.estimation.motion_verdicts import Comparison
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.lidar_check import LidarCheck
from tracking_nodes.core.fusion.motion import SweepMotion
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.lidar.sweep import Sweep
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.mount_cure import with_mount
from tracking_nodes.core.stream.readings import Cloud, Image, Scan
from tracking_nodes.core.verdicts import ODOMETRY, Aspect, Verdict
from tracking_nodes.core.vision.camera_motion_check import CALLED, NAME, CameraMotionCheck

_LEAD = SECOND // 2
"""Without odometry, the LiDAR's motion is measured from so long before the camera's."""


class RigChecks:
    def __init__(self, tree: TransformTree, values: Mapping[str, Any], thorough: bool) -> None:
        self._tree, self._values, self._thorough = tree, values, thorough
        self._lidar: LidarCheck | None = None
        self._camera: CameraMotionCheck | None = None
        self._pair: MotionCheck | None = None
        """The camera against the LiDAR, along the LiDAR's axes. Only while there is no odometry."""
        self._reckoned = Pose()
        self._source: tuple[str, str] | None = None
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
        source = "scan" if isinstance(reading, Scan) else "points", reading.frame
        if not self._lidar or (source != self._source and len(sweep.points)):
            self._lidar = LidarCheck(
                self._tree, source[0], sweep.planar, self._values, self._thorough
            )
            self._source, self._pair = source, None
        self._fixed = fixed
        self._lidar.add(reading, sweep, motion, fixed)
        if self._pair:
            self._reckoned = self._lidar.reckon(self._reckoned)

    def add_image(
        self,
        image: Image,
        frame: str,
        view: CameraView,
        camera_from_view: Callable[[], Pose],
        motion: SweepMotion,
        movers: Callable[[], Sequence[Box]],
    ) -> None:
        """Call it after `add_sweep`. An image may be given for several sweeps."""
        if not self._camera or frame != self._camera_frame:
            self._camera = CameraMotionCheck(self._tree, self._values, self._thorough)
            self._camera_frame, self._pair = frame, None
        self._stamp, placed = image.stamp, motion.pose(frame, image.stamp)
        if motion.has_odometry:
            self._pair = None
            self._camera.add(image, view.lens, camera_from_view, placed, movers)
        else:
            mount = motion.fixed_from_lidar.inverse() @ placed
            self._camera.add(image, view.lens, camera_from_view, self._reckoned @ mount, movers)
            self._compare_with_lidar(mount)
        self._camera.compare(frame, self._fixed, image.stamp)

    def conclude(self) -> None:
        if self._lidar:
            self._lidar.conclude()
        if self._camera:
            self._camera.odometry.conclude()
        if self._pair and self._thorough:
            self._pair.conclude(self._stamp)

    def verdicts(self) -> list[Verdict]:
        """The LiDAR measures odometry's turns better than the camera does."""
        found = self._lidar.verdicts() if self._lidar else []
        camera = self._camera.verdicts() if self._camera else []
        if self._pair and self._source:
            axes, frame = self._source[1], self._camera_frame
            pair = [with_mount(one, self._tree, axes, frame) for one in self._pair.verdicts()]
            camera = [one for one in camera if one.aspect is Aspect.MOTION] + pair
        return found + [one for one in camera if one.sensor != ODOMETRY]

    def _compare_with_lidar(self, lidar_from_camera: Pose) -> None:
        assert self._lidar and self._camera
        camera, lidar, stamp = self._camera.steps, self._lidar.steps, self._stamp
        if not self._pair:
            comparison = Comparison(NAME, CALLED, self._lidar.called, values=self._values)
            self._pair = MotionCheck(comparison, camera.path, lidar.path)
            self._pair.thorough = self._thorough
        if camera.is_due(stamp + _LEAD):
            lidar.hurry(stamp)
        if self._pair.is_due(stamp):
            self._pair.remount(lidar_from_camera, stamp)
            self._pair.test(stamp)
        if self._pair.withholds:
            camera.hurry(stamp)
