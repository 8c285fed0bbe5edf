"""The `target_locator` capability."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, ParameterError, TransformError
from tracking_nodes.core.estimation.covariance import symmetric
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens, camera_from_view, is_rectified, lens_of
from tracking_nodes.core.geometry.matrices import inverse
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.box_pixels import in_image_pixels
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.output_frame import OutputFrame, refuse_lapse
from tracking_nodes.core.stream.readings import Boxes, Image, PoseEstimate
from tracking_nodes.core.target import topics
from tracking_nodes.core.target.alignment import TargetTemplate
from tracking_nodes.core.target.display import PoseTrail
from tracking_nodes.core.target.ground_intersection import measure_on_ground
from tracking_nodes.core.target.measurement import PoseMeasurement, PoseSolver, WithheldError
from tracking_nodes.core.target.odometry_drift import OdometryDrift
from tracking_nodes.core.target.parameters import ON_GROUND, LocatorParameters
from tracking_nodes.core.target.pose_fit import PoseFit
from tracking_nodes.core.target.result import TargetEstimate
from tracking_nodes.core.target.track import PoseTrack
from tracking_nodes.core.verdicts import Verdict
from tracking_nodes.core.vision import two_view
from tracking_nodes.core.vision.camera_motion_check import CameraMotionCheck

_MEMORY = SECOND // 2
"""After this long without a pose, the track starts anew."""
_MOST_BOXES = 3
"""Candidates tried in one image. Each that fails costs a full search."""


class TargetLocator(Capability[TargetEstimate]):
    NAME = "target_locator"
    PARAMETERS = LocatorParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: LocatorParameters

    def __init__(self, parameters: LocatorParameters) -> None:
        super().__init__(parameters)
        self.shape = None if parameters.shape in ON_GROUND else parameters.flat()
        self._solver = self.shape and PoseSolver(self.shape, None, parameters.gamma)
        self.counts: Counter[str] = Counter()
        """Of the reasons for withholding a pose. The empty one counts the poses."""
        self._output = OutputFrame(self.tree, self.checkpoint, parameters.fixed_frame)
        self.reset()

    def files(self) -> list[File]:
        name = self.parameters.picture
        return [File("target_pictures", name, self.use_picture)] if name else []

    def use_picture(self, pixels: Array) -> None:
        """The BGRA content of the parameter `picture`."""
        if not self.shape:
            raise ParameterError("picture is for a flat target; give its shape and size too")
        picture = TargetTemplate(pixels, self.shape)
        if picture.plain:
            raise ParameterError("picture is too plain to align; leave it out, to use the outline")
        self._solver = PoseSolver(self.shape, picture, self.parameters.gamma)

    def reset(self) -> None:
        self._track: PoseTrack | None = None
        self._frame, self._withheld, self._warning = "", "", ""
        self._output.restart()
        self.trail = PoseTrail()
        self._check = CameraMotionCheck(self.tree, self.values, self.thorough)
        self._drift = OdometryDrift(self.tree)

    def expects_odometry(self, inputs: SyncedInputs) -> bool:
        fixed, body, _ = self._frames(inputs)
        return self._output.expects_odometry(fixed, body, inputs.trigger.stamp)

    def transforms_wanted(self, inputs: SyncedInputs) -> list[tuple[str, str]]:
        fixed, body, camera = self._frames(inputs)
        return [(frame, camera) for frame in (fixed, body, self._output.name) if frame]

    def process(self, inputs: SyncedInputs) -> TargetEstimate:
        boxes, image = inputs[topics.DETECTIONS], inputs[topics.IMAGE]
        info = inputs[topics.CAMERA_INFO]
        rectified = is_rectified(self.parameters.images, self.topics.get("image", ""))
        boxes = in_image_pixels(boxes, info.width, info.height, self.topics.get("image", ""))
        lens = lens_of(info, rectified, image.pixels)
        frame, placed, output_from_frame = self._place_camera(inputs)
        if fault := self._rig_fault(inputs, boxes, rectified, frame, placed):
            self._track, self._frame, self._withheld = None, frame, fault
            self.counts[fault] += 1
            return TargetEstimate(None, fault)
        frame_from_camera = placed.matrix @ camera_from_view(info, rectified).matrix
        track, stamp = self._track, boxes.stamp
        if track and (frame != self._frame or not 0 < stamp - track.stamp < _MEMORY):
            self._track = None
        self._frame = frame
        located = TargetEstimate(None, self._no_box(boxes))
        for box in self._candidates(boxes, lens, frame_from_camera)[::-1]:
            try:
                located = self._locate(stamp, image, lens, box, frame_from_camera)
                break
            except WithheldError as reason:
                located = located if located.box else TargetEstimate(None, str(reason), box)
        located = self._in_output_frame(located, output_from_frame)
        self._withheld = located.withheld
        self.counts[located.withheld] += 1
        return located._replace(
            path_due=bool(located.estimate and self.trail.add(located.estimate))
        )

    def finish(self) -> None:
        self._check.conclude()

    def verdicts(self) -> list[Verdict]:
        return self._check.verdicts()

    @classmethod
    def warm_up(cls) -> None:
        two_view.warm_up()

    def figures(self) -> dict[str, object]:
        return {"poses": self.counts[""], "fixed_frame": self._output.name}

    def diagnostics(self) -> list[Diagnostic]:
        if not self._frame:
            return []
        text = f"no pose: {self._withheld}" if self._withheld else f"located in {self._output.name}"
        never = not self.counts[""] and self._withheld != _NO_BOX
        found = [Diagnostic(Level.WARN if never else Level.OK, "target", text)]
        return found + [Diagnostic(Level.WARN, "odometry", self._warning)] * bool(self._warning)

    def _frames(self, inputs: SyncedInputs) -> tuple[str, str, str]:
        """The fixed frame, if there is one, the robot's and the camera's."""
        camera = (
            inputs[topics.IMAGE].frame or inputs[topics.CAMERA_INFO].frame or inputs.trigger.frame
        )
        body = find_body(self.tree, camera, self.parameters.fixed_frame)
        return self.parameters.fixed_frame or body.owner, body.root, camera

    def _rig_fault(
        self,
        inputs: SyncedInputs,
        boxes: Boxes,
        rectified: bool,
        frame: str,
        placed: Pose,
    ) -> str:
        """Why the camera's own motion rules out a pose. Without odometry, nothing can."""
        check, image, (fixed, _, camera) = self._check, inputs[topics.IMAGE], self._frames(inputs)
        if frame == fixed:
            info, found = inputs[topics.CAMERA_INFO], boxes.detections
            check.add(image, info, rectified, placed, lambda: [one.box for one in found])
        check.compare(camera, self.parameters.fixed_frame, image.stamp)
        if not check.withholds:
            return ""
        fault = next(one for one in check.verdicts() if one.withholds)
        return f"the check of {fault.sensor} {fault.aspect.value} has failed"

    def _place_camera(self, inputs: SyncedInputs) -> tuple[str, Pose, Pose | None]:
        """The frame to track in, `frame_from_camera`, and if it is known `output_from_frame`."""
        fixed, body, camera = self._frames(inputs)
        if not camera:
            raise DataError("the image has no frame_id; make its driver name its optical frame")
        output, stamp = self._output, inputs.trigger.stamp
        output.settle(fixed, body, stamp)
        stated = inputs.events(topics.ODOMETRY)
        self._drift.follow(find_body(self.tree, camera, fixed), stamp, stated)
        poses = {frame: pose for (frame, _), pose in inputs.transforms.items()} | {camera: Pose()}
        try:
            refuse_lapse(self.tree, body, stamp)
        except TransformError:
            poses.pop(fixed, None)
        frame = next(frame for frame in (fixed, body, camera) if frame in poses)
        lapse = fixed and frame != fixed
        self._warning = f"TF does not place {camera} in {fixed} at present" if lapse else ""
        if output.name == frame:
            return frame, poses[frame], Pose()
        known = poses.get(output.name)
        return frame, poses[frame], known and known @ poses[frame].inverse()

    def _in_output_frame(
        self, located: TargetEstimate, output_from_frame: Pose | None
    ) -> TargetEstimate:
        if not (estimate := located.estimate):
            return located
        frame, settings = self._output.name, self.parameters
        if output_from_frame is None:
            return located._replace(estimate=None, withheld=f"TF does not reach {frame}")
        if frame != estimate.frame:
            turn = np.kron(np.eye(2), output_from_frame.rotation_matrix)
            pose, covariance = (
                output_from_frame @ estimate.pose,
                turn @ estimate.covariance @ turn.T,
            )
            estimate = PoseEstimate(estimate.stamp, frame, pose, covariance)
        drift = self._drift.covariance(estimate, settings.odometry_drift)
        estimate = replace(estimate, covariance=estimate.covariance + drift)
        edge = Edge(frame, settings.target_frame, estimate.pose, estimate.stamp, static=False)
        return located._replace(estimate=estimate, edge=edge if settings.publish_tf else None)

    def _no_box(self, boxes: Boxes) -> str:
        if labels := ", ".join(sorted({repr(one.label) for one in boxes.detections})[:3]):
            return f"the boxes are of {labels}, but label is {self.parameters.label!r}"
        return _NO_BOX

    def _candidates(self, boxes: Boxes, lens: Lens, frame_from_camera: Array) -> list[Box]:
        """The likeliest last: by their score, or by how near they are to the track."""
        found = [one for one in boxes.detections if self.parameters.label in ("", one.label)]
        found.sort(key=lambda one: one.score)
        if self._track:
            place = (inverse(frame_from_camera) @ self._track.expected(boxes.stamp))[None, :3, 3]
            pixel = np.nan_to_num(lens.project(place)[0])
            found.sort(key=lambda one: -math.dist(one.box.centre, pixel))
        return [one.box for one in found[-_MOST_BOXES:]]

    def _locate(
        self, stamp: int, image: Image, lens: Lens, box: Box, camera: Array
    ) -> TargetEstimate:
        settings, track = self.parameters, self._track
        measurement: PoseMeasurement
        if self._solver:
            expected = inverse(camera) @ track.expected(stamp) if track else None
            measurement = self._solver.measure(image.pixels, lens, box, expected)
        else:
            measurement = measure_on_ground(box, lens, camera, settings)
        turn = np.kron(np.eye(2), camera[:3, :3])
        fits = [
            PoseFit(camera @ fit.pose, turn @ fit.covariance @ turn.T, fit.residuals, fit.cost)
            for fit in measurement.fits
        ]
        if track is None:
            symmetry = self._solver.symmetry if self._solver else math.inf
            track = self._track = PoseTrack(stamp, fits, symmetry)
        elif not track.add(stamp, fits, settings.agility):
            raise WithheldError("it is too far from its track; if it is that quick, raise agility")
        covariance = track.covariance
        covariance[:3, :3] += turn[:3, :3] @ measurement.bias @ turn[:3, :3].T
        pose = Pose.from_matrix(track.pose)
        estimate = PoseEstimate(stamp, self._frame, pose, symmetric(covariance))
        seen = inverse(camera) @ track.pose
        return TargetEstimate(estimate, "", box, seen, lens)


_NO_BOX = "there is no box"
