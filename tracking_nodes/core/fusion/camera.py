"""Places the camera among a sweep's points, or says why that cannot be done."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.motion import SweepMotion
from tracking_nodes.core.geometry.body import not_optical
from tracking_nodes.core.geometry.lens import Lens, camera_from_view, lens_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import CameraInfo, Image

VIEWED = ("image", "detections", "target")
"""The inputs that are in the camera's pixels."""
_SAME_PLACE = 0.01


def camera_frame(readings: Mapping[str, Any]) -> str:
    names = ("image", "camera_info", *VIEWED)
    return next((readings[n].frame for n in names if n in readings and readings[n].frame), "")


class CameraPlacement:
    def __init__(self) -> None:
        self.warnings: dict[str, str] = {}
        """By subject: what was wrong in the last step."""
        self._frame = ""

    def views(
        self, readings: Mapping[str, Any], motion: SweepMotion, rectified: bool
    ) -> dict[str, CameraView]:
        """For each input of `VIEWED` that can be used: the camera at that input's own stamp."""
        self.warnings = {}
        if not (present := [name for name in VIEWED if name in readings]):
            return {}
        if "image" in readings or not self._frame:
            self._frame = camera_frame(readings)
        try:
            lens = self._lens(readings.get("camera_info"), readings.get("image"), rectified)
            if not self._frame:
                raise DataError("the image has no frame_id; make its driver name its optical frame")
            poses = {name: motion.pose(self._frame, readings[name].stamp) for name in present}
        except (DataError, TransformError) as error:
            self.warnings["camera"] = f"the camera is not used: {error}"
            return {}
        self._check_mount(motion)
        turn = camera_from_view(readings["camera_info"], rectified)
        back = Pose(motion.fixed_from_lidar.translation).inverse()
        return {
            name: CameraView(lens, back @ pose @ turn)
            for name, pose in poses.items()
            if self._is_ours(name, readings[name], pose, motion)
        }

    def _lens(self, info: CameraInfo | None, image: Image | None, rectified: bool) -> Lens:
        if info is None:
            raise DataError("it has no calibration; calibrate its driver, or set camera_info.file")
        return lens_of(info, rectified, image.pixels if image else None)

    def _is_ours(self, name: str, reading: Any, pose: Pose, motion: SweepMotion) -> bool:
        """Detectors often name no frame, or one that TF lacks. Those are taken at their word."""
        with suppress(TransformError):
            if reading.frame != self._frame:
                other = motion.pose(reading.frame, reading.stamp)
                if other.distance(pose)[0] > _SAME_PLACE:
                    self.warnings[name] = (
                        f"{name} is not used: its boxes are of {reading.frame}, but the image is "
                        f"of {self._frame}; remap image to that camera"
                    )
        return name not in self.warnings

    def _check_mount(self, motion: SweepMotion) -> None:
        mount = motion.fixed_from_body.inverse() @ motion.pose(self._frame, motion.stamp)
        rotation = mount.rotation_matrix
        if text := not_optical(self._frame, mount):
            self.warnings["mount"] = text
        elif np.abs(rotation[2, 1]) < 0.3 and rotation[1, 2] < -0.9 and rotation[2, 0] > 0.9:
            self.warnings["mount"] = (
                f"the mount of {self._frame} looks inverted: the camera lies on its side, and "
                "would be upright with parent and child swapped; check that transform's direction"
            )
