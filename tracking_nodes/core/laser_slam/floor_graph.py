"""The pose graph of a laser map: keyframes, constraints, and the uncertainty between any two."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.graph_constraints import Constraints
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import Planar, composed, from_matrices, to_matrices

CONSTRAINT = np.dtype(
    [
        ("first", int),
        ("second", int),
        ("first_from_second", float, 3),
        ("sigmas", float, 2),
        ("slack", float, 2),
        ("drift", float),
        ("loop", bool),
        ("kept", bool),
    ]
)
_SLACK_DRIFT = 2.0
"""Wheel errors are systematic, so slack adds up linearly along a path, times this factor."""
_LINEAR_DRIFT_LIMIT = 2.5
"""Metres of drift beyond which heading error dominates, and drift grows superlinearly."""


class Uncertainty(NamedTuple):
    """The uncertainty of a constraint."""

    sigmas: tuple[float, float]
    """Metres and radians."""
    slack: Array
    """(2,) one more sigma, along the axes of the constraint's second keyframe."""
    drift: float
    """The most metres that it adds, in any direction, to the error of a path through it."""

    def root(self) -> Array:
        """(3, 4), which times its own transpose is the covariance."""
        metres, radians = self.sigmas
        return np.column_stack([np.diag([metres, metres, radians]), [*self.slack, 0.0]])

    def covariance(self) -> Array:
        root = self.root()
        return root @ root.T

    def loosely(self) -> tuple[float, float]:
        """Sigmas that leave a match free to find an older part of the map."""
        return 3 * self.sigmas[0] + math.hypot(*self.slack), 3 * self.sigmas[1]


@dataclass
class GraphKeyframe:
    stamp: int
    serial: int
    """The number of its keyframe. Keyframes in well-known places are not kept."""
    local_from_base: Planar
    oriented_scan: OrientedScan
    later: list[tuple[Planar, OrientedScan]] = field(default_factory=list)
    """Scans on the way to the next place, as seen from this one. They are only drawn."""


class FloorGraph:
    def __init__(self) -> None:
        self.keyframes: list[GraphKeyframe] = []
        self.serials = np.zeros(0, int)
        self.poses = np.zeros((0, 3))
        """`map_from_base` of each keyframe. It is replaced, and never changed."""
        self.constraints: Array = np.zeros(0, CONSTRAINT)

    def pose(self, keyframe: int) -> Planar:
        return Planar(*self.poses[keyframe].tolist())

    def add(self, keyframe: GraphKeyframe, pose: Planar) -> int:
        self.keyframes.append(keyframe)
        self.serials = np.append(self.serials, keyframe.serial)
        self.poses = np.vstack([self.poses, pose])
        return len(self.keyframes) - 1

    def constraint(
        self, first: int, second: int, step: Planar, uncertainty: Uncertainty, loop: bool
    ) -> None:
        self.constraints = np.append(
            self.constraints, np.array((first, second, step, *uncertainty, loop, True), CONSTRAINT)
        )

    def job(self) -> tuple[Array, Array]:
        """The arguments of `optimised`."""
        return self.poses, self.constraints.copy()

    def apply(self, poses: Array, kept: Array) -> None:
        """Keyframes that have been added since the job began follow the last that it had."""
        shift = Planar(*poses[-1]) @ self.pose(len(poses) - 1).inverse()
        self.poses = np.vstack([poses, composed(np.array(shift), self.poses[len(poses) :])])
        self.constraints["kept"][: len(kept)] = kept


class Ways:
    """The paths of least drift through the constraints, from one keyframe to every other."""

    def __init__(self, graph: FloorGraph, start: int, further: Uncertainty, heading: float) -> None:
        """The robot is `further` on than `start`, with this heading in the map."""
        constraints, count = graph.constraints[graph.constraints["kept"]], len(graph.keyframes)
        self._graph, self._constraints, self._further, self._heading = (
            graph,
            constraints,
            further,
            heading,
        )
        lengths = constraints["drift"] + _SLACK_DRIFT * np.hypot(*constraints["slack"].T)
        joined = csr_matrix(
            (lengths + 1e-6, (constraints["first"], constraints["second"])), (count, count)
        )
        drifts, self._before = dijkstra(joined, False, start, return_predecessors=True)
        self.drifts: Array = _levered(
            drifts + further.drift + _SLACK_DRIFT * math.hypot(*further.slack)
        )
        """How far off each keyframe may be, at most."""

    def spread(self, keyframe: int) -> Array:
        """The 2x2 matrix that maps the unit disc to the error ellipse of the path there."""
        constraints = self._constraints
        on_way = np.zeros(len(self._before), bool)
        while keyframe >= 0:
            on_way[keyframe], keyframe = True, self._before[keyframe]
        first, second = constraints["first"], constraints["second"]
        in_tree = (self._before[first] == second) | (self._before[second] == first)
        constraints = constraints[in_tree & on_way[first] & on_way[second]]
        headings = np.append(self._graph.poses[constraints["second"], 2], self._heading)
        slack = (
            np.vstack([constraints["slack"], self._further.slack]) @ (1, 1j) * np.exp(1j * headings)
        )
        roots = np.array([slack.real, slack.imag]) / np.sqrt(np.abs(slack) + 1e-12)
        evenly = _levered(constraints["drift"].sum() + self._further.drift)
        return evenly * np.eye(2) + _SLACK_DRIFT * roots @ roots.T


def _levered(drifts: Array) -> Array:
    return drifts * np.sqrt(np.maximum(drifts / _LINEAR_DRIFT_LIMIT, 1))


def optimised(poses: Array, constraints: Array) -> tuple[Array, Array]:
    """The optimised poses, and which constraints are kept. It can run in a worker process."""
    # Here, so that only a process that optimises loads GTSAM.
    from tracking_nodes.core.estimation.pose_graph import optimise

    spatial = Constraints(
        constraints["first"],
        constraints["second"],
        to_matrices(constraints["first_from_second"]),
        np.column_stack([constraints["sigmas"], np.ones(len(constraints))]),
        np.zeros(len(constraints)),
        constraints["loop"],
        np.pad(constraints["slack"], ((0, 0), (0, 1))),
    )
    solution = optimise(to_matrices(poses), spatial, np.arange(len(poses)) == 0, with_scale=False)
    return from_matrices(solution.poses), solution.kept
