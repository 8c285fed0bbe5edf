"""The `target_locator` capability."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.body import find_body
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens, camera_from_view, is_rectified, lens_of
from tracking_nodes.core.geometry.matrices import inverse
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Bundle, Input, Role
from tracking_nodes.core.stream.readings import Boxes, CameraInfo, Image, PoseEstimate
from tracking_nodes.core.target.alignment import Picture
from tracking_nodes.core.target.parameters import ON_GROUND, LocatorParameters
from tracking_nodes.core.target.pose_fit import Fit
from tracking_nodes.core.target.sighting import Sighter, Sighting, WithheldError
from tracking_nodes.core.target.station import sight_on_ground
from tracking_nodes.core.target.track import Track

_MEMORY = SECOND // 2
"""After this long without a pose, the track starts anew."""
_MOST_BOXES = 3


class Located(NamedTuple):
    estimate: PoseEstimate | None
    withheld: str
    """Why there is no estimate."""
    box: Box | None = None
    seen: Array | None = None
    """`camera_from_target`"""
    lens: Lens | None = None
    edge: Edge | None = None


class TargetLocator(Capability[Located]):
    NAME = "target_locator"
    PARAMETERS = LocatorParameters
    INPUTS = (
        Input("detections", "detections", Boxes, Role.TRIGGER),
        Input("image", "image", Image, Role.MATCHED),
        Input("camera_info", "camera_info", CameraInfo, Role.LATEST, beside="image"),
    )
    USES_TF = True
    parameters: LocatorParameters

    def __init__(self, parameters: LocatorParameters) -> None:
        super().__init__(parameters)
        self.shape = None if parameters.shape in ON_GROUND else parameters.flat()
        self._sighter = self.shape and Sighter(self.shape, None, parameters.gamma)
        self.counts: Counter[str] = Counter()
        """Of the reasons for withholding a pose. The empty one counts the poses."""
        self.reset()

    def use_picture(self, pixels: Array) -> None:
        """The BGRA content of the parameter `picture`."""
        if not self.shape:
            raise ParameterError("picture is for a flat target; give its shape and size too")
        picture = Picture(pixels, self.shape)
        if picture.plain:
            raise ParameterError("picture is too plain to align; leave it out, to use the outline")
        self._sighter = Sighter(self.shape, picture, self.parameters.gamma)

    def reset(self) -> None:
        self._track: Track | None = None
        self._frame, self._withheld, self._remark = "", "", ""

    def transforms_wanted(self, trigger: Any, readings: Mapping[str, Any]) -> list[tuple[str, str]]:
        camera = _camera_frame(trigger, readings)
        body = find_body(self.tree, camera, self.parameters.fixed_frame)
        frames = self.parameters.fixed_frame or body.owner, body.root
        return [(frame, camera) for frame in frames if frame]

    def process(self, bundle: Bundle) -> Located:
        boxes, image, info = (
            bundle.trigger,
            bundle.readings["image"],
            bundle.readings["camera_info"],
        )
        rectified = is_rectified(self.parameters.images, self.topics.get("image", ""))
        lens = lens_of(info, rectified, image.pixels)
        frame, frame_from_camera = self._place_camera(bundle)
        frame_from_camera = frame_from_camera @ camera_from_view(info, rectified).matrix
        track, stamp = self._track, boxes.stamp
        if track and (frame != self._frame or not 0 < stamp - track.stamp < _MEMORY):
            self._track = None
        self._frame = frame
        located = Located(None, self._no_box(boxes))
        for box in self._candidates(boxes, lens, frame_from_camera)[::-1]:
            try:
                located = self._locate(stamp, image, lens, box, frame_from_camera)
                break
            except WithheldError as reason:
                located = located if located.box else Located(None, str(reason), box)
        self._withheld = located.withheld
        self.counts[located.withheld] += 1
        return located

    def figures(self) -> dict[str, object]:
        return {"poses": self.counts[""], "fixed_frame": self._frame}

    def findings(self) -> list[Finding]:
        if not self._frame:
            return []
        text = f"no pose: {self._withheld}" if self._withheld else f"located in {self._frame}"
        never = not self.counts[""] and self._withheld != _NO_BOX
        found = [Finding(Level.WARN if never else Level.OK, "target", text)]
        return found + [Finding(Level.WARN, "odometry", self._remark)] * bool(self._remark)

    def _place_camera(self, bundle: Bundle) -> tuple[str, Array]:
        """In the fixed frame, or failing that in the robot's own."""
        wanted = self.transforms_wanted(bundle.trigger, bundle.readings)
        if not wanted[-1:] or not wanted[-1][1]:
            raise DataError("the image has no frame_id; make its driver name its optical frame")
        fixed, camera = wanted[0]
        frame = next((frame for frame, _ in wanted if (frame, camera) in bundle.transforms), camera)
        lapse = f"poses are in {frame}, because TF does not place {camera} in {fixed} at present"
        self._remark = lapse if frame != fixed else ""
        return frame, bundle.transforms.get((frame, camera), Pose()).matrix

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

    def _locate(self, stamp: int, image: Image, lens: Lens, box: Box, camera: Array) -> Located:
        settings, track = self.parameters, self._track
        sighting: Sighting
        if self._sighter:
            expected = inverse(camera) @ track.expected(stamp) if track else None
            sighting = self._sighter.sight(image.pixels, lens, box, expected)
        else:
            sighting = sight_on_ground(box, lens, camera, settings)
        turn = np.kron(np.eye(2), camera[:3, :3])
        fits = [
            Fit(camera @ fit.pose, turn @ fit.covariance @ turn.T, fit.residuals, fit.cost)
            for fit in sighting.fits
        ]
        if track is None:
            symmetry = self._sighter.symmetry if self._sighter else math.inf
            track = self._track = Track(stamp, fits, symmetry)
        elif not track.add(stamp, fits, settings.agility):
            raise WithheldError("it is too far from its track; if it is that quick, raise agility")
        covariance = track.covariance
        covariance[:3, :3] += turn[:3, :3] @ sighting.bias @ turn[:3, :3].T
        pose = Pose.from_matrix(track.pose)
        edge = Edge(self._frame, settings.target_frame, pose, stamp, static=False)
        estimate = PoseEstimate(stamp, self._frame, pose, (covariance + covariance.T) / 2)
        seen = inverse(camera) @ track.pose
        return Located(estimate, "", box, seen, lens, edge if settings.publish_tf else None)


_NO_BOX = "there is no box"


def _camera_frame(boxes: Boxes, readings: Mapping[str, Any]) -> str:
    return readings["image"].frame or readings["camera_info"].frame or boxes.frame
