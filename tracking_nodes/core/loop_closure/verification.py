"""Geometric verification of a loop candidate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.vision import pnp
from tracking_nodes.core.vision.matching import match, match_near
from tracking_nodes.core.vision.pnp import Observations
from tracking_nodes.core.vision.view import SURE, KeyframeView

_MIN_INLIERS = 40
"""Landmarks that confirm a loop. Fewer admit look-alikes; more miss small overlaps."""
_TOLERANCE = 3.0
"""Pixels of reprojection error for an inlier. The guided searches use multiples of it."""
_COVERED = 0.5
"""The share of the picture, where the map expects landmarks, in which some must be found."""
_MAX_POSITION_SIGMA = 0.01
"""As a share of the scene's depth, for 1 px of noise. It rejects ill-conditioned poses."""


class LoopMatch(NamedTuple):
    keyframe: int
    keyframe_from_view: Array
    ratio: float
    """The view's unit in the keyframe's."""
    depth: float
    """The median distance of what both see, in the keyframe's unit."""
    sigma: float
    """Of its angle in radians, and of its position as a share of `depth`."""
    matches: int
    pairs: Array
    """The id in the view and the id in the map of each landmark that both have."""
    score: float
    """Ranks the places that one view may show."""


def check(
    global_map: GlobalMap, keyframe: int, allowed: Array, view: KeyframeView, metric: bool
) -> LoopMatch | None:
    """Locates `view` among the landmarks of a keyframe and of those of its neighbours `allowed`."""
    old = landmarks_near(global_map, keyframe, allowed)
    features, pinhole, points = view.features, view.pinhole, old["point"].astype(float)
    ours, theirs = match(old["descriptor"], features.descriptors, features.pixels)
    if len(ours) < _MIN_INLIERS // 2:
        return None
    pose = pnp.search(pinhole, points[ours], features.pixels[theirs], _TOLERANCE + 1)
    if pose is None:
        return None

    own = view.observations
    pixels = np.concatenate([own["pixel"], features.pixels])
    descriptors = np.concatenate([own["descriptor"], features.descriptors])
    for radius in (3 * _TOLERANCE, 1.5 * _TOLERANCE):
        expected = pinhole.project(matrices.apply(pose, points))
        ours, theirs = match_near(old["descriptor"], expected, descriptors, pixels, radius)
        if len(ours) < _MIN_INLIERS:
            return None
        spreads = points[ours] * old["uncertainty"][ours, None]
        observations = Observations(points[ours], spreads, pixels[theirs], np.ones(len(ours)))
        pose, errors, information = pnp.refine(pinhole, observations, pose, (2.0, 1.0))
    ours, seen = ours[errors < _TOLERANCE], matrices.apply(pose, points)
    if len(ours) < _MIN_INLIERS:
        return None
    depth, expected = float(np.median(seen[ours, 2])), pinhole.project(seen)
    vagueness = np.sqrt(np.linalg.inv(information).diagonal()[:3].sum()) / depth
    if not vagueness < _MAX_POSITION_SIGMA or _covered(view, expected, ours) < _COVERED:
        return None

    ours, theirs = match_near(
        old["descriptor"], expected, own["descriptor"], own["pixel"], _TOLERANCE
    )
    sure = own["uncertainty"][theirs] < SURE
    ratios = seen[ours[sure], 2] / own["point"][theirs[sure], 2]
    ratio = float(np.median(ratios)) if len(ratios) >= 8 else np.nan
    if metric and global_map.metric:
        # A picture of a place, or a model of it, is not that place.
        if abs(ratio - 1) > 0.2:
            return None
        ratio = 1.0
    elif not ratio > 0:
        return None
    pairs = np.column_stack([own["id"][theirs], old["id"][ours]])
    matches = int((errors < _TOLERANCE).sum())
    sigma = 0.002 + 2 * vagueness
    return LoopMatch(keyframe, matrices.inverse(pose), ratio, depth, sigma, matches, pairs, matches)


def neighbours(
    global_map: GlobalMap, keyframe: int, allowed: Array, span: int
) -> Iterator[tuple[int, Array]]:
    """It, and those `allowed` within `span` that share its landmarks, each with its pose in it."""
    centre = global_map.keyframes[keyframe]
    own_ids, centre_from_map = (
        centre.view.observations["id"],
        matrices.inverse(centre.map_from_view),
    )
    for number in (keyframe + offset for offset in sorted(range(span, -span - 1, -1), key=abs)):
        if number == keyframe or (0 <= number < len(allowed) and allowed[number]):
            other = global_map.keyframes[number]
            if number == keyframe or np.isin(other.view.observations["id"], own_ids).sum() >= 10:
                yield number, centre_from_map @ other.map_from_view


def landmarks_near(global_map: GlobalMap, keyframe: int, allowed: Array, span: int = 2) -> Array:
    """Each well-placed one of its `neighbours` once, in the keyframe's frame and unit."""
    unit, parts = global_map.keyframes[keyframe].scale, []
    for number, between in neighbours(global_map, keyframe, allowed, span):
        other = global_map.keyframes[number]
        part = other.view.observations[other.view.observations["uncertainty"] < SURE]
        part["point"] = matrices.apply(between, other.scale * part["point"]) / unit
        parts.append(part)
    landmarks = np.concatenate(parts)
    return landmarks[np.unique(landmarks["id"], return_index=True)[1]]


def _covered(view: KeyframeView, expected: Array, found: Array) -> float:
    """The same poster in another room is found in one part of the picture only."""
    inside = view.pinhole.contains(expected)
    cells = np.zeros(len(expected), int)
    cells[inside] = (expected[inside] * 6 // view.pinhole[4:]).astype(int) @ (1, 6)
    busy = np.bincount(cells[inside], minlength=36) >= 6
    answered = np.bincount(cells[found[inside[found]]], minlength=36) >= 2
    return float((busy & answered).sum() / max(busy.sum(), 1))
