"""When a track starts, is confirmed, is published and ends."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.multi_tracking.records import LABEL, RAW_SCORE, SCORE

_CONFIRMED = 1.0
"""The sum of its detections' scores over `start_score`, as shares of the most, that confirms."""
_INDEPENDENT = 0.15
"""Seconds. A detection counts once more for each of these in the detector's period."""
_DUPLICATE = 0.95
"""A box with this share of its area inside a detected track or a stronger box starts no track."""
_HIDDEN_SIGMA = 0.2
"""Widths: a missed track behind another is published while its centre's sigma is less."""


@kernel
def covered(boxes: Array, others: Array) -> Array:
    """(boxes, others): the share of each box's area that lies in the other. Both are x, y, w, h."""
    shares = np.empty((len(boxes), len(others)))
    for row in range(len(boxes)):
        x, y, w, h = boxes[row, :4]
        for column in range(len(others)):
            across = min(x + w, others[column, 0] + others[column, 2]) - max(x, others[column, 0])
            down = min(y + h, others[column, 1] + others[column, 3]) - max(y, others[column, 1])
            shares[row, column] = max(across, 0.0) * max(down, 0.0) / (w * h)
    return shares


@kernel
def crowding(tracks: Array, boxes: Array, detections: Array) -> Array:
    """For each detection, the most of it that lies in a detected track of its label."""
    shares, most = covered(detections, boxes), np.zeros(len(detections))
    for row in range(len(tracks)):
        for index in range(len(detections)):
            if tracks[row]["misses"] == 0 and tracks[row]["label"] == detections[index, LABEL]:
                most[index] = max(most[index], shares[index, row])
    return most


@kernel
def record(tracks: Array, rows: Array, detections: Array, columns: Array, start: float) -> None:
    """Those rows were detected as those columns, and the other tracks were missed."""
    for track in tracks:
        track["misses"] += 1
    for index in range(len(rows)):
        track, score = tracks[rows[index]], detections[columns[index], SCORE]
        track["score"], track["unseen"], track["misses"] = score, 0.0, 0
        track["raw_score"] = detections[columns[index], RAW_SCORE]
        track["evidence"] = max(track["evidence"] + (score - start) / (1 - start), 0.0)


@kernel
def newcomers(
    tracks: Array, boxes: Array, detections: Array, columns: Array, start: float
) -> Array:
    """The detections that start tracks. `columns` are those that have one."""
    wanted = (detections[:, SCORE] >= start) & (crowding(tracks, boxes, detections) < _DUPLICATE)
    wanted[columns] = False
    found = np.nonzero(wanted)[0]
    shares = covered(detections[found], detections[found])
    for one in range(len(found)):
        for other in range(len(found)):
            a, b = detections[found[one]], detections[found[other]]
            if a[LABEL] == b[LABEL] and a[SCORE] < b[SCORE] and shares[one, other] >= _DUPLICATE:
                wanted[found[one]] = False
    return np.nonzero(wanted)[0]


@kernel
def renewed(before: Array, detections: Array, start: float, counts: Array) -> Array:
    """With a tentative track at the end for each detection. `counts` are of keys and of ids."""
    tracks = np.zeros(len(before) + len(detections), before.dtype)
    tracks[: len(before)] = before
    for index in range(len(detections)):
        track, score = tracks[len(before) + index], detections[index, SCORE]
        counts[0] += 1
        track["key"], track["label"] = counts[0], int(detections[index, LABEL])
        track["score"], track["evidence"] = score, (score - start) / (1 - start)
        track["raw_score"] = detections[index, RAW_SCORE]
    return tracks


@kernel
def confirm(tracks: Array, period: float, counts: Array) -> None:
    """Gives an id to those that have earned one. `period` is the detector's, in seconds."""
    for track in tracks:
        if track["id"] == 0 and track["evidence"] * (1 + period / _INDEPENDENT) >= _CONFIRMED:
            counts[1] += 1
            track["id"] = counts[1]


@kernel
def surviving(tracks: Array, max_age: float) -> Array:
    """A tentative track ends at its first miss."""
    kept = np.empty(len(tracks), np.bool_)
    for index in range(len(tracks)):
        track = tracks[index]
        kept[index] = track["unseen"] <= max_age and (track["id"] > 0 or track["misses"] == 0)
    return tracks[kept]


@kernel
def published(tracks: Array, boxes: Array) -> Array:
    """The rows of confirmed tracks that are detected, followed, or hidden at a known place."""
    shares, shown = covered(boxes, boxes), np.zeros(len(tracks), np.bool_)
    for row in range(len(tracks)):
        track, hidden = tracks[row], 0.0
        for other in range(len(tracks)):
            if other != row and tracks[other]["misses"] == 0:
                hidden = max(hidden, shares[row, other])
        known = math.sqrt(track["variance"][0]) < _HIDDEN_SIGMA * hidden * boxes[row, 2]
        shown[row] = track["id"] > 0 and (track["misses"] == 0 or track["followed"] or known)
    return np.nonzero(shown)[0]
