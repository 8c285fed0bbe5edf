"""The `detector` capability: boxes from a pretrained network, or of targets that a user trained."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

from tracking_nodes.core.detection import topics
from tracking_nodes.core.detection.class_names import chosen_labels
from tracking_nodes.core.detection.heads import ALL, Found
from tracking_nodes.core.detection.model import MIN_SCORE, RESOLUTION, DetectorImage, Model
from tracking_nodes.core.detection.parameters import DetectorParameters
from tracking_nodes.core.detection.pretrained import PretrainedModel
from tracking_nodes.core.detection.result import Detected
from tracking_nodes.core.detection.selector import selector_input
from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import TransformError
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.background import Background
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.files import File
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.readings import Boxes, Detection, Image, PoseEstimate

_FULL_SEARCH_PERIOD = 30
"""All heads run at least once in so many frames, since another target may have come into view."""
_HYSTERESIS = 1 / 3
"""The share of `min_score` that keeps a target of the last frame, as scores flicker."""
_WARN_AFTER = 10
"""Frames in a row with an unusable pose. A few are normal while TF and poses start up."""
_MOST_NAMED = 8
"""Labels that still fit in a line of diagnostics."""
_UNCALIBRATED = "the camera is not calibrated; calibrate its driver, or set camera_info.file"
_UNUSED = "target/pose is older than max_pose_age, on another clock, or behind the camera"


class _Depth(NamedTuple):
    stamp: int
    metres: float


class Detector(Capability[Detected]):
    NAME = "detector"
    PARAMETERS = DetectorParameters
    INPUTS = topics.INPUTS
    OUTPUTS = topics.OUTPUTS
    USES_TF = True
    parameters: DetectorParameters
    background: Background
    model: Model | PretrainedModel
    """Set from its file before the first step."""

    def __init__(self, parameters: DetectorParameters) -> None:
        super().__init__(parameters)
        self.background = Background()
        self._assisted = self._searched = 0
        self._pretrained = False
        self._wanted: frozenset[str] = frozenset()
        """The labels of `classes`. Empty is all."""
        self.reset()

    def files(self) -> list[File]:
        return [File("detector_model", self.parameters.model, self._take)]

    def reconfigure(self, parameters: DetectorParameters, changed: set[str]) -> None:
        if "classes" in changed:
            self._wanted = chosen_labels(parameters.classes, self.model.labels)
        self.parameters = parameters

    def ignores(self, name: str) -> bool:
        """Only a trained model has heads for depth to choose."""
        return self._pretrained and name != topics.IMAGE.name

    def reset(self) -> None:
        self.background.cancel()
        self._running: SyncedInputs | None = None
        self._newest: SyncedInputs | None = None
        """The image on the worker, and the one that it takes next."""
        self._found: list[Found] = []
        self._in_view = 0
        self._depths: list[_Depth] = []
        self._since_sweep = 0
        self._wasted = 0
        """Frames in a row that had a pose and could not use it."""
        self._obstacle = ""

    def process(self, inputs: SyncedInputs) -> Detected:
        image = inputs[topics.IMAGE]
        if not isinstance(self.model, PretrainedModel):
            return self._result(image, *self._find_targets(self.model, inputs))
        if not inputs.real_time:
            return self._result(image, self._job(self.model, image)())
        self._newest = inputs
        return Detected(Boxes(image.stamp, image.frame, ()), frozenset(), deferred=True)

    @property
    def busy(self) -> bool:
        """Whether `collect` has a result to come."""
        return self.background.busy or self._newest is not None

    def collect(self) -> Step[Detected] | None:
        """The worker's result once it is ready. An idle worker starts on the newest image."""
        step, found = None, self.background.take(real_time=True)
        if found is not None and self._running:
            step = Step(self, self._running, self._result(self._running[topics.IMAGE], found))
        if self._newest and not self.background.busy and isinstance(self.model, PretrainedModel):
            self._running, self._newest = self._newest, None
            job = self._job(self.model, self._running[topics.IMAGE])
            self.background.start(job, real_time=True)
        return step

    def close(self) -> None:
        if self.background.busy and isinstance(self.model, PretrainedModel):
            self.model.network.abort()

    def diagnostics(self) -> list[Diagnostic]:
        labels = sorted(self._wanted) or self.model.labels
        sought = ", ".join(labels) if len(labels) <= _MOST_NAMED else f"{len(labels)} classes"
        found = [Diagnostic(Level.OK, "targets", f"{self._in_view} in view, of {sought}")]
        if self._wasted >= _WARN_AFTER:
            found.append(Diagnostic(Level.WARN, "depth", f"all heads run: {self._obstacle}"))
        if isinstance(self.model, PretrainedModel):
            found += self.model.diagnostics(self.parameters.resolution)
        return found

    def figures(self) -> dict[str, object]:
        if isinstance(self.model, PretrainedModel):
            layout, device = self.model.layout.name, self.model.network.device
            return {"layout": layout, "device": device, "searched": self._searched}
        return {"assisted": self._assisted}

    def _take(self, model: Model | PretrainedModel) -> None:
        self._wanted = chosen_labels(self.parameters.classes, model.labels)
        if isinstance(model, PretrainedModel):
            model.place(self.parameters.device, self.parameters.threads)
        self.model, self._pretrained = model, isinstance(model, PretrainedModel)

    def _job(self, model: PretrainedModel, image: Image) -> Callable[[], tuple[Detection, ...]]:
        given = self.parameters
        return partial(model.detect, image.pixels, given.min_score, given.resolution, self._wanted)

    def _result(
        self, image: Image, found: tuple[Detection, ...], heads: frozenset[int] = frozenset()
    ) -> Detected:
        self._in_view = len(found)
        self._searched += 1
        return Detected(Boxes(image.stamp, image.frame, found), heads)

    def _find_targets(
        self, model: Model, inputs: SyncedInputs
    ) -> tuple[tuple[Detection, ...], frozenset[int]]:
        frame = DetectorImage(inputs[topics.IMAGE].pixels, self.parameters.resolution or RESOLUTION)
        heads = self._choose(model, inputs, frame) if self.parameters.depth_assist else ALL
        found = self._search(model, frame, heads)
        if not found and heads != ALL:
            found, heads = self._search(model, frame, ALL - heads), ALL
        self._found = found
        self._since_sweep = 0 if heads == ALL else self._since_sweep + 1
        self._assisted += heads != ALL
        named = (Detection(one.box, one.score, model.targets[one.label].label) for one in found)
        return tuple(named), heads

    def _search(self, model: Model, frame: DetectorImage, heads: frozenset[int]) -> list[Found]:
        """The score of a small target flickers, so one that was just seen needs less."""
        enough = self.parameters.min_score or MIN_SCORE
        found = frame.search(model.network, heads, enough * _HYSTERESIS)
        if self._wanted:
            found = [one for one in found if model.targets[one.label].label in self._wanted]
        return [one for one in found if one.score >= enough or self._was_there(one)]

    def _was_there(self, found: Found) -> bool:
        return any(
            one.label == found.label
            and math.dist(one.box.centre, found.box.centre) < max(one.box[2:]) / 2
            for one in self._found
        )

    def _choose(self, model: Model, inputs: SyncedInputs, frame: DetectorImage) -> frozenset[int]:
        image, info = inputs[topics.IMAGE], inputs.get(topics.CAMERA_INFO)
        # As a share of the width, since the calibration may be for an image of another size.
        zoom = info.k.item(0) / info.width if info and info.width else 0.0
        calibrated = 0 < zoom < math.inf
        for pose in inputs.events(topics.TARGET_POSE)[-2:]:
            self._obstacle = _UNUSED if calibrated else _UNCALIBRATED
            self._measure(pose, image.frame)
        if not (calibrated and (depths := self._likely_depths(image.stamp))):
            self._wasted += bool(inputs.events(topics.TARGET_POSE))
            return ALL
        self._wasted = 0
        if not self._found or self._since_sweep >= _FULL_SEARCH_PERIOD - 1:
            return ALL
        focal_length = zoom * frame.pixels.shape[1]
        # The pose does not say which target it is of.
        sizes = {model.targets[one.label].size for one in self._found}
        chosen: set[int] = set()
        for depth, size in product(depths, sizes):
            chosen |= model.selector.heads(selector_input(depth, focal_length, size))
        others = {one.heads[0] for one in self._found if chosen.isdisjoint(one.heads)}
        return frozenset(chosen | others)

    def _measure(self, pose: PoseEstimate, camera: str) -> None:
        """At the pose's own stamp, so that TF need not be waited for."""
        try:
            seen = self.tree.lookup(camera, pose.frame, pose.stamp) @ pose.pose
        except TransformError as error:
            self._obstacle = str(error)
        else:
            self._depths = [*self._depths[-1:], _Depth(pose.stamp, seen.translation[2])]

    def _likely_depths(self, stamp: int) -> list[float]:
        """As last measured, and now if it has kept its speed along the ray. Empty if unknown."""
        oldest = stamp - nanoseconds(self.parameters.max_pose_age)
        recent = [one for one in self._depths if oldest <= one.stamp <= stamp]
        depths = [one.metres for one in recent[-1:]]
        if len(recent) == 2 and recent[0].stamp < recent[1].stamp:
            before, last = recent
            speed = (last.metres - before.metres) / (last.stamp - before.stamp)
            depths.append(last.metres + speed * (stamp - last.stamp))
        return depths if all(0 < depth < math.inf for depth in depths) else []
