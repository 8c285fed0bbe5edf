"""Streets 200 m round a block of houses, and a side street. Its origin is the block's middle."""

import math
from itertools import pairwise

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.people import person
from tracking_nodes.sources.simulator.route import Point, SmoothRoute, shaken
from tracking_nodes.sources.simulator.scene import Scene
from tracking_nodes.sources.simulator.shapes import BOX, CYLINDER, ELLIPSOID, Shape

_X, _Y, _HALF_WIDTH, _SIDE_STREET = 32.0, 21.0, 6.0, 30.0
_SPEED, _START = 3.0, 1.5
"""m/s, and the seconds that the robot takes to get going."""
_LANE = 1.2
"""Metres to the right of the street's middle."""

_CORNERS = [(_X, -_Y), (_X, _Y), (-_X, _Y), (-_X, -_Y)]
_LAP = SmoothRoute([(-10, -_Y), *_CORNERS, (-10, -_Y)], rounding=2.5)
_GATE = (-_X - _SIDE_STREET + 4, -_Y)
_RETURN = SmoothRoute([_GATE, *_CORNERS, (_GATE[0] - 1, -_Y)], rounding=2.5)
LAP_SECONDS = round((_LAP.length + 15) / _SPEED + _START)
RETURN_SECONDS = math.floor(_RETURN.length / _SPEED)


def lap(time: float) -> Pose:
    """Anticlockwise, and on past the start. It weaves, so that no pass repeats the last."""
    distance = _distance(time)
    return shaken(*_LAP.at(distance, 0.5 * math.sin(distance / 7)), time)


def there_and_back(time: float) -> Pose:
    """Out of the side street, round the block, and back in the other lane, facing the other way."""
    return shaken(*_RETURN.at(_distance(time), -_LANE), time)


def _distance(time: float) -> float:
    return _SPEED * (math.hypot(time, _START) - _START)


class Block(Scene):
    lamp_reach = 25.0

    def __init__(self) -> None:
        super().__init__(seed=31)
        self._random, paint = np.random.default_rng(32), self.paint
        self._fronts = [
            self.keep(one()) for one in (paint.bricks, paint.poster, paint.painting) * 2
        ]
        self._metal = self.keep(paint.plain((120, 110, 100), 0.1))
        self._leaves = self.keep(paint.plain((50, 125, 60), 0.25))
        self.fixed.append(
            Shape(BOX, (0, 0, -0.05), (200, 120, 0.1), self.keep(paint.planks()), 4.0)
        )
        x, y, end = _X + _HALF_WIDTH, _Y + _HALF_WIDTH, -_X - _SIDE_STREET
        inner_x, inner_y = _X - _HALF_WIDTH, _Y - _HALF_WIDTH
        outer = [(end, -y), (x, -y), (x, y), (-x, y), (-x, -inner_y), (end, -inner_y), (end, -y)]
        inner = [(-inner_x, -inner_y), (-inner_x, inner_y), (inner_x, inner_y), (inner_x, -inner_y)]
        for start, stop in (*pairwise(outer), *pairwise([*inner, inner[0]])):
            self._row(start, stop)
        self.lamps += [(*_RETURN.at(along)[:2], 6.0) for along in np.arange(0, 230, 10.0)]

    def movers(self, time: float) -> list[list[Shape]]:
        places = (_LAP.at(start + 1.3 * time, 3.0) for start in (15, 110))
        return [person(self.outfit, *place, time) for place in places]

    def _row(self, start: Point, end: Point) -> None:
        """Houses that face left, as seen from `start`, and what stands at the kerb."""
        length, uniform = math.dist(start, end), self._random.uniform
        heading = math.atan2(end[1] - start[1], end[0] - start[0])
        shares = uniform(0.6, 1.4, max(round(length / 9), 1))
        for left, right in pairwise([0, *(shares.cumsum() * length / shares.sum())]):
            size, setback = (right - left, 4.0, uniform(4, 11)), uniform(0, 2)
            centre = ((left + right) / 2, -2 - setback, size[2] / 2)
            house = Shape(BOX, centre, size, int(self._random.choice(self._fronts)), 3.0)
            parts = [house, *self._at_kerb(uniform(left + 2, right - 2))]
            self.fixed += [part.moved(*start, heading) for part in parts]

    def _at_kerb(self, along: float) -> list[Shape]:
        """A parked car, a tree, a post or nothing."""
        choice, height = self._random.random(), self._random.uniform(3, 5)
        if choice < 0.35:
            return [
                Shape(BOX, (along, 1.0, 0.55), (4.2, 1.7, 0.7), self._metal),
                Shape(BOX, (along - 0.2, 1.0, 1.15), (2.2, 1.5, 0.5), self._metal),
            ]
        post = Shape(CYLINDER, (along, 1.0, height / 2), (0.3, 0.3, height), self._metal)
        crown = Shape(ELLIPSOID, (along, 1.0, height), (3.0, 3.0, 2.5), self._leaves)
        return [post, crown] if choice < 0.6 else [post] if choice < 0.8 else []
