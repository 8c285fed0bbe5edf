"""Places the camera among a sweep's points, or says why that cannot be done."""

from contextlib import suppress

import numpy as np

from tracking_nodes.core.diagnostics import Diagnostic, Level, unused_input
from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.frustum_association import Frustum, frustums_of
from tracking_nodes.core.fusion.topics import CAMERA_INFO, DETECTIONS, IMAGE, TRACKED
from tracking_nodes.core.geometry.body import not_optical
from tracking_nodes.core.geometry.lens import Lens, camera_from_view, lens_of
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.lidar.sweep_motion import SweepMotion
from tracking_nodes.core.stream.box_pixels import in_image_pixels
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import CameraInfo, Image, Reading

_SAME_PLACE = 0.01
"""Metres within which two frames are one camera."""


def viewed(inputs: SyncedInputs) -> dict[str, Reading]:
    """By name, the step's inputs that lie in the camera's image."""
    found = {
        "image": inputs.get(IMAGE),
        "detections": inputs.get(DETECTIONS),
        "target": inputs.get(TRACKED),
    }
    return {name: reading for name, reading in found.items() if reading}


def camera_frame(inputs: SyncedInputs) -> str:
    readings = inputs.get(IMAGE), inputs.get(CAMERA_INFO), *viewed(inputs).values()
    return next((one.frame for one in readings if one and one.frame), "")


class CameraPlacement:
    def __init__(self) -> None:
        self.warnings: dict[str, Diagnostic] = {}
        """By subject: what was wrong in the last step."""
        self.frame = ""

    def views(
        self, inputs: SyncedInputs, motion: SweepMotion, rectified: bool
    ) -> dict[str, CameraView]:
        """For each of `viewed` that can be used: the camera at that input's own stamp."""
        self.warnings = {}
        if not (present := viewed(inputs)):
            return {}
        if "image" in present or not self.frame:
            self.frame = camera_frame(inputs)
        try:
            lens = self._lens(inputs.get(CAMERA_INFO), inputs.get(IMAGE), rectified)
            if not self.frame:
                raise DataError("the image has no frame_id; make its driver name its optical frame")
            poses = {name: motion.pose(self.frame, one.stamp) for name, one in present.items()}
        except (DataError, TransformError) as error:
            self.warnings["camera"] = unused_input("camera", error, "the camera")
            return {}
        self._check_mount(motion)
        turn = camera_from_view(inputs[CAMERA_INFO], rectified)
        back = Pose(motion.fixed_from_lidar.translation).inverse()
        return {
            name: CameraView(lens, back @ pose @ turn)
            for name, pose in poses.items()
            if self._is_ours(name, present[name], pose, motion)
        }

    def frustums(
        self, inputs: SyncedInputs, view: CameraView, topic: str, least_score: float
    ) -> list[Frustum]:
        """Of the detections. `topic` is the image's."""
        info = inputs[CAMERA_INFO]
        try:
            found = in_image_pixels(inputs[DETECTIONS], info.width, info.height, topic).detections
        except DataError as error:
            self.warnings["detections"] = unused_input("detections", error)
            return []
        return frustums_of([one for one in found if one.score >= least_score], view)

    def _lens(self, info: CameraInfo | None, image: Image | None, rectified: bool) -> Lens:
        if info is None:
            raise DataError("it has no calibration; calibrate its driver, or set camera_info.file")
        return lens_of(info, rectified, image.pixels if image else None)

    def _is_ours(self, name: str, reading: Reading, pose: Pose, motion: SweepMotion) -> bool:
        """Detectors often name no frame, or one that TF lacks. Those are taken at their word."""
        with suppress(TransformError):
            if reading.frame != self.frame:
                other = motion.pose(reading.frame, reading.stamp)
                if other.distance(pose)[0] > _SAME_PLACE:
                    self.warnings[name] = unused_input(
                        name,
                        f"its boxes are of {reading.frame}, but the image is of {self.frame}; "
                        "remap image to that camera",
                    )
        return name not in self.warnings

    def _check_mount(self, motion: SweepMotion) -> None:
        mount = motion.fixed_from_body.inverse() @ motion.pose(self.frame, motion.stamp)
        rotation = mount.rotation_matrix
        text = not_optical(self.frame, mount)
        inverted = np.abs(rotation[2, 1]) < 0.3 and rotation[1, 2] < -0.9 and rotation[2, 0] > 0.9
        if inverted and not text:
            text = (
                f"the mount of {self.frame} looks inverted: the camera lies on its side, and "
                "would be upright with parent and child swapped; check that transform's direction"
            )
        if text:
            self.warnings["mount"] = Diagnostic(Level.WARN, "mount", text)
