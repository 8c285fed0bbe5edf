"""What the drawing of every message type shares: a Rerun recording, and the time in it."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.replay.view.sdk import rr

TIMELINE = "time"
SERIES, FRAMES = "series", "tf"
"""The entities below which all plotted numbers, and all TF frames, stand."""

_PALETTE = (
    *((66, 165, 245), (255, 167, 38), (102, 187, 106), (239, 83, 80)),
    *((186, 104, 200), (38, 198, 218), (255, 238, 88), (240, 98, 146)),
)


class Canvas:
    """Numbers and TF come at high rates, so they are gathered and sent as columns by `flush`."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._time = 0
        self._placed: set[str] = set()
        self._numbers: dict[tuple[str, str], list[tuple[int, float]]] = defaultdict(list)
        self._edges: dict[str, list[tuple[int, Edge]]] = defaultdict(list)

    @property
    def time(self) -> int:
        """Nanoseconds since the bag's start."""
        return self._time

    def move_to(self, time: int) -> None:
        if time != self._time or not time:
            self._time = time
            self._stream.set_time(TIMELINE, duration=np.timedelta64(time, "ns"))

    def draw(self, entity: str, *archetypes: Any, frame: str = "") -> None:
        """A topic keeps one frame for a whole run."""
        if frame and entity not in self._placed:
            self._placed.add(entity)
            self._stream.log(entity, rr.CoordinateFrame(frame), static=True)
        self._stream.log(entity, *archetypes)

    def plot(self, group: str, name: str, value: float) -> None:
        self._numbers[group, name].append((self._time, value))

    def connect(self, edge: Edge) -> None:
        if edge.static:
            pose = edge.parent_from_child
            transform = rr.Transform3D(
                translation=pose.translation,
                quaternion=rr.Quaternion(xyzw=pose.rotation),
                parent_frame=edge.parent,
                child_frame=edge.child,
            )
            self._stream.log([FRAMES, edge.child], transform, static=True)
        else:
            self._edges[edge.child].append((self._time, edge))

    def flush(self) -> None:
        for (group, name), samples in self._numbers.items():
            times, values = zip(*samples, strict=True)
            self._send(
                [SERIES, *f"{group}/{name}".split("/")], times, rr.Scalars.columns(scalars=values)
            )
        for child, stamped in self._edges.items():
            times, edges = zip(*stamped, strict=True)
            columns = rr.Transform3D.columns(
                translation=np.array([edge.parent_from_child.translation for edge in edges]),
                quaternion=np.array([edge.parent_from_child.rotation for edge in edges]),
                parent_frame=[edge.parent for edge in edges],
                child_frame=[child] * len(edges),
            )
            self._send([FRAMES, child], times, columns)
        self._numbers.clear()
        self._edges.clear()

    def _send(self, parts: list[str], times: Sequence[int], columns: Any) -> None:
        index = rr.TimeColumn(TIMELINE, duration=np.array(times, "timedelta64[ns]"))
        self._stream.send_columns(rr.new_entity_path(parts), [index], columns)


def colour_of(name: str) -> int:
    """The same for the same id or topic, as Rerun's packed RGBA."""
    red, green, blue = _PALETTE[zlib.crc32(name.encode()) % len(_PALETTE)]
    return red << 24 | green << 16 | blue << 8 | 255
