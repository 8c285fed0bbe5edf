"""Leaves one camera box for each object: a detector may box it twice, or a rider and their bike."""

import dataclasses
import itertools

import numpy as np

from tracking_nodes.core.fusion.frustum_association import (
    CameraDetections,
    Frustum,
    FrustumAssociation,
)
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.fusion.track import PERSON
from tracking_nodes.core.geometry.overlap import overlap

_RIDERS = {"bicycle": "cyclist", "motorcycle": "motorcyclist", "motorbike": "motorcyclist"}
_SAME_BOX = 0.8
"""The IoU from which boxes of two classes show one object, as a van that is a car and a truck."""


def merge_boxes(boxes: CameraDetections, segments: Segments) -> CameraDetections:
    frustums = _without_repeats(list(boxes.frustums))
    people = [one for one in frustums if one.label.lower() == PERSON]
    bikes = [one for one in frustums if one.label.lower() in _RIDERS]
    pairs = [pair for pair in itertools.product(people, bikes) if _sits_on(*pair)]
    if pairs:
        association = FrustumAssociation(segments, boxes.view, boxes.planar)
        for pair in sorted(pairs, key=lambda pair: -overlap(pair[0].box, pair[1].box)):
            others = [one for one in frustums if not any(one is part for part in pair)]
            # Someone who stands behind a parked bike looks the same, but not to the LiDAR.
            claimed = {n for one in pair for n in segments.numbers[association.best(one)[:1]]}
            if len(others) == len(frustums) - 2 and len(claimed) == 1:
                frustums = [*others, _rider(*pair)]
    return dataclasses.replace(boxes, frustums=frustums)


def _without_repeats(frustums: list[Frustum]) -> list[Frustum]:
    """Of boxes that differ in little but their class, the one with the highest score."""
    boxes = np.array([one.box for one in frustums]).reshape(-1, 4)
    repeats = {
        min(a, b, key=lambda k: frustums[k].score)
        for a, b in np.argwhere(np.triu(overlap(boxes[:, None], boxes) > _SAME_BOX)).tolist()
        if frustums[a].label != frustums[b].label
    }
    return [one for k, one in enumerate(frustums) if k not in repeats]


def _sits_on(person: Frustum, bike: Frustum) -> bool:
    """Whether the person is over the bike, with their head above it and their feet at it."""
    left, top, right, bottom = bike.box
    middle, feet = (person.box[0] + person.box[2]) / 2, person.box[3]
    return bool(
        left < middle < right and person.box[1] < top < feet < bottom + 0.2 * (bottom - top)
    )


def _rider(person: Frustum, bike: Frustum) -> Frustum:
    box = np.append(np.minimum(person.box, bike.box)[:2], np.maximum(person.box, bike.box)[2:])
    return person._replace(box=box, label=_RIDERS[bike.label.lower()])
