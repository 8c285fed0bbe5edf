"""The whole map: keyframes, the constraints between them, and an index of how they look."""

import copy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.loop_closure.bag_of_words import BagOfWords
from tracking_nodes.core.loop_closure.birds_eye import BirdsEye
from tracking_nodes.core.vision.view import SURE, KeyframeView

NO_PAIRS = np.zeros((0, 2), np.int64)
OPPOSITE = -0.5
"""The cosine between two cameras' axes, below which they face each other."""
_NOISE = 16.8
"""The chi-square that 99% of a constraint's errors stay below."""


@dataclass
class MapKeyframe:
    """A keyframe that was kept. Its points, and constraints from it, are in a unit of its own."""

    stamp: int
    view: KeyframeView
    base_from_view: Array
    map_from_view: Array
    scale: float = 1.0
    """Map units to one of its own. Always 1 in a metric map."""

    def locate(self, view_from_other: Array) -> Array:
        return self.map_from_view @ matrices.scaled(view_from_other, self.scale)


@dataclass
class Constraint:
    first: int
    second: int
    first_from_second: Array
    ratio: float
    """The second's unit in the first's."""
    sigmas: Array
    """As in `graph_constraints.Constraints`."""
    slack: Array
    """How far off it could be at worst: a length in the first's unit, and an angle."""
    matches: int = 0
    """For a loop, the landmarks or surfels that confirmed it. 0 for odometry."""
    pairs: Array = field(default_factory=NO_PAIRS.copy)
    """Ids that it showed to be one landmark."""
    kept: bool = True
    """False for a loop that the rest of the graph contradicts."""

    @property
    def by_look(self) -> bool:
        """For a camera's map: whether it is a loop between views from about one direction."""
        return bool(self.matches and self.first_from_second[2, 2] > OPPOSITE)


class Loop(NamedTuple):
    earlier: int
    later: int
    """The stamps of its two keyframes."""
    earlier_from_later: Array
    """Of the robot's body, as measured, in map units."""
    matches: int
    kept: bool


class GlobalMap:
    def __init__(self, metric: bool) -> None:
        self.metric = metric
        self.keyframes: list[MapKeyframe] = []
        self.constraints: list[Constraint] = []
        self.index = BagOfWords()
        self.scan_contexts: list[Array] = []
        """For each keyframe of a LiDAR's map. A camera's has `index` instead."""
        self.next_id = 0
        """Above every landmark id in the map."""

    @property
    def lidar(self) -> bool:
        """A map holds the keyframes of one kind of sensor."""
        return bool(self.scan_contexts)

    def copy(self) -> "GlobalMap":
        """Views are shared, since they are replaced and never changed."""
        twin = copy.copy(self)
        twin.keyframes, twin.constraints = (
            list(map(copy.copy, self.keyframes)),
            list(map(copy.copy, self.constraints)),
        )
        twin.index, twin.scan_contexts = copy.deepcopy(self.index), list(self.scan_contexts)
        return twin

    def add(self, keyframe: MapKeyframe) -> int:
        self.keyframes.append(keyframe)
        if (view := keyframe.view).lidar:
            self.scan_contexts.append(BirdsEye(view.surfels, view.depth).scan_context())
            return len(self.keyframes) - 1
        self.next_id = max(self.next_id, int(keyframe.view.observations["id"].max(initial=-1)) + 1)
        return self.index.add(keyframe.view.features.descriptors)

    def slack(self, origin: int) -> Array:
        """How far off each keyframe could be from `origin`: (n, 2), a map length and an angle."""
        constraints, count = (
            [constraint for constraint in self.constraints if constraint.kept],
            len(self.keyframes),
        )
        # A sparse matrix would add up constraints between the same keyframes, so the later counts.
        constraints = list(
            {
                (constraint.first, constraint.second): constraint for constraint in constraints
            }.values()
        )
        ends = (
            np.array(
                [(constraint.first, constraint.second) for constraint in constraints], np.int32
            )
            .reshape(-1, 2)
            .T
        )
        slack = np.array([constraint.slack for constraint in constraints]).reshape(-1, 2) + 1e-9
        slack[:, 0] *= [self.keyframes[constraint.first].scale for constraint in constraints]
        graphs = (coo_matrix((part, tuple(ends)), (count, count)).tocsr() for part in slack.T)
        return np.column_stack([dijkstra(one, directed=False, indices=origin) for one in graphs])

    def poses(self) -> Array:
        return np.array([keyframe.map_from_view for keyframe in self.keyframes]).reshape(-1, 4, 4)

    def path(self) -> Trajectory:
        """The robot's body at each keyframe, in the order that they were added."""
        mounts = np.array([keyframe.base_from_view for keyframe in self.keyframes]).reshape(
            -1, 4, 4
        )
        stamps = np.array([keyframe.stamp for keyframe in self.keyframes], np.int64)
        return Trajectory(stamps, self.poses() @ matrices.inverse(mounts))

    def points(self, most: int) -> Array:
        """Up to about `most` well-placed landmarks or surfels, from all over the map."""
        if self.lidar:
            stride = sum(len(one.view.surfels) for one in self.keyframes) // most + 1
            shown = ((one.map_from_view, one.view.surfels[::stride]) for one in self.keyframes)
            return np.concatenate([matrices.apply(at, one["point"]) for at, one in shown])[:most]
        ids, points = [np.zeros(0, np.int64)], [np.zeros((0, 3))]
        for keyframe in self.keyframes[:: max(len(self.keyframes) * 100 // most, 1)]:
            sure = keyframe.view.observations[keyframe.view.observations["uncertainty"] < SURE / 2]
            ids.append(sure["id"])
            points.append(matrices.apply(keyframe.map_from_view, keyframe.scale * sure["point"]))
        latest = np.unique(np.concatenate(ids)[::-1], return_index=True)[1]
        return np.concatenate(points)[::-1][latest[:: len(latest) // most + 1]]

    def is_strained(self, constraint: Constraint) -> bool:
        """Whether the poses of a metric map miss a constraint by more than its own noise."""
        first, second = self.keyframes[constraint.first], self.keyframes[constraint.second]
        measured = first.locate(constraint.first_from_second)
        return misses(measured, second.map_from_view, constraint.sigmas)

    def has_news(self, since: int) -> bool:
        """Whether a loop from that constraint on calls for an optimisation.

        A LiDAR's loop, or one from the other side, counts only if the map is off by it.
        """
        loops = (one for one in self.constraints[since:] if one.matches)
        return any((one.by_look and not self.lidar) or self.is_strained(one) for one in loops)

    def loops(self) -> list[Loop]:
        found = []
        for constraint in (constraint for constraint in self.constraints if constraint.matches):
            first, second = self.keyframes[constraint.first], self.keyframes[constraint.second]
            between = matrices.scaled(constraint.first_from_second, first.scale)
            between = first.base_from_view @ between @ matrices.inverse(second.base_from_view)
            found.append(
                Loop(first.stamp, second.stamp, between, constraint.matches, constraint.kept)
            )
        return found


def misses(measured: Array, pose: Array, sigmas: Array) -> bool:
    """Whether a pose is further from a constraint's than that one's `sigmas` allow."""
    miss = matrices.to_vector(matrices.inverse(measured) @ pose)
    return bool(np.square(miss / np.repeat(sigmas[:2], 3)).sum() > _NOISE)
