"""The pose graph of a laser map: keyframes, constraints, and the uncertainty between any two."""

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.graph_constraints import Constraints
from tracking_nodes.core.laser_slam.oriented_scan import OrientedScan
from tracking_nodes.core.laser_slam.planar import (
    Planar,
    composed,
    from_matrices,
    to_matrices,
    wrapped,
)
from tracking_nodes.core.laser_slam.scan_odometry import KEY_STEP
from tracking_nodes.core.laser_slam.views import ScanView
from tracking_nodes.core.stream.readings import Grid

CONSTRAINT = np.dtype(
    [
        ("first", int),
        ("second", int),
        ("first_from_second", float, 3),
        ("sigmas", float, 2),
        ("slack", float, 2),
        ("drift", float),
        ("covariance", float, (3, 3)),
        ("loop", bool),
        ("kept", bool),
    ]
)
_MAX_NEARBY_WITH_LOOP, _MAX_NEARBY = 3, 8
"""Keyframes within a step that make a new one redundant: if it closes a loop, and otherwise."""
_NOTHING_NEW = 0.7
"""A scan of which this share fits is redundant wherever an earlier run has a keyframe."""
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


@dataclass(frozen=True)
class GraphKeyframe:
    stamp: int
    serial: int
    """The number of its keyframe. Keyframes in well-known places are not kept."""
    local_from_base: Planar
    oriented_scan: OrientedScan
    """What later scans are matched to."""
    fixed: bool = False
    """Whether it belongs to the backdrop, and so cannot move."""


class FloorGraph:
    def __init__(self, resolution: float = 0.05) -> None:
        self.resolution = resolution
        self.keyframes: list[GraphKeyframe] = []
        self.serials = np.zeros(0, int)
        self.poses = np.zeros((0, 3))
        """`map_from_base` of each keyframe. It is replaced, and never changed."""
        self.constraints: Array = np.zeros(0, CONSTRAINT)
        self.views: list[ScanView] = []
        """The scans that are drawn, the oldest first."""
        self.backdrop: Grid | None = None
        """A finished picture, which they are drawn over."""
        self.painted = np.zeros((0, 2))
        """The places of walls that a user has painted in. No ray clears them."""

    def copy(self) -> "FloorGraph":
        other = copy.copy(self)
        other.keyframes, other.views = list(self.keyframes), list(self.views)
        other.constraints = self.constraints.copy()
        return other

    def pose(self, keyframe: int) -> Planar:
        return Planar(*self.poses[keyframe].tolist())

    def is_crowded(self, pose: Planar, fit: float, saved: int) -> bool:
        """Whether a keyframe there would be redundant. So the graph grows only with the area.

        `fit` is the score of its best loop, or 0. The first `saved` keyframes are of earlier runs.
        """
        offsets = self.poses - pose
        near = np.hypot(offsets[:, 0], offsets[:, 1]) < 1.2 * KEY_STEP[0]
        if fit >= _NOTHING_NEW and near[:saved].any():
            return True
        crowd = (np.abs(wrapped(offsets[near, 2])) < KEY_STEP[1]).sum()
        return bool(crowd >= (_MAX_NEARBY_WITH_LOOP if fit else _MAX_NEARBY))

    def add(self, keyframe: GraphKeyframe, pose: Planar) -> int:
        self.keyframes.append(keyframe)
        self.serials = np.append(self.serials, keyframe.serial)
        self.poses = np.vstack([self.poses, pose])
        return len(self.keyframes) - 1

    def constraint(
        self,
        first: int,
        second: int,
        step: Planar,
        uncertainty: Uncertainty,
        loop: bool,
        covariance: Array | None = None,
    ) -> None:
        """`uncertainty` weighs it in the graph. `covariance` is its likely error."""
        covariance = uncertainty.covariance() if covariance is None else covariance
        row = np.array((first, second, step, *uncertainty, covariance, loop, True), CONSTRAINT)
        # As bytes, which NumPy copies many times faster than records.
        rows = self.constraints.view(np.uint8), row.reshape(1).view(np.uint8)
        self.constraints = np.concatenate(rows).view(CONSTRAINT)

    def job(self) -> tuple[Array, Array, Array]:
        """The arguments of `optimised`. The first keyframe holds the map's frame."""
        fixed = np.array([one.fixed or not at for at, one in enumerate(self.keyframes)])
        return self.poses, self.constraints.copy(), fixed

    def apply(self, poses: Array, kept: Array) -> None:
        """Keyframes that have been added since the job began follow the last that it had."""
        shift = Planar(*poses[-1]) @ self.pose(len(poses) - 1).inverse()
        self.poses = np.vstack([poses, composed(np.array(shift), self.poses[len(poses) :])])
        self.constraints["kept"][: len(kept)] = kept


class Ways:
    """The paths of least drift through the constraints, from one keyframe to every other."""

    def __init__(self, graph: FloorGraph, start: int, further: Uncertainty, heading: float) -> None:
        """The robot is `further` on than `start`, with this heading in the map."""
        constraints = graph.constraints.compress(graph.constraints["kept"])
        count = len(graph.keyframes)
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


def optimised(poses: Array, constraints: Array, fixed: Array) -> tuple[Array, Array]:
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
    solution = optimise(to_matrices(poses), spatial, fixed, with_scale=False)
    return from_matrices(solution.poses), solution.kept
