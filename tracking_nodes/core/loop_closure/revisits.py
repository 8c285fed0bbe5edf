"""Which keyframes a view may revisit, and whether a revisit is worth keeping."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.verification import LoopMatch
from tracking_nodes.core.vision.view import KeyframeView

_REDUNDANT_DISTANCE = 0.15
"""A view this near a keyframe, by the measure of `LocalMap.nearest`, adds nothing to it."""
_RECENT = 8
"""So many of the latest keyframes are never taken for a revisit."""
_MIN_COVISIBLE = 15
"""Shared landmarks that make a recent keyframe covisible, and so no loop; as in ORB-SLAM."""


def distant(global_map: GlobalMap, view: KeyframeView, recent: Sequence[int]) -> Array:
    """All keyframes but the latest, which the sensor has had in sight all along."""
    allowed = np.ones(len(global_map.keyframes), bool)
    allowed[list(recent[-_RECENT:])] = False
    for number in reversed(range(len(allowed))):
        ids = global_map.keyframes[number].view.observations["id"]
        if allowed[number] and np.isin(ids, view.observations["id"]).sum() < _MIN_COVISIBLE:
            break
        allowed[number] = False
    return allowed


def adds_nothing(global_map: GlobalMap, loop_match: LoopMatch, recent: Sequence[int]) -> bool:
    """From the third visit on, a place is known well enough."""
    weights = np.repeat((1 / loop_match.depth, 0.5), 3)
    offset = matrices.to_vector(loop_match.keyframe_from_view) * weights
    return float(np.linalg.norm(offset)) < _REDUNDANT_DISTANCE and any(
        min(abs(one.first - loop_match.keyframe), abs(one.second - loop_match.keyframe)) <= 2
        for one in global_map.constraints
        if one.matches and one.kept and one.second not in recent
    )
