"""What the camera's boxes tell of the tracks: their labels, and where the LiDAR missed them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.assignment import assign
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.camera_view import CameraView
from tracking_nodes.core.fusion.frustum_association import CameraDetections, Frustum
from tracking_nodes.core.fusion.track import ObjectTrack, footprints_of
from tracking_nodes.core.geometry.overlap import area, overlap

_MIN_BOX_OVERLAP = 0.3
"""IoU of a detection with a track's projected box, to match them without LiDAR points."""
_RANGE_UNCERTAINTY = 0.3
"""Of a range from the height of an image box, as a share."""


def update_from_camera(
    tracks: Sequence[ObjectTrack],
    camera_detections: CameraDetections,
    frustums: dict[int, Frustum],
    scanned: Mapping[int, object],
    origin: Array,
) -> None:
    """Gives the boxes that claimed no points to labelled tracks, and counts the votes."""
    spare = [
        one for one in camera_detections.frustums if not any(one is s for s in frustums.values())
    ]
    waiting = [k for k, track in enumerate(tracks) if track.label and k not in frustums]
    boxes = image_boxes([tracks[k] for k in waiting], camera_detections.view, origin)
    fits = overlap(boxes[:, None], np.array([one.box for one in spare]).reshape(-1, 4))
    for row, column in assign(fits).items():
        if fits[row, column] >= _MIN_BOX_OVERLAP:
            k = waiting[row]
            frustums[k] = spare[column]
            if k not in scanned:
                steer(tracks[k], spare[column], boxes[row], origin)
    for k, box in zip(waiting, boxes, strict=True):
        if k not in frustums and area(box) and not camera_detections.view.is_cut(box):
            tracks[k].vote(None)
    for k, frustum in frustums.items():
        tracks[k].vote(frustum)
        if camera_detections.planar and k in scanned:
            _measure_heights(tracks[k], frustum, origin)


def image_boxes(tracks: Sequence[ObjectTrack], view: CameraView, origin: Array) -> Array:
    if not tracks:
        return np.zeros((0, 4))
    bottom, top = np.array([track.heights for track in tracks]).reshape(-1, 2).T
    return view.boxes_round(footprint.corners(footprints_of(tracks), bottom, top) - origin)


def steer(track: ObjectTrack, frustum: Frustum, expected: Array, origin: Array) -> None:
    """Corrects a track from a box's bearing and height. `expected` is the predicted image box."""
    view, track.unseen = frustum.view, 0.0
    middles = np.array([frustum.box, expected]).reshape(2, 2, 2).mean(axis=1)
    rays = view.lens.rays(middles) @ view.axes.T
    if view.is_cut(frustum.box) or view.is_cut(expected) or np.isnan(rays).any():
        return
    seen, predicted = np.arctan2(rays[:, 1], rays[:, 0])
    outward = track.footprint[:2] - origin[:2] - view.pose.translation[:2]
    shift = math.remainder(seen - predicted, math.tau) * np.array([-outward[1], outward[0]])
    if not view.is_cut(frustum.box, axis=1):
        growth = (frustum.box[3] - frustum.box[1]) / (expected[3] - expected[1])
        shift += outward * np.clip(1 / growth - 1, -0.1, 0.1)
    spread = _RANGE_UNCERTAINTY**2 * np.outer(outward, outward) + 0.02 * np.eye(2)
    track.filter.update((track.filter.x[:2] + shift).tolist(), spread)


def _measure_heights(track: ObjectTrack, frustum: Frustum, origin: Array) -> None:
    """Takes its heights from the camera's box, for a LiDAR that sees only one."""
    view, (left, top, right, bottom) = frustum.view, frustum.box
    rays = view.lens.rays(np.array([((left + right) / 2, row) for row in (bottom, top)]))
    x, y, z = view.axes @ rays.T
    camera = origin + view.pose.translation
    nearest = (
        math.dist(track.footprint[:2], camera[:2]) - track.offset[footprint.LENGTH :].mean() / 2
    )
    heights = camera[2] + z / np.hypot(x, y) * nearest
    if heights[0] < heights[1]:
        track.camera_heights = float(heights[0] - track.ground), float(heights[1] - track.ground)
