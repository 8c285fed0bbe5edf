"""Floors that people use: furniture that is moved between runs, and company for the robot."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.laser_slam.planar import Planar
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.sources.simulator.floor.floor import Tour
from tracking_nodes.sources.simulator.floor.floors import OFFICE_LAP, box, office, outline
from tracking_nodes.sources.simulator.floor.route import Route

Company = Callable[[Route, float], Array]
"""The outlines (n, 2, 2) of what moves, at a time of the robot's route."""

_SPOTS = [
    *((x, y) for x in (2.2, 4.1, 6.0, 7.9, 9.8) for y in (0.95, 6.05)),
    *((x, y) for y in (2.3, 4.5) for x in (0.95, 11.05)),
]
"""Where furniture can stand in the office: along its inner block, and clear of the lap."""
_PIECES, _MOVED = 8, 3
_STRIDE = 0.25
"""Metres that a leg swings to either side of the body."""


@dataclass(frozen=True, eq=False)
class Accompanied(Tour):
    company: tuple[Company, ...] = ()

    @classmethod
    def of(cls, tour: Tour, *company: Company) -> "Accompanied":
        return cls(**vars(tour), company=company)

    def scan(self, time: float, stamp: int, random: np.random.Generator) -> Scan:
        walls = np.concatenate([self.walls, *(one(self.route, time) for one in self.company)])
        return Tour.scan(replace(self, walls=walls), time, stamp, random)


def walker(lead: float, aside: float = 0.0) -> Company:
    """Two legs on the robot's route, so many seconds ahead of it and metres to its left."""

    def legs(route: Route, time: float) -> Array:
        before, now = (Planar(*one) for one in route.at(time + lead + np.array([-0.1, 0.0])))
        swing = _STRIDE * math.sin(5 * time) * min(before.to(now).length / 0.1, 1)
        ahead = math.copysign(0.5, lead)
        places = (now @ Planar(ahead + side * swing, aside + side * 0.1) for side in (-1, 1))
        return np.concatenate([_pole(place, 0.06) for place in places])

    return legs


def posts(route: Route, time: float) -> Array:
    """Four that carry the robot's upper deck."""
    robot = Planar(*route.at(np.array([time]))[0])
    places = (robot @ Planar(x, y) for x in (-0.12, 0.3) for y in (-0.17, 0.17))
    return np.concatenate([_pole(place, 0.015) for place in places])


def refurnished_office(seed: int = 0) -> Iterator[Tour]:
    """Runs without end. Before each, three of eight pieces of furniture are moved.

    The first starts at the origin. The others start at any corner, go either way round, and keep
    to no exact line.
    """
    random, empty = np.random.default_rng(seed), office()
    spots = random.permutation(len(_SPOTS))
    pieces = [_furniture(spot, random) for spot in spots[:_PIECES]]
    corners = np.array([OFFICE_LAP[-1], *OFFICE_LAP[:-1]])
    lap = corners
    for run in count():
        route = Route([(x, y) for x, y in (*lap, lap[0], (3 * lap[0] + lap[1]) / 4)], speed=1.0)
        yield Tour(np.concatenate([empty.walls, *pieces]), route, seed=seed + run)
        vacant = _PIECES + random.permutation(len(_SPOTS) - _PIECES)
        for piece, spare in zip(random.permutation(_PIECES)[:_MOVED], vacant, strict=False):
            spots[[piece, spare]] = spots[[spare, piece]]
            pieces[piece] = _furniture(spots[piece], random)
        lap = np.roll(corners, random.integers(4), axis=0)[:: random.choice([-1, 1])]
        lap = lap + random.uniform(-0.15, 0.15, lap.shape)


def _furniture(spot: int, random: np.random.Generator) -> Array:
    wide, deep = random.uniform(0.15, 0.3, 2)
    place = Planar(*_SPOTS[spot], random.uniform(0, math.pi))
    return place.apply(box(-wide, -deep, wide, deep))


def _pole(place: Planar, radius: float) -> Array:
    angles = np.arange(8) * math.pi / 4
    return place.apply(outline([(radius * math.cos(at), radius * math.sin(at)) for at in angles]))
