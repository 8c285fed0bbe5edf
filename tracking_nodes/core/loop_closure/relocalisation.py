"""Decides whether the robot's place in a loaded map is known, and holds views back until it is."""

from collections import deque
from enum import Enum

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.loop_closure.anchors import Anchor
from tracking_nodes.core.loop_closure.back_end import BackEnd, carried_to
from tracking_nodes.core.loop_closure.fixes import Fix
from tracking_nodes.core.loop_closure.global_map import GlobalMap
from tracking_nodes.core.loop_closure.lidar_verification import is_distinct
from tracking_nodes.core.visual_odometry.keyframe import KeyframeMessage

_GUESS_SLACK = 2.0, 1.0
"""How far off a user's initial pose may be, in the scene's depths and in radians."""
_SAME_VIEW = 0.2
"""A view this near a loaded keyframe, by the measure of `LocalMap.nearest`, should match it."""
_MOST_FAILURES = 5
"""Such views in a row that fail before the place is withdrawn."""
_MOST_HELD = 1000
"""Keyframes that wait for the place to be recognised. Beyond that, the oldest are dropped."""


class LostReason(Enum):
    """Why the place is not known."""

    START = "start"
    GUESS = "guess"
    """There is an initial pose, which no view has confirmed."""
    CARRIED = "carried"
    """The sensor moved unseen, and no other odometry followed it."""
    MISMATCH = "mismatch"
    """Views that should match the map do not."""


class KeyframeRelocaliser:
    """Stands before the back end of a loaded map, which gets only views whose place is known."""

    def __init__(self, back_end: BackEnd) -> None:
        self.lost_reason: LostReason | None = LostReason.START
        self.failures = 0
        """Views that should have matched since the last that did."""
        self._back_end = back_end
        self._loaded = len(back_end.global_map.keyframes)
        self._guess: Array | None = None
        self._source: tuple[int, int] | None = None
        self._held: deque[KeyframeMessage] = deque(maxlen=_MOST_HELD)
        self._linked = 0
        """How many of the newest held keyframes odometry links to the present."""

    @property
    def held(self) -> int:
        return len(self._held)

    def hint(self, map_from_odom: Array) -> None:
        """Roughly where the robot is, according to its user. It only narrows the search."""
        self._guess = map_from_odom
        self._withdraw(LostReason.GUESS)

    def take(self, message: KeyframeMessage, bridged: bool) -> list[Fix]:
        """`bridged` says that wheels measured the motion in the camera's last gap."""
        before, self._source = self._source, (message.run, message.keyframe_pose.segment)
        if before not in (None, self._source) and not (bridged and before[0] == message.run):
            self._linked = 0
            if not self.lost_reason:
                self._withdraw(LostReason.CARRIED)
        return self._search(message) if self.lost_reason else self._track(message)

    def unjoined(self) -> GlobalMap:
        """The held keyframes as a map of their own, in the frame of odometry."""
        back_end = BackEnd(GlobalMap(self._back_end.global_map.metric), mapping=True)
        for message in self._held:
            back_end.take(message)
        return back_end.global_map

    def _withdraw(self, reason: LostReason) -> None:
        self.lost_reason = reason
        self._back_end.interrupt()

    def _track(self, message: KeyframeMessage) -> list[Fix]:
        back_end = self._back_end
        misses, fix = back_end.misses, back_end.take(message)
        if not back_end.misses:
            self.failures = 0
        elif back_end.misses > misses and self._should_match(message, fix):
            self.failures += 1
        if self.failures < _MOST_FAILURES:
            return [fix]
        self._withdraw(LostReason.MISMATCH)
        return []

    def _should_match(self, message: KeyframeMessage, fix: Fix) -> bool:
        global_map, view = self._back_end.global_map, message.keyframe_pose.view
        if view.lidar and not is_distinct(view):
            return False
        keyframe = global_map.keyframes[fix.keyframe]
        pose = keyframe.locate(fix.keyframe_from_base @ message.base_from_view)
        loaded = global_map.poses()[: self._loaded]
        depth = view.depth * message.unit * fix.ratio * keyframe.scale
        shifts = np.linalg.norm(loaded[:, :3, 3] - pose[:3, 3], axis=1) / depth
        turns = np.linalg.norm(loaded[:, :3, :3] - pose[:3, :3], axis=(1, 2))
        return bool(np.hypot(shifts, 0.35 * turns).min() < _SAME_VIEW)

    def _search(self, message: KeyframeMessage) -> list[Fix]:
        back_end = self._back_end
        found = back_end.relocalise(message, self._guessed(message))
        if found is None:
            if back_end.mapping and not message.keyframe_pose.query:
                self._held.append(message)
                self._linked = min(self._linked + 1, len(self._held))
            return []
        joining = [*reversed([self._held.pop() for _ in range(self._linked)]), message]
        self.lost_reason, self._guess, self._linked, self.failures = None, None, 0, 0
        back_end.place(carried_to(found, message, joining[0]))
        return [back_end.take(one) for one in joining]

    def _guessed(self, message: KeyframeMessage) -> Anchor | None:
        if self._guess is None:
            return None
        pose = self._guess @ message.odom_from_base @ message.base_from_view
        length = _GUESS_SLACK[0] * message.keyframe_pose.view.depth * message.unit
        return Anchor.nearest(self._back_end.global_map, pose).loosened(length, _GUESS_SLACK[1])
