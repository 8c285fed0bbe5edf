"""The covariance of the robot and of a graph's keyframes, relative to the first keyframe."""

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.drift import Drift, carried
from tracking_nodes.core.laser_slam.floor_graph import FloorGraph
from tracking_nodes.core.laser_slam.loops import LaserLoop
from tracking_nodes.core.laser_slam.planar import to_matrices
from tracking_nodes.core.laser_slam.tracked import BLIND, TrackedScan

_LOOP_SHARE = 0.5
"""Of a constraint's covariance, once it lies on a loop: two paths as good halve the variance."""
_LEVER = 10.0
"""Metres at which an error of the heading is weighed against one of position, to choose a path."""


class GraphDrift(Drift):
    def __init__(self, start: TrackedScan, graph: FloorGraph) -> None:
        super().__init__(start)
        self._keyframes: list[Array] = _covariances(graph) if graph.keyframes else []
        self._given = len(self._keyframes)

    def add_keyframe(self) -> Array:
        """The last scan has become one. Returns the covariance of its odometry edge."""
        whole, edge = self.mark()
        self._keyframes.append(whole)
        return edge

    def follow(self, loop: LaserLoop) -> None:
        """The robot's pose is now the one that this loop implies.

        A match that leaves a direction free keeps the drift along it, so it is passed over.
        """
        if math.hypot(*loop.uncertainty.slack) <= BLIND:
            known = carried(self._keyframes[loop.keyframe], loop.keyframe_from_base)
            self.tie(known + loop.uncertainty.covariance())

    def revise(self, graph: FloorGraph) -> None:
        """After an optimisation."""
        self._keyframes = _covariances(graph)
        if len(self._keyframes) > self._given:
            self.tie_mark(self._keyframes[-1], graph.keyframes[-1].local_from_base)


def _covariances(graph: FloorGraph) -> list[Array]:
    constraints = graph.constraints
    return list(keyframe_covariances(graph.poses, constraints, constraints["covariance"]))


def keyframe_covariances(poses: Array, constraints: Array, covariances: Array) -> Array:
    """(n, 3, 3): the sum along the most certain path to each, which stands in for its marginal.

    `covariances` are those of the constraints. All are along their own (second) keyframe's axes.
    """
    count, kept = len(poses), constraints["kept"]
    first, second, loop = (constraints[name][kept] for name in ("first", "second", "loop"))
    spans = np.bincount(first[loop], minlength=count) - np.bincount(second[loop], minlength=count)
    on_loop = loop | (spans.cumsum()[first] > 0)
    covariances = covariances[kept] * np.where(on_loop, _LOOP_SHARE, 1.0)[:, None, None]
    lengths = covariances.diagonal(axis1=1, axis2=2) @ (1, 1, _LEVER**2) + 1e-12
    _, parents = dijkstra(csr_matrix((lengths, (first, second)), (count, count)), False, 0, True)

    # As motions about the first keyframe, the errors along a path simply add up.
    adjoints = to_matrices(poses)[:, :3, :3]
    adjoints[:, :2, 2] = (poses - poses[0])[:, 1::-1] * (1, -1)
    about_first = adjoints[second] @ covariances @ adjoints[second].transpose(0, 2, 1)
    sums = np.zeros((count, 3, 3))
    for parent, child in ((first, second), (second, first)):
        in_tree = parents[child] == parent
        sums[child[in_tree]] = about_first[in_tree]
    parents = parents.clip(0)
    while parents.any():
        sums, parents = sums + sums[parents], parents[parents]
    back = np.linalg.inv(adjoints)
    return back @ sums @ back.transpose(0, 2, 1)
