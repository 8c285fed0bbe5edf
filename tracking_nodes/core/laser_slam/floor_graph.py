"""The places of a map, the links between them, and how far off each may be from another."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.graph_links import Links
from tracking_nodes.core.laser_slam.outline import Outline
from tracking_nodes.core.laser_slam.planar import Planar, composed, from_matrices, to_matrices

LINK = np.dtype(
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
"""Wheels err the same way in every step, so slack adds up in full, and so many times over."""
_LONG_WAY = 2.5
"""Beyond this drift, that of the heading takes over, and grows faster than the way does."""


class Doubt(NamedTuple):
    """About a link."""

    sigmas: tuple[float, float]
    """Metres and radians."""
    slack: Array
    """(2,) one more sigma, along the axes of the link's second place."""
    drift: float
    """The most that it adds, in any direction, to the error of a way that leads over it."""

    def root(self) -> Array:
        """(3, 4), which times its own transpose is the covariance."""
        metres, radians = self.sigmas
        return np.column_stack([np.diag([metres, metres, radians]), [*self.slack, 0.0]])

    def loosely(self) -> tuple[float, float]:
        """Sigmas that leave a match free to find an older part of the map."""
        return 3 * self.sigmas[0] + math.hypot(*self.slack), 3 * self.sigmas[1]


@dataclass
class Place:
    stamp: int
    serial: int
    """The number of its keyframe. Keyframes in well-known places are not kept."""
    local_from_base: Planar
    outline: Outline
    later: list[tuple[Planar, Outline]] = field(default_factory=list)
    """Scans on the way to the next place, as seen from this one. They are only drawn."""


class FloorGraph:
    def __init__(self) -> None:
        self.places: list[Place] = []
        self.serials = np.zeros(0, int)
        self.poses = np.zeros((0, 3))
        """`map_from_base` of each place. It is replaced, and never changed."""
        self.links: Array = np.zeros(0, LINK)

    def pose(self, place: int) -> Planar:
        return Planar(*self.poses[place].tolist())

    def add(self, place: Place, pose: Planar) -> int:
        self.places.append(place)
        self.serials = np.append(self.serials, place.serial)
        self.poses = np.vstack([self.poses, pose])
        return len(self.places) - 1

    def link(self, first: int, second: int, step: Planar, doubt: Doubt, loop: bool) -> None:
        self.links = np.append(
            self.links, np.array((first, second, step, *doubt, loop, True), LINK)
        )

    def job(self) -> tuple[Array, Array]:
        """The arguments of `optimised`."""
        return self.poses, self.links.copy()

    def apply(self, poses: Array, kept: Array) -> None:
        """Places that have been added since the job began follow the last that it had."""
        shift = Planar(*poses[-1]) @ self.pose(len(poses) - 1).inverse()
        self.poses = np.vstack([poses, composed(np.array(shift), self.poses[len(poses) :])])
        self.links["kept"][: len(kept)] = kept


class Ways:
    """The surest way over the links from one place to each other."""

    def __init__(self, graph: FloorGraph, start: int, further: Doubt, heading: float) -> None:
        """The robot is `further` on than `start`, with this heading in the map."""
        links, count = graph.links[graph.links["kept"]], len(graph.places)
        self._graph, self._links, self._further, self._heading = graph, links, further, heading
        lengths = links["drift"] + _SLACK_DRIFT * np.hypot(*links["slack"].T)
        joined = csr_matrix((lengths + 1e-6, (links["first"], links["second"])), (count, count))
        drifts, self._before = dijkstra(joined, False, start, return_predecessors=True)
        self.drifts: Array = _levered(
            drifts + further.drift + _SLACK_DRIFT * math.hypot(*further.slack)
        )
        """How far off each place may be, at most."""

    def spread(self, place: int) -> Array:
        """The 2x2 matrix that turns the unit disc into the errors that the way there allows."""
        links = self._links
        on_way = np.zeros(len(self._before), bool)
        while place >= 0:
            on_way[place], place = True, self._before[place]
        first, second = links["first"], links["second"]
        in_tree = (self._before[first] == second) | (self._before[second] == first)
        links = links[in_tree & on_way[first] & on_way[second]]
        headings = np.append(self._graph.poses[links["second"], 2], self._heading)
        slack = np.vstack([links["slack"], self._further.slack]) @ (1, 1j) * np.exp(1j * headings)
        roots = np.array([slack.real, slack.imag]) / np.sqrt(np.abs(slack) + 1e-12)
        evenly = _levered(links["drift"].sum() + self._further.drift)
        return evenly * np.eye(2) + _SLACK_DRIFT * roots @ roots.T


def _levered(drifts: Array) -> Array:
    return drifts * np.sqrt(np.maximum(drifts / _LONG_WAY, 1))


def optimised(poses: Array, links: Array) -> tuple[Array, Array]:
    """The poses that fit the links best, and which links are kept. Fit for a worker process."""
    # Here, so that only a process that optimises loads GTSAM.
    from tracking_nodes.core.geometry.pose_graph import optimise

    spatial = Links(
        links["first"],
        links["second"],
        to_matrices(links["first_from_second"]),
        np.column_stack([links["sigmas"], np.ones(len(links))]),
        np.zeros(len(links)),
        links["loop"],
        np.pad(links["slack"], ((0, 0), (0, 1))),
    )
    solution = optimise(to_matrices(poses), spatial, np.arange(len(poses)) == 0, with_scale=False)
    return from_matrices(solution.poses), solution.kept
