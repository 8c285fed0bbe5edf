"""Runs `target_locator` behind `detector`: on recordings with truth, and on real photos."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tracking_nodes.benchmarks.coverage import within_bound
from tracking_nodes.benchmarks.detection.board_photos import BoardPhotos
from tracking_nodes.benchmarks.target.metrics import TargetErrors, outcome_errors
from tracking_nodes.core.detection.heads import ALL
from tracking_nodes.core.detection.model import MIN_SCORE, DetectorImage, Model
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
    # The recording's TF is the truth, which does not drift.
    exact = given | {"odometry_drift": 0.0}
    found = {OUTLINE: nodes | {"target_locator": exact}}
    if (label := source.target.label) in SHAPES:
        found[PICTURE] = nodes | {"target_locator": exact | {"picture": f"sim:{label}"}}
    if "/depth" in source.topics:
        found[OWN_ODOMETRY] = nodes | {"visual_odometry": {}}
    return found


def run_set_up(source: Source, given: Mapping[str, Any]) -> tuple[TargetErrors, float]:
    """Also gives the locator's CPU time a frame, in ms."""
    values = values_of(given)
    with draft_folder() as scratch:
        outcome = Replay(source, values).run(scratch, lambda share: True, with_bag=False)
    errors = outcome_errors(outcome, source) or TargetErrors(np.zeros((0, 3)), 0)
    return errors, outcome.summary["target_locator"]["cpu_ms_mean"]


class PhotoError(NamedTuple):
    range: float
    """As a share of the reference's."""
    held: bool
    """Whether the position is within its 95% bound."""


def photo_errors(model: Model, photos: BoardPhotos) -> Iterator[PhotoError | None]:
    """For each photo on its own. None without a pose."""
    columns, rows = photos.squares
    locator = TargetLocator(LocatorParameters(size=(photos.shape.width, photos.shape.height)))
    locator.use_picture(read_picture(f"chessboard:{columns}x{rows}"))
    for image, pose in photos:
        boxes = DetectorImage(image.pixels).search(model.network, ALL, MIN_SCORE)
        found = tuple(Detection(one.box, one.score) for one in boxes)
        readings = {"image": image, "camera_info": photos.info}
        locator.reset()
        located = locator.process(SyncedInputs(Boxes(image.stamp, image.frame, found), readings))
        if not (estimate := located.estimate):
            yield None
            continue
        place, true = np.array(estimate.pose.translation), pose[:3, 3]
        held = within_bound(place - true, estimate.covariance[:3, :3])
        yield PhotoError(float(np.linalg.norm(place) / np.linalg.norm(true)) - 1, bool(held))
