"""Finds the keyframe that a view shows, among those that the robot could have reached."""

from collections.abc import Iterable, Iterator

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.anchors import Anchor
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.lidar_verification import NEAR, lidar_matches
from tracking_nodes.core.loop_closure.opposite_views import opposite_match
from tracking_nodes.core.loop_closure.trail import ViewTrail
from tracking_nodes.core.loop_closure.two_view_check import recognise
from tracking_nodes.core.loop_closure.verification import LoopMatch, check

_SHARE = 0.03
"""Of the features. Lower than the two-view default, since geometric verification follows."""
_AMBIGUITY_RATIO = 0.8
"""Of the best candidate's score. If one with more disagrees with it, neither is taken."""
_SIGHT = 2.0
"""Depths of the scene within which two pictures can show the same place."""
_TOLERANCE = 0.1
"""Radians, and a share of the scene's depth, within which two poses of a view agree."""


def search(
    global_map: GlobalMap, trail: ViewTrail, allowed: Array, expected: Anchor | None
) -> LoopMatch | None:
    """Odometry has the newest view at `expected`. A room that looks the same is too far off."""
    view = trail.newest.keyframe_pose.view
    slack = np.full((len(global_map.keyframes), 2), np.inf)
    reachable, here = allowed, None
    if expected:
        origin = global_map.keyframes[expected.keyframe]
        slack = global_map.slack(expected.keyframe) + expected.slack * (origin.scale, 1)
        here, scale = origin.locate(expected.keyframe_from_view), expected.ratio * origin.scale
        sight = (NEAR if view.lidar else _SIGHT) * view.depth * scale
        distances = np.linalg.norm(global_map.poses()[:, :3, 3] - here[:3, 3], axis=1)
        reachable = allowed & (distances <= slack[:, 0] + sight)
    if not reachable.any():
        return None

    def possible(keyframe: int, keyframe_from_view: Array, depth: float) -> bool:
        if not expected:
            return True
        apart = _discrepancy(global_map, expected, keyframe, keyframe_from_view, depth)
        drift = slack[keyframe] / (depth * global_map.keyframes[keyframe].scale, 1)
        return bool((apart <= drift + _TOLERANCE).all())

    candidates: Iterable[LoopMatch]
    if view.lidar:
        candidates = _rivals(lidar_matches(global_map, view, reachable, here, possible))
    else:
        candidates = _camera_matches(global_map, trail, reachable, allowed, here)
    found: list[LoopMatch] = []
    for loop_match in candidates:
        if expected and agrees(global_map, expected, loop_match):
            return loop_match
        if possible(loop_match.keyframe, loop_match.keyframe_from_view, loop_match.depth):
            found.append(loop_match)
    rivals = _rivals(found)
    unique = all(agrees(global_map, Anchor.of(one), rivals[0]) for one in rivals[1:])
    return rivals[0] if rivals and unique else None


def agrees(
    global_map: GlobalMap, anchor: Anchor, loop_match: LoopMatch, within: float = _TOLERANCE
) -> bool:
    keyframe, pose, depth = loop_match.keyframe, loop_match.keyframe_from_view, loop_match.depth
    return bool(_discrepancy(global_map, anchor, keyframe, pose, depth).max() < within)


def _rivals(found: list[LoopMatch]) -> list[LoopMatch]:
    """The best match, and then those that are nearly as good."""
    ranked = sorted(found, key=lambda loop_match: -loop_match.score)
    return [one for one in ranked if one.score > _AMBIGUITY_RATIO * ranked[0].score]


def _camera_matches(
    global_map: GlobalMap,
    trail: ViewTrail,
    reachable: Array,
    allowed: Array,
    expected: Array | None,
) -> Iterator[LoopMatch]:
    """By the place's look, and failing that from the other side, at odometry's `map_from_view`."""
    view, metric, known = trail.newest.keyframe_pose.view, trail.newest.metric, False
    stored = [keyframe.view.features for keyframe in global_map.keyframes]
    for keyframe, _, _ in recognise(
        view.features, global_map.index, stored, reachable, share=_SHARE
    ):
        if loop_match := check(global_map, keyframe, allowed, view, metric):
            known = True
            yield loop_match
    if not known and expected is not None and metric and global_map.metric:
        yield from filter(None, [opposite_match(global_map, trail, reachable, allowed, expected)])


def _discrepancy(
    global_map: GlobalMap, anchor: Anchor, number: int, keyframe_from_view: Array, depth: float
) -> Array:
    """Between two poses of one view: a length as a share of the scene's depth, and an angle."""
    keyframe = global_map.keyframes[number]
    one = global_map.keyframes[anchor.keyframe].locate(anchor.keyframe_from_view)
    between = matrices.to_vector(matrices.inverse(one) @ keyframe.locate(keyframe_from_view))
    return np.linalg.norm(between.reshape(2, 3), axis=1) / (depth * keyframe.scale, 1)
