"""The simulated floors. Each tour starts at the origin."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.floor.floor import Floor, Tour, WheelErrors
from tracking_nodes.sources.simulator.floor.route import Route
from tracking_nodes.sources.simulator.scanner import Scanner

OFFICE_LAP = [(12.0, 0.0), (12.0, 7.0), (0.0, 7.0), (0.0, 0.0)]


def outline(corners: Sequence[tuple[float, float]]) -> Array:
    return np.array(list(pairwise([*corners, corners[0]])), float)


def box(left: float, bottom: float, right: float, top: float) -> Array:
    return outline([(left, bottom), (right, bottom), (right, top), (left, top)])


def corridor() -> Tour:
    """30 m of blank walls, with a room at either end."""
    near, far = 2.0, 32.0
    side = [(-2.0, 2.5), (near, 2.5), (near, 1.0), (far, 1.0), (far, 2.0), (far + 4, 2.0)]
    walls = outline([*side, *((x, -y) for x, y in reversed(side))])
    return Tour(walls, Route([(0, 0), (far + 2, 0)], speed=1.0))


def aisles(length: float = 14.0) -> Tour:
    """Up and down four aisles, whose shelves hold the same goods, and back past their mouths."""
    random = np.random.default_rng(1)
    goods = [
        (x + random.uniform(0, 0.8), *random.uniform(0.1, 0.3, 2)) for x in np.arange(2, length, 2)
    ]
    parts = [box(-1.5, -3.5, length + 3.5, 12.5)]
    for y in np.arange(-1.5, 11, 3):
        parts.append(box(1.5, y - 0.3, length + 0.5, y + 0.3))
        parts += [box(x, y - 0.3 - deep, x + 2 * wide, y + 0.3 + deep) for x, wide, deep in goods]
    end = length + 2
    points = [
        (0, 0),
        (end, 0),
        (end, 3),
        (0, 3),
        (0, 6),
        (end, 6),
        (end, 9),
        (0, 9),
        (0, 0),
        (5, 0),
    ]
    return Tour(np.concatenate(parts), Route(points, speed=1.2))


def office() -> Tour:
    """Once round a block of rooms and a little further, past cupboards and pillars."""
    random = np.random.default_rng(2)
    parts = [box(-1.8, -1.8, 13.8, 8.8), box(1.4, 1.4, 10.6, 5.6)]
    spots = [(x, y) for x in np.arange(-0.5, 13, 2.4) for y in (-1.5, 8.5)]
    spots += [(x, y) for y in (1.0, 3.5, 6.0) for x in (-1.5, 13.5)]
    for x, y in spots + random.uniform(-0.25, 0.25, (len(spots), 2)):
        wide, deep = random.uniform(0.1, 0.5, 2)
        parts.append(box(x - wide, y - deep, x + wide, y + deep))
    return Tour(np.concatenate(parts), Route([(0, 0), *OFFICE_LAP, (5, 0)], 1.0))


def ring() -> Tour:
    """Blank corridors with furnished corners, where slipping wheels gain over 5 m on one side."""
    parts = [box(-2, -1.2, 40, 9.5), box(1.2, 1.2, 36.8, 6.8)]
    parts += [box(-2, 1.0, -1.3, 1.8), box(-1.2, -1.2, -0.4, -0.7), box(-2, 3.2, -1.0, 3.6)]
    parts += [box(0.8, 2.4, 1.2, 3.0), box(2.0, -1.2, 2.5, -0.8), box(39, 3, 40, 4.5)]
    route = Route([(0, 0), (38, 0), (38, 8), (0, 8), (0, 0), (3, 0)], speed=1.5)
    return Tour(np.concatenate(parts), route, Scanner(reach=4.0), WheelErrors(slip=0.19))


_TOURS: dict[str, Callable[[], Tour]] = {
    "sim:corridor": corridor,
    "sim:aisles": aisles,
    "sim:office": office,
}


def open_floor(name: str) -> Floor:
    return Floor(name, _TOURS[name]())
