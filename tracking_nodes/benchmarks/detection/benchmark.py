"""The detector with and without depth, on the same frames. The depth is `target_locator`'s."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tracking_nodes.benchmarks.detection.frames import images_of
from tracking_nodes.benchmarks.detection.metrics import Precision
from tracking_nodes.core.detection.detector import Detector
from tracking_nodes.core.detection.heads import ALL
from tracking_nodes.core.detection.model import Model
from tracking_nodes.core.detection.parameters import DetectorParameters
from tracking_nodes.core.detection.result import Detected
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Detection
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.sources.source import Source
from tracking_nodes.sources.target_truth import WORLD, TargetTruth

BANDS = {"under 1.5 m": 1.5, "1.5 to 2 m": 2.0, "2 to 3 m": 3.0, "from 3 m": math.inf}
"""By name, the depth at which each ends."""
OVERALL = "all"


@dataclass
class DetectionTally:
    precision: Precision = field(default_factory=Precision)
    frames: int = 0
    assisted: int = 0
    cpu_seconds: float = 0.0


class HeadComparison:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.tallies = {band: (DetectionTally(), DetectionTally()) for band in (*BANDS, OVERALL)}
        """With all heads, and with depth."""

    def run(self, source: Source, advance: Callable[[float], None]) -> None:
        truth, labels = source.target, [target.label for target in self._model.targets]
        assert truth
        if truth.label not in labels:
            raise FileError(
                f"{source.name} shows {truth.label!r}, but the model knows only "
                f"{', '.join(labels)}; give --model"
            )
        detectors = [detector_with(self._model, depth_assist=on) for on in (False, True)]
        locator, boxes, depths = _locator(truth), truth.boxes(), truth.seen[:, 2, 3]
        readings: dict[str, Any] = {"camera_info": truth.info}
        for number, image in images_of(source):
            camera = Pose.from_matrix(truth.cameras.poses[number])
            detectors[1].tree.add(Edge(WORLD, image.frame, camera, image.stamp, static=False))
            box, results = boxes[number], {}
            true = [Detection(box, 1, truth.label)] if box.w * box.h else []
            band = next(name for name, end in BANDS.items() if depths[number] < end)
            # In turns, since the first finds the caches cold.
            for way in (number % 2, 1 - number % 2):
                before = time.process_time()
                results[way] = detectors[way].process(SyncedInputs(image, readings))
                seconds = time.process_time() - before
                for name in (band, OVERALL):
                    _count(self.tallies[name][way], results[way], true, seconds)
            given = {"image": image, "camera_info": truth.info}
            inputs = SyncedInputs(results[1].boxes, given, {(WORLD, image.frame): camera})
            pose = locator.process(inputs).estimate
            readings = {"camera_info": truth.info, **({"target_pose": (pose,)} if pose else {})}
            advance((number + 1) / len(boxes))


def detector_with(model: Model, depth_assist: bool = True) -> Detector:
    detector = Detector(DetectorParameters(depth_assist=depth_assist))
    detector.model = model
    return detector


def _count(tally: DetectionTally, result: Detected, true: list[Detection], seconds: float) -> None:
    tally.precision.add(result.boxes.detections, true)
    tally.frames += 1
    tally.assisted += result.heads != ALL
    tally.cpu_seconds += seconds


def _locator(truth: TargetTruth) -> TargetLocator:
    return TargetLocator(LocatorParameters.pick({"label": truth.label, **truth.described()}))
