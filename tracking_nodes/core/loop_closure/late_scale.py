"""Puts a single camera's map into metres, once odometry has found its scale."""

from dataclasses import replace

from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage


def in_metres(unscaled: GlobalMap, message: KeyframeMessage) -> tuple[GlobalMap, int] | None:
    """The map, moved onto the new `odom`, and the number of the keyframe that `message` repeats.

    Odometry's first message with a scale repeats its last keyframe. None if the map lacks that.
    """
    stamps = [keyframe.stamp for keyframe in unscaled.keyframes]
    if message.keyframe_pose.stamp not in stamps:
        return None
    known = unscaled.keyframes[number := stamps.index(message.keyframe_pose.stamp)]
    metres = message.unit / known.scale
    units = [metres * keyframe.scale for keyframe in unscaled.keyframes]
    odom_from_view = message.odom_from_base @ message.base_from_view
    new_from_old = odom_from_view @ matrices.inverse(matrices.scaled(known.map_from_view, metres))
    metric = unscaled.copy()
    metric.metric = True
    for keyframe, unit in zip(metric.keyframes, units, strict=True):
        keyframe.view, keyframe.scale = keyframe.view.converted(unit, 0), 1.0
        keyframe.map_from_view = new_from_old @ matrices.scaled(keyframe.map_from_view, metres)
        keyframe.base_from_view = message.base_from_view
    metric.constraints = [
        replace(
            one,
            first_from_second=matrices.scaled(one.first_from_second, units[one.first]),
            ratio=1.0,
            sigmas=one.sigmas * (units[one.first], 1, 1),
            slack=one.slack * (units[one.first], 1),
        )
        for one in metric.constraints
    ]
    return metric, number
