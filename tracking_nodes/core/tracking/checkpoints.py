"""The targets and the image that they were in, so that a restarted tracker can find them again."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.tracking.parameters import State, TrackerParameters
from tracking_nodes.core.tracking.track import Target, TargetTrack


def pack(
    tracks: Sequence[TargetTrack], stamp: int, pixels: Array, parameters: TrackerParameters
) -> dict[str, Any]:
    picture = cv2.imencode(".jpg", pixels)[1].tobytes() if tracks else b""
    return {
        "stamp": int(stamp),
        "initial_box": list(parameters.initial_box),
        "image": base64.b64encode(picture).decode(),
        "targets": [
            [one.target.id, one.target.label, list(map(float, one.target.box)), one.detected]
            for one in tracks
        ],
    }


def unpack(
    kept: Mapping[str, Any], stamp: int, parameters: TrackerParameters
) -> list[TargetTrack] | None:
    """None if time has gone back since, or a user has asked for another target."""
    if kept["stamp"] > stamp or kept["initial_box"] != list(parameters.initial_box):
        return None
    if not kept["targets"]:
        return []
    picture = np.frombuffer(base64.b64decode(kept["image"]), np.uint8)
    if (pixels := cv2.imdecode(picture, cv2.IMREAD_UNCHANGED)) is None:
        return None
    tracks = []
    for name, label, box, detected in kept["targets"]:
        target = Target(name, label, Box(*box), 1.0, State.TRACKING)
        tracks.append(TargetTrack(parameters, target, kept["stamp"], pixels))
        tracks[-1].detected = detected
    return tracks
