"""The frames of a robot and the history of the poses between them."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import OTHER_CLOCK, SECOND, seconds_text

HISTORY = 10 * SECOND
"""Nanoseconds of samples kept for each moving edge, as in tf2's default buffer."""
POST_DATING = SECOND
"""How far ahead of the sensors an edge may be stamped, and how late a sample may come."""
_REWIND_SAMPLES = 3
"""So many samples in a row from further back are a rewind."""
_OUT_OF_LINE = SECOND // 4
"""The newest sample had a wrong stamp if the next one falls this far behind it, into its gap."""


@dataclass(frozen=True)
class Edge:
    """One sample of a child frame's pose in its parent."""

    parent: str
    child: str
    parent_from_child: Pose
    stamp: int = 0
    static: bool = True

    def checked(self) -> "Edge":
        """The edge with a quaternion of exactly unit length. Refuses what tf2 refuses."""
        pose = self.parent_from_child
        if not self.parent or not self.child:
            problem = "has an empty frame name"
        elif self.parent == self.child:
            problem = "makes a frame its own parent"
        elif not all(map(math.isfinite, (*pose.translation, *pose.rotation))):
            problem = "holds NaN or infinity"
        elif abs(math.hypot(*pose.rotation) - 1) > 0.01:
            problem = f"has a quaternion of length {math.hypot(*pose.rotation):.3g}, not 1"
        else:
            pose = Pose.from_quaternion(pose.translation, pose.rotation)
            return Edge(self.parent, self.child, pose, self.stamp, self.static)
        raise DataError(f"the transform {self} {problem}")

    def __str__(self) -> str:
        return f"{self.parent} -> {self.child}"


@dataclass
class _History:
    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    poses: list[Pose] = field(default_factory=list)
    earlier: list[Edge] = field(default_factory=list)
    """The last samples, if they were far in the past: a rewind, or wrong stamps."""

    def insert(self, edge: Edge) -> None:
        index = bisect.bisect_left(self.stamps, edge.stamp)
        end = index + (self.stamps[index : index + 1] == [edge.stamp])
        self.stamps[index:end] = [edge.stamp]
        self.poses[index:end] = [edge.parent_from_child]
        # By the last stamp but one, since the last may yet prove wrong.
        expired = max(bisect.bisect_left(self.stamps, self.stamps[-2:][0] - HISTORY) - 1, 0)
        del self.stamps[:expired], self.poses[:expired]

    def restart(self) -> None:
        """With the earlier samples alone."""
        edges, self.stamps, self.poses, self.earlier = self.earlier, [], [], []
        for edge in edges:
            self.insert(edge)


