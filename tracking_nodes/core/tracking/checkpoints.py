"""The targets and the image that they were in, so that a restarted tracker can find them again."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.checkpoint import Checkpoint
from tracking_nodes.core.tracking.parameters import State, TrackerParameters
from tracking_nodes.core.tracking.track import TargetTrack, TrackedTarget

_SAVE_PERIOD = SECOND


def save_tracks(
    checkpoint: Checkpoint,
    tracks: Sequence[TargetTrack],
    stamp: int,
    pixels: Array,
    parameters: TrackerParameters,
) -> None:
    """While a target is uncertain its last good picture is kept, until the targets change."""
    left = checkpoint.left
    if not checkpoint.stored or (left and stamp - left["stamp"] < _SAVE_PERIOD):
        return
    same = [one[0] for one in left.get("targets", ())] == [one.target.id for one in tracks]
    sure = [track for track in tracks if track.target.state is State.TRACKING]
    if len(sure) == len(tracks) or not same:
        checkpoint.left = _pack(sure, stamp, pixels, parameters)


def restore_tracks(
    checkpoint: Checkpoint, stamp: int, parameters: TrackerParameters
) -> list[TargetTrack] | None:
    """Once, after a crash. By then `initial_box` no longer holds the target."""
    kept, checkpoint.inherited = checkpoint.inherited, {}
    if not kept or (tracks := _unpack(kept, stamp, parameters)) is None:
        return None
    checkpoint.left = kept
    checkpoint.news = "it looks for the targets that it had" if tracks else ""
    return tracks


def _pack(
    tracks: Sequence[TargetTrack], stamp: int, pixels: Array, parameters: TrackerParameters
) -> dict[str, Any]:
    picture = cv2.imencode(".jpg", pixels)[1].tobytes() if tracks else b""
    return {
        "stamp": int(stamp),
        "initial_box": list(parameters.initial_box),
        "image": base64.b64encode(picture).decode(),
        "targets": [
            [
                one.target.id,
                one.target.label,
                list(map(float, one.target.box)),
                bool(one.confirmation),
            ]
            for one in tracks
        ],
    }


def _unpack(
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
        target = TrackedTarget(name, label, Box(*box), 1.0, State.TRACKING)
        tracks.append(TargetTrack(parameters, target, kept["stamp"], pixels, detected))
    return tracks
