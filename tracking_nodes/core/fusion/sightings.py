"""What the camera's boxes tell of the tracks: their labels, and where the LiDAR missed them."""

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


def look(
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
                tracks[k].steer(spare[column], boxes[row], origin)
    for k, box in zip(waiting, boxes, strict=True):
        if k not in frustums and area(box) and not camera_detections.view.is_cut(box):
            tracks[k].sighted(None)
    for k, frustum in frustums.items():
        tracks[k].sighted(frustum)
        if camera_detections.planar and k in scanned:
            tracks[k].measure(frustum, origin)


def image_boxes(tracks: Sequence[ObjectTrack], view: CameraView, origin: Array) -> Array:
    if not tracks:
        return np.zeros((0, 4))
    bottom, top = np.array([track.heights for track in tracks]).reshape(-1, 2).T
    return view.boxes_round(footprint.corners(footprints_of(tracks), bottom, top) - origin)