class TransformTree:
    """Answers lookups at once or raises TransformError; waiting is the caller's business."""

    def __init__(self) -> None:
        self._edges: dict[str, _History] = {}

    def add(self, edge: Edge) -> None:
        """Stores a checked edge. A sustained jump into the past starts its history again."""
        history = self._edges.get(edge.child)
        if history is None or edge.static or history.static or history.parent != edge.parent:
            history = self._edges[edge.child] = _History(edge.parent, edge.static)
        stamps = history.stamps
        if len(stamps) > 1 and stamps[-2] < edge.stamp < stamps[-1] - _OUT_OF_LINE:
            del stamps[-1], history.poses[-1]
        if stamps and edge.stamp < stamps[-1] - POST_DATING:
            history.earlier.append(edge)
            if len(history.earlier) >= min(_REWIND_SAMPLES, len(stamps)):
                history.restart()
        else:
            history.earlier.clear()
            history.insert(edge)

    def rewind(self, stamp: int) -> None:
        """Forgets moving edges left over from before time jumped back to `stamp`."""
        for history in self._edges.values():
            if history.earlier:
                history.restart()
        self._edges = {
            child: history
            for child, history in self._edges.items()
            if history.static or history.stamps[-1] <= stamp + POST_DATING
        }

    def lookup(self, target: str, source: str, stamp: int) -> Pose:
        """`target_from_source` at `stamp`, interpolated and never extrapolated."""
        above_target, above_source = self.ancestry(target), self.ancestry(source)
        common = next((frame for frame in above_source if frame in above_target), None)
        if common is None:
            raise TransformError(
                f"no transform from {source!r} to {target!r}: {self._describe(above_source)}, and "
                f"{self._describe(above_target)}; add the missing edge to the mounts or the URDF"
            )
        common_from_target = self._chain(above_target[: above_target.index(common)], stamp)
        common_from_source = self._chain(above_source[: above_source.index(common)], stamp)
        return common_from_target.inverse() @ common_from_source

    def lookup_nearest(self, target: str, source: str, stamp: int) -> Pose:
        """`target_from_source`, as near to `stamp` as TF knows it."""
        first, last = self.span(target, source) or (stamp, stamp)
        return self.lookup(target, source, min(max(stamp, first), last))

    def is_parent(self, frame: str) -> bool:
        return any(history.parent == frame for history in self._edges.values())

    def joins(self, first: str, second: str) -> bool:
        try:
            return bool(first) and self.ancestry(first)[-1] == self.ancestry(second)[-1]
        except TransformError:
            return False

    def gap(self, child: str, stamp: int) -> int:
        """From `stamp` to the nearest sample of the edge above `child`; 0 if none moves there."""
        history = self._edges.get(child)
        if history is None or history.static:
            return 0
        index = bisect.bisect_left(history.stamps, stamp)
        return min(abs(one - stamp) for one in history.stamps[max(index - 1, 0) : index + 1])

    def newest(self, child: str) -> int | None:
        """The newest stamp of the edge above `child`. None if that is static or absent."""
        history = self._edges.get(child)
        return None if history is None or history.static else history.stamps[-1]

    def samples(self, child: str, after: int, until: int) -> Iterator[tuple[int, Pose]]:
        """The stamps and poses of the moving edge above `child`, as they were sent."""
        history = self._edges[child]
        first, end = (bisect.bisect_right(history.stamps, stamp) for stamp in (after, until))
        return zip(history.stamps[first:end], history.poses[first:end], strict=True)

    def span(self, target: str, source: str) -> tuple[int, int] | None:
        """The first and last stamp at which the chain is known. None if it is static or absent."""
        try:
            above_target, above_source = self.ancestry(target), self.ancestry(source)
        except TransformError:
            return None
        if above_target[-1] != above_source[-1]:
            return None
        edges = (self._edges[child] for child in set(above_target) ^ set(above_source))
        if not (moving := [history.stamps for history in edges if not history.static]):
            return None
        return max(stamps[0] for stamps in moving), min(stamps[-1] for stamps in moving)

    def ancestry(self, frame: str) -> list[str]:
        """`frame` first and its root last. Raises TransformError if TF has a loop there."""
        frames = [frame]
        while frames[-1] in self._edges:
            parent = self._edges[frames[-1]].parent
            if parent in frames:
                raise TransformError(f"TF has a loop through {', '.join(frames)}")
            frames.append(parent)
        return frames

    def _describe(self, ancestry: list[str]) -> str:
        if len(ancestry) > 1:
            return f"{ancestry[0]!r} hangs from {ancestry[-1]!r}"
        if self.is_parent(ancestry[0]):
            return f"{ancestry[0]!r} has no parent"
        return f"{ancestry[0]!r} is not in TF"

    def _chain(self, children: list[str], stamp: int) -> Pose:
        pose = Pose()
        for child in children:
            pose = self._sample(child, stamp) @ pose
        return pose

    def _sample(self, child: str, stamp: int) -> Pose:
        history = self._edges[child]
        if history.static:
            return history.poses[0]
        stamps = history.stamps
        if not stamps[0] <= stamp <= stamps[-1]:
            gap = max(stamps[0] - stamp, stamp - stamps[-1])
            where = "starts {} s after" if stamp < stamps[0] else "ends {} s before"
            cause = (
                "; the clocks differ, so check its sender's use_sim_time"
                if gap > OTHER_CLOCK
                else ""
            )
            raise TransformError(
                f"the transform {history.parent} -> {child} "
                f"{where.format(seconds_text(gap, 3))} the data's stamp{cause}"
            )
        index = bisect.bisect_left(stamps, stamp)
        if stamps[index] == stamp:
            return history.poses[index]
        share = (stamp - stamps[index - 1]) / (stamps[index] - stamps[index - 1])
        return history.poses[index - 1].towards(history.poses[index], share)
