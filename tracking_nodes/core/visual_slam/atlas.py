"""The whole map: places, the links between them, and an index of how they look."""

import copy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry import matrices
from tracking_nodes.core.geometry.trajectory import Trajectory
from tracking_nodes.core.visual_slam.places import Places
from tracking_nodes.core.visual_slam.view import SURE, View

NO_PAIRS = np.zeros((0, 2), np.int64)


@dataclass
class Place:
    """A keyframe that was kept. Its points, and links from it, are in a unit of its own."""

    stamp: int
    view: View
    base_from_view: Array
    map_from_view: Array
    scale: float = 1.0
    """Map units to one of its own. Always 1 in a metric map."""

    def locate(self, view_from_other: Array) -> Array:
        return self.map_from_view @ matrices.scaled(view_from_other, self.scale)


@dataclass
class Link:
    first: int
    second: int
    first_from_second: Array
    ratio: float
    """The second's unit in the first's."""
    sigmas: Array
    """As in `graph_links.Links`."""
    slack: Array
    """How far off it could be at worst: a length in the first's unit, and an angle."""
    matches: int = 0
    """For a loop, the landmarks that confirmed it. 0 for odometry."""
    pairs: Array = field(default_factory=NO_PAIRS.copy)
    """Ids that it showed to be one landmark."""
    kept: bool = True
    """False for a loop that the rest of the graph contradicts."""


class Loop(NamedTuple):
    earlier: int
    later: int
    """The stamps of its two places."""
    earlier_from_later: Array
    """Of the robot's body, as measured, in map units."""
    matches: int
    kept: bool


class Atlas:
    def __init__(self, metric: bool) -> None:
        self.metric = metric
        self.places: list[Place] = []
        self.links: list[Link] = []
        self.index = Places()
        self.next_id = 0
        """Above every landmark id in the map."""

    def copy(self) -> "Atlas":
        """Views are shared, since they are replaced and never changed."""
        twin = copy.copy(self)
        twin.places, twin.links = (
            list(map(copy.copy, self.places)),
            list(map(copy.copy, self.links)),
        )
        twin.index = copy.deepcopy(self.index)
        return twin

    def add(self, place: Place) -> int:
        self.places.append(place)
        self.next_id = max(self.next_id, int(place.view.sightings["id"].max(initial=-1)) + 1)
        return self.index.add(place.view.features.descriptors)

    def slack(self, origin: int) -> Array:
        """How far off each place could be from `origin`: (n, 2), a map length and an angle."""
        links, count = [link for link in self.links if link.kept], len(self.places)
        # Of two links between the same places the later counts, as a sparse matrix would add them.
        links = list({(link.first, link.second): link for link in links}.values())
        ends = np.array([(link.first, link.second) for link in links], np.int32).reshape(-1, 2).T
        slack = np.array([link.slack for link in links]).reshape(-1, 2) + 1e-9
        slack[:, 0] *= [self.places[link.first].scale for link in links]
        graphs = (coo_matrix((part, tuple(ends)), (count, count)).tocsr() for part in slack.T)
        return np.column_stack([dijkstra(one, directed=False, indices=origin) for one in graphs])

    def poses(self) -> Array:
        return np.array([place.map_from_view for place in self.places]).reshape(-1, 4, 4)

    def path(self) -> Trajectory:
        """The robot's body at each place, in the order that they were added."""
        mounts = np.array([place.base_from_view for place in self.places]).reshape(-1, 4, 4)
        stamps = np.array([place.stamp for place in self.places], np.int64)
        return Trajectory(stamps, self.poses() @ matrices.inverse(mounts))

    def points(self, most: int) -> Array:
        """Up to about `most` well-placed landmarks, from all over the map."""
        ids, points = [np.zeros(0, np.int64)], [np.zeros((0, 3))]
        for place in self.places[:: max(len(self.places) * 100 // most, 1)]:
            sure = place.view.sightings[place.view.sightings["doubt"] < SURE / 2]
            ids.append(sure["id"])
            points.append(matrices.apply(place.map_from_view, place.scale * sure["point"]))
        latest = np.unique(np.concatenate(ids)[::-1], return_index=True)[1]
        return np.concatenate(points)[::-1][latest[:: len(latest) // most + 1]]

    def loops(self) -> list[Loop]:
        found = []
        for link in (link for link in self.links if link.matches):
            first, second = self.places[link.first], self.places[link.second]
            between = matrices.scaled(link.first_from_second, first.scale)
            between = first.base_from_view @ between @ matrices.inverse(second.base_from_view)
            found.append(Loop(first.stamp, second.stamp, between, link.matches, link.kept))
        return found
