"""Finds the place that a view shows, among those that the robot could have reached."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.visual_slam.atlas import Atlas
from tracking_nodes.core.visual_slam.revisit import Revisit, check
from tracking_nodes.core.visual_slam.ties import Tie
from tracking_nodes.core.visual_slam.two_view_check import recognise
from tracking_nodes.core.visual_slam.view import View

_SHARE = 0.03
"""Lower than two views alone could afford, since the landmarks' check follows."""
_RIVAL = 0.8
_SAME = 0.1


def search(
    atlas: Atlas, view: View, metric: bool, allowed: Array, expected: Tie | None
) -> Revisit | None:
    """`expected` is where odometry has the view. A room that looks the same is too far from it."""
    slack = np.full((len(atlas.places), 2), np.inf)
    reachable = allowed
    if expected:
        origin = atlas.places[expected.place]
        slack = atlas.slack(expected.place) + expected.slack * (origin.scale, 1)
        here = origin.locate(expected.place_from_view)
        sight = 2 * view.depth * expected.ratio * origin.scale
        distances = np.linalg.norm(atlas.poses()[:, :3, 3] - here[:3, 3], axis=1)
        reachable = allowed & (distances <= slack[:, 0] + sight)
    if not reachable.any():
        return None
    stored = [place.view.features for place in atlas.places]
    found: list[Revisit] = []
    for place, _, _ in recognise(view.features, atlas.index, stored, reachable, share=_SHARE):
        if revisit := check(atlas, place, allowed, view, metric):
            if expected:
                length, angle = discrepancy(atlas, expected, revisit)
                depth = revisit.depth * atlas.places[place].scale
                if length > slack[place, 0] / depth + _SAME or angle > slack[place, 1] + _SAME:
                    continue
                if max(length, angle) < _SAME:
                    return revisit
            found.append(revisit)
    best = max(found, key=lambda revisit: revisit.matches, default=None)
    if best and any(
        other.matches > _RIVAL * best.matches and not agrees(atlas, Tie.of(other), best)
        for other in found
    ):
        return None
    return best


def discrepancy(atlas: Atlas, tie: Tie, revisit: Revisit) -> tuple[float, float]:
    """Between two accounts of one view: a length as a share of the scene's depth, and an angle."""
    place = atlas.places[revisit.place]
    one = atlas.places[tie.place].locate(tie.place_from_view)
    between = matrices.to_vector(matrices.inverse(one) @ place.locate(revisit.place_from_view))
    length, angle = np.linalg.norm(between.reshape(2, 3), axis=1)
    return length / (revisit.depth * place.scale), angle


def agrees(atlas: Atlas, tie: Tie, revisit: Revisit, within: float = _SAME) -> bool:
    return max(discrepancy(atlas, tie, revisit)) < within
