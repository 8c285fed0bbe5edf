"""The recent frames with their tracks, so that a late detection can go back to its own."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.multi_tracking.records import TRACK
from tracking_nodes.core.stamps import SECOND

LONGEST_DELAY = 2 * SECOND
"""Nanoseconds of frames kept: more than a large detector takes on a small CPU."""
_MOST_BYTES = 200_000_000
"""A cap on their images. It shortens the history of large ones: 32 frames of 1080p colour."""
_NO_TRACKS = np.zeros(0, TRACK)


@dataclass(eq=False, slots=True)
class PastFrame:
    stamp: int
    pixels: Array | None = None
    """At 8 bits. None for a frame that is known only by its detections."""
    now_from_before: Array | None = None
    """The camera's motion since the last frame, as a homography."""
    tracks: Array = field(default_factory=lambda: _NO_TRACKS)


class FrameHistory:
    def __init__(self) -> None:
        self.frames: deque[PastFrame] = deque()

    def add(self, frame: PastFrame) -> None:
        frames = self.frames
        frames.append(frame)
        most = 1 if frame.pixels is None else max(_MOST_BYTES // frame.pixels.nbytes, 1)
        while len(frames) > most or frame.stamp - frames[0].stamp > LONGEST_DELAY:
            frames.popleft()

    def rewind(self, stamp: int) -> list[PastFrame]:
        """The frame nearest to `stamp` and those after it. Earlier ones are forgotten."""
        frames = self.frames
        while len(frames) > 1 and abs(frames[1].stamp - stamp) <= abs(frames[0].stamp - stamp):
            frames.popleft()
        return list(frames)
