"""The last few views of a camera, which together show much more of a place than one."""

from collections import deque

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.vision.view import SURE, KeyframeView
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage

_LENGTH = 10
"""Views. Odometry drifts by about a centimetre over so many."""


class ViewTrail:
    def __init__(self) -> None:
        self._messages: deque[KeyframeMessage] = deque(maxlen=_LENGTH)

    @property
    def newest(self) -> KeyframeMessage:
        return self._messages[0]

    def add(self, message: KeyframeMessage) -> None:
        """Its view is in odometry's unit."""
        if self._messages and source_of(self.newest) != source_of(message):
            self._messages.clear()
        self._messages.appendleft(message)

    def views(self) -> list[tuple[KeyframeView, Array]]:
        """The newest first, each with its pose in that one."""
        from_world = matrices.inverse(self.newest.keyframe_pose.world_from_view)
        return [
            (one.view, matrices.scaled(from_world @ one.world_from_view, self.newest.unit))
            for one in (message.keyframe_pose for message in self._messages)
        ]

    def landmarks(self) -> Array:
        """Each well-placed one once, as it was last seen, in the newest view's frame."""
        parts = []
        for view, pose in self.views():
            parts.append(part := view.observations[view.observations["uncertainty"] < SURE])
            part["point"] = matrices.apply(pose, part["point"])
        landmarks = np.concatenate(parts)
        return landmarks[np.unique(landmarks["id"], return_index=True)[1]]


def source_of(message: KeyframeMessage) -> tuple[int, int]:
    """It is the same for the views of one local map."""
    return message.run, message.keyframe_pose.segment
