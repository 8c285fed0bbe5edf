"""Finds the keyframe that a view shows, among those that the robot could have reached."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.anchors import Anchor
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.two_view_check import recognise
from tracking_nodes.core.loop_closure.verification import LoopMatch, check
from tracking_nodes.core.vision.view import KeyframeView

_SHARE = 0.03
"""Of the features. Lower than the two-view default, since geometric verification follows."""
_AMBIGUITY_RATIO = 0.8
"""Of the best candidate's matches. If one with more disagrees with it, neither is taken."""
_TOLERANCE = 0.1
"""Radians, and a share of the scene's depth, within which two poses of a view agree."""


def search(
    global_map: GlobalMap, view: KeyframeView, metric: bool, allowed: Array, expected: Anchor | None
) -> LoopMatch | None:
    """`expected` is where odometry has the view. A room that looks the same is too far from it."""
    slack = np.full((len(global_map.keyframes), 2), np.inf)
    reachable = allowed
    if expected:
        origin = global_map.keyframes[expected.keyframe]
        slack = global_map.slack(expected.keyframe) + expected.slack * (origin.scale, 1)
        here = origin.locate(expected.keyframe_from_view)
        sight = 2 * view.depth * expected.ratio * origin.scale
        distances = np.linalg.norm(global_map.poses()[:, :3, 3] - here[:3, 3], axis=1)
        reachable = allowed & (distances <= slack[:, 0] + sight)
    if not reachable.any():
        return None
    stored = [keyframe.view.features for keyframe in global_map.keyframes]
    found: list[LoopMatch] = []
    for keyframe, _, _ in recognise(
        view.features, global_map.index, stored, reachable, share=_SHARE
    ):
        if loop_match := check(global_map, keyframe, allowed, view, metric):
            if expected:
                length, angle = discrepancy(global_map, expected, loop_match)
                depth = loop_match.depth * global_map.keyframes[keyframe].scale
                if (
                    length > slack[keyframe, 0] / depth + _TOLERANCE
                    or angle > slack[keyframe, 1] + _TOLERANCE
                ):
                    continue
                if max(length, angle) < _TOLERANCE:
                    return loop_match
            found.append(loop_match)
    best = max(found, key=lambda loop_match: loop_match.matches, default=None)
    if best and any(
        other.matches > _AMBIGUITY_RATIO * best.matches
        and not agrees(global_map, Anchor.of(other), best)
        for other in found
    ):
        return None
    return best


def discrepancy(
    global_map: GlobalMap, anchor: Anchor, loop_match: LoopMatch
) -> tuple[float, float]:
    """Between two poses of one view: a length as a share of the scene's depth, and an angle."""
    keyframe = global_map.keyframes[loop_match.keyframe]
    one = global_map.keyframes[anchor.keyframe].locate(anchor.keyframe_from_view)
    between = matrices.to_vector(
        matrices.inverse(one) @ keyframe.locate(loop_match.keyframe_from_view)
    )
    length, angle = np.linalg.norm(between.reshape(2, 3), axis=1)
    return length / (loop_match.depth * keyframe.scale), angle


def agrees(
    global_map: GlobalMap, anchor: Anchor, loop_match: LoopMatch, within: float = _TOLERANCE
) -> bool:
    return max(discrepancy(global_map, anchor, loop_match)) < within
