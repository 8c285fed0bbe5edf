"""Runs `target_locator` behind `detector`: on recordings with truth, and on real photos."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tracking_nodes.benchmarks.detection.board_photos import BoardPhotos
from tracking_nodes.benchmarks.target.metrics import PoseErrors, outcome_errors
from tracking_nodes.core.detection.heads import ALL
from tracking_nodes.core.detection.model import DetectorImage, Model
from tracking_nodes.core.detection.parameters import DetectorParameters
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Boxes, Detection
from tracking_nodes.core.target.locator import TargetLocator
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.replay.runner import Replay, values_of
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.drafts import draft_folder
from tracking_nodes.storage.target_pictures import SHAPES, read_picture

OUTLINE, PICTURE, OWN_ODOMETRY = "outline", "picture", "outline, our RGB-D odometry"


def set_ups(source: Source, model: Path | None) -> dict[str, dict[str, Any]]:
    """By name, the nodes and their given parameters."""
    assert source.target
    given = source.target.described()
    nodes = {"detector": {"model": str(model or "")}, "target_locator": given}
    found = {OUTLINE: nodes}
    if (label := source.target.label) in SHAPES:
        found[PICTURE] = nodes | {"target_locator": given | {"picture": f"sim:{label}"}}
    if "/depth" in source.topics:
        found[OWN_ODOMETRY] = nodes | {"visual_odometry": {}}
    return found


def run_set_up(source: Source, given: Mapping[str, Any]) -> tuple[PoseErrors, float]:
    """Also gives the locator's CPU time a frame, in ms."""
    values = values_of(given)
    with draft_folder() as scratch:
        outcome = Replay(source, values).run(scratch, lambda share: True, with_bag=False)
    errors = outcome_errors(outcome, source) or PoseErrors(np.zeros((0, 3)), 0)
    return errors, outcome.summary["target_locator"]["cpu_ms_mean"]


def range_errors(model: Model, photos: BoardPhotos) -> Iterator[float | None]:
    """For each photo on its own, as a share of the reference's range. None without a pose."""
    columns, rows = photos.squares
    locator = TargetLocator(LocatorParameters(size=(photos.shape.width, photos.shape.height)))
    locator.use_picture(read_picture(f"chessboard:{columns}x{rows}"))
    for image, pose in photos:
        boxes = DetectorImage(image.pixels).search(
            model.network, ALL, DetectorParameters().min_score
        )
        found = tuple(Detection(one.box, one.score) for one in boxes)
        readings = {"image": image, "camera_info": photos.info}
        locator.reset()
        seen = locator.process(SyncedInputs(Boxes(image.stamp, image.frame, found), readings)).seen
        true = float(np.linalg.norm(pose[:3, 3]))
        yield None if seen is None else float(np.linalg.norm(seen[:3, 3])) / true - 1
