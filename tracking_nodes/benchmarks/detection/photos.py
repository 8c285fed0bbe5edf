"""The detector on real pictures: OpenCV's photos of a chessboard, and scenes without a target."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.benchmarks.detection.benchmark import detector_with
from tracking_nodes.benchmarks.detection.board_photos import BoardPhotos
from tracking_nodes.benchmarks.detection.frames import images_of
from tracking_nodes.core.detection.detector import Detector
from tracking_nodes.core.detection.heads import iou
from tracking_nodes.core.detection.model import Model
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Detection, Image
from tracking_nodes.sources.source import Source


def board_overlaps(model: Model, photos: BoardPhotos) -> list[float]:
    """For each photo, the IoU of the best-scored box with the board's. Other boxes do not count."""
    lens, shares = Lens(photos.info, rectified=False), []
    for image, pose in photos:
        true = photos.shape.box(pose, lens).clipped(photos.info.width, photos.info.height)
        found = _boxes(detector_with(model), image)
        shares.append(iou(true, found[0].box) if found else 0.0)
    return shares


def false_alarms(models: Sequence[Model], source: Source) -> tuple[int, list[int]]:
    """The count of frames, and for each model that of those in which it reports something."""
    detectors = [detector_with(model) for model in models]
    fired = [[bool(_boxes(one, image)) for one in detectors] for _, image in images_of(source)]
    return len(fired), np.sum(fired, axis=0).tolist()


def _boxes(detector: Detector, image: Image) -> tuple[Detection, ...]:
    return detector.process(SyncedInputs(image)).boxes.detections
