"""The `motion_detector` capability: what moves in the scene, whatever the camera does."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.motion import lighting, parallax, registration, topics
from tracking_nodes.core.motion.background import BackgroundModel
from tracking_nodes.core.motion.differences import Flow, ThreeFrame, TwoFrame
from tracking_nodes.core.motion.frames import FrameMaker, SmallFrame
from tracking_nodes.core.motion.method import Method
from tracking_nodes.core.motion.movers import MoverTracks
from tracking_nodes.core.motion.parallax import Parallax
from tracking_nodes.core.motion.parameters import MotionParameters
from tracking_nodes.core.motion.regions import find_regions, mask_of
from tracking_nodes.core.motion.result import CameraState, Motion
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Detection, Image
from tracking_nodes.core.vision.camera_motion import CameraMotion

LABEL = "motion"

_METHODS: dict[str, Callable[[SmallFrame, MotionParameters], Method]] = {
    "background": BackgroundModel,
    "two_frame": TwoFrame,
    "three_frame": ThreeFrame,
    "flow": Flow,
}
_MOST = 0.6
"""If more of the picture than this has changed, it shows another scene."""
_LONGEST_STEP = 0.5
"""Seconds. A longer gap between images says nothing about how long a thing has rested."""


@dataclass
class _Scene:
    """All that is forgotten when the detector starts afresh."""

    method: Method
    frame: SmallFrame
    mask: Array
    stamp: int
    parallax: Parallax = field(default_factory=Parallax)


class MotionDetector(Capability[Motion]):
    NAME = "motion_detector"
    PARAMETERS = MotionParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    parameters: MotionParameters

    def __init__(self, parameters: MotionParameters) -> None:
        super().__init__(parameters)
        self.reset()

    def reset(self) -> None:
        self._frames = FrameMaker(self.parameters.max_side)
        self._movers = MoverTracks()
        self._scene: _Scene | None = None
        self._last: Motion | None = None

    def process(self, inputs: SyncedInputs) -> Motion:
        self._last = self.detect(inputs[topics.IMAGE])
        return self._last

    def detect(self, image: Image) -> Motion:
        frame, scene = self._frames.make(image.pixels), self._scene
        if frame.blank:
            return self._nothing(image, frame, CameraState.BLANK)
        if scene is None or scene.mask.shape != frame.grey.shape:
            return self._start(image, frame)
        before, scene.frame, camera = scene.frame, frame, CameraMotion()
        if self.parameters.compensate:
            camera = scene.method.track_camera(before, frame, ~scene.mask)
        evidence = scene.method.compare(frame, camera.now_from_before, self.parameters.threshold)
        regions = find_regions(evidence, self.parameters.min_area * evidence.size)
        regions = scene.parallax.movers(regions, camera, before, frame, scene.mask)
        scene.mask = mask_of(regions, evidence.shape)
        if cv2.countNonZero(scene.mask) > _MOST * evidence.size:
            return self._start(image, frame)
        # A driver that stamps nothing is taken to run at 30 Hz.
        seconds = min(max(image.stamp - scene.stamp, 0) / SECOND, _LONGEST_STEP) or 1 / 30
        scene.method.learn(frame, scene.mask, seconds)
        scene.stamp = image.stamp

        height, width = image.pixels.shape[:2]
        scale = (width / frame.size[0], height / frame.size[1]) * 2
        found = tuple(
            Detection(Box(*np.multiply(one.box, scale).tolist()), one.score, LABEL, str(one.id))
            for one in self._movers.update(regions, camera.matrix)
        )
        view = CameraState.STILL if camera.now_from_before is None else CameraState.MOVING
        view = CameraState.TRAVELLING if scene.parallax.present else view
        return Motion(image.stamp, image.frame, (width, height), scene.mask, found, view)

    def diagnostics(self) -> list[Diagnostic]:
        if self._last is None:
            return []
        if self._last.view is CameraState.BLANK:
            text = "the image is all black or all white; check the lens cap and the exposure"
            return [Diagnostic(Level.WARN, "view", text)]
        text = f"{len(self._last.detections)} moving, view {self._last.view.value}"
        return [Diagnostic(Level.OK, "movers", text)]

    @classmethod
    def warm_up(cls) -> None:
        pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
        detector = cls(MotionParameters())
        for stamp in range(2):
            detector.detect(Image(stamp, "", pixels))
        for module in (lighting, parallax, registration):
            module.warm_up()

    def _start(self, image: Image, frame: SmallFrame) -> Motion:
        method = _METHODS[self.parameters.method](frame, self.parameters)
        self._scene = _Scene(method, frame, np.zeros_like(frame.grey), image.stamp)
        self._movers.update([], np.eye(3))
        return self._nothing(image, frame, CameraState.NEW)

    def _nothing(self, image: Image, frame: SmallFrame, view: CameraState) -> Motion:
        height, width = image.pixels.shape[:2]
        return Motion(
            image.stamp, image.frame, (width, height), np.zeros_like(frame.grey), (), view
        )
