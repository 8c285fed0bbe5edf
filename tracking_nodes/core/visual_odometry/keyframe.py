"""What odometry tells loop closure, and its form as the bytes of `vo/keyframe`."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError
from tracking_nodes.core.vision import view as views
from tracking_nodes.core.vision.view import KeyframeView

VERSION = 1
"""Of the byte layout. Raise it whenever the tables change."""

_POSE = "<f8", (4, 4)
_TABLES = {
    "head": np.dtype(
        [
            *((name, "<i8") for name in ("stamp", "segment", "number")),
            ("query", "?"),
            ("world_from_view", *_POSE),
            *((name, "<i8") for name in ("run", "resumed")),
            ("metric", "?"),
            ("unit", "<f8"),
            ("odom_from_base", *_POSE),
            ("base_from_view", *_POSE),
        ]
    ),
    "revised": np.dtype("<i8"),
    "revised_poses": np.dtype("<f8"),
    **views.TABLES,
}


class KeyframePose(NamedTuple):
    """A frame as the local map has it. Lengths are in that map's unit."""

    stamp: int
    segment: int
    """Goes up whenever tracking broke off and a new local map was started."""
    number: int
    """Of the keyframe; for a query, of the keyframe nearest to it."""
    query: bool
    """A query shows where the camera is, and adds nothing to the map."""
    world_from_view: Array
    view: KeyframeView
    revised: Array
    """The numbers of the recent keyframes, and below their present poses."""
    revised_poses: Array
    unseen: Array = np.zeros(2)
    """As in `LidarKeyframe`. A camera that sees too little starts a new segment instead."""


class KeyframeMessage(NamedTuple):
    keyframe_pose: KeyframePose
    run: int
    """Changes when odometry starts afresh, and with it the meaning of all numbers and ids."""
    resumed: int
    """The stamp since which `odom` has followed the camera without a gap."""
    metric: bool
    unit: float
    """The length in `odom` of the local map's unit."""
    odom_from_base: Array
    base_from_view: Array


def encode(message: KeyframeMessage) -> bytes:
    """The version, the length of each table, and then the tables."""
    keyframe_pose = message.keyframe_pose
    tables = {
        "head": [(*keyframe_pose[:5], *message[1:])],
        "revised": keyframe_pose.revised,
        "revised_poses": keyframe_pose.revised_poses.ravel(),
        **views.to_tables([keyframe_pose.view]),
    }
    arrays = [np.asarray(tables[name], kind) for name, kind in _TABLES.items()]
    lengths = np.array([VERSION, *map(len, arrays)], "<u4")
    return b"".join(array.tobytes() for array in (lengths, *arrays))


def decode(data: bytes) -> KeyframeMessage:
    if (version := int.from_bytes(data[:4], "little")) != VERSION:
        raise DataError(
            f"a keyframe is of version {version}, not {VERSION}; "
            "run visual_odometry and loop_closure from the same release"
        )
    try:
        lengths, tables = np.frombuffer(data, "<u4", len(_TABLES), 4), {}
        offset = 4 + lengths.nbytes
        for (name, kind), length in zip(_TABLES.items(), lengths.tolist(), strict=True):
            tables[name] = np.frombuffer(data, kind, length, offset).copy()
            offset += tables[name].nbytes
        (head,), (view,) = tables["head"].tolist(), views.from_tables(tables)
        revised = tables["revised"], tables["revised_poses"].reshape(len(tables["revised"]), 4, 4)
        return KeyframeMessage(
            KeyframePose._make((*head[:5], view, *revised, np.zeros(2))), *head[5:]
        )
    except ValueError:
        raise DataError("a keyframe is damaged, or was not sent by visual_odometry") from None
