"""Two copies of the room that differ in two paintings, joined by a corridor on their south side."""

import math

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.gallery import GalleryBuilder
from tracking_nodes.sources.simulator.room import Room, against, on_loop
from tracking_nodes.sources.simulator.route import Point, SmoothRoute, shaken
from tracking_nodes.sources.simulator.scene import HEIGHT
from tracking_nodes.sources.simulator.shapes import Shape

APART = 14.0
"""The second room lies this far along x from the first, whose middle is the origin."""

_DOOR_WEST, _DOOR_EAST = -3.9, -1.9
_ROOM_EDGE, _NORTH, _MIDDLE, _SOUTH = -4.5, -5.1, -6.8, -8.5
_WEST, _EAST = -5.0, APART + 0.8
_SPEED = 0.8


def _turn(x: float, first: float, last: float) -> list[Point]:
    """Round the loop of the room at `x`, between two angles given in turns."""
    places = map(on_loop, math.tau * np.linspace(first, last, 100))
    return [(x + place[0], place[1]) for place in places]


_PASSAGE = [(-2.9, _MIDDLE), (APART - 2.9, _MIDDLE), (APART - 2.9, -3.3), (APART - 1.5, -2.5)]
ROUTE = SmoothRoute([*_turn(0, -0.25, 0.75), *_PASSAGE, *_turn(APART, 0, 1.05)], rounding=0.8)
SECONDS = math.floor(ROUTE.length / _SPEED)


def path(time: float) -> Pose:
    return shaken(*ROUTE.at(_SPEED * time), time)


class Twins(Room):
    lamp_reach = 7.0

    def __init__(self) -> None:
        super().__init__()
        others = {old: self.keep(self.paint.painting()) for old in self._paintings[1::2]}
        self.fixed += [
            shape.moved(APART, 0, 0)._replace(texture=others.get(shape.texture, shape.texture))
            for shape in self.fixed
        ]
        self.lamps += [(x + APART, y, z) for x, y, z in self.lamps]
        gallery = GalleryBuilder(self, seed=13)
        gallery.floor((_WEST, _SOUTH), (_EAST, _ROOM_EDGE))
        gallery.wall((_WEST, _NORTH), (_WEST, _SOUTH))
        gallery.wall((_WEST, _SOUTH), (_EAST, _SOUTH))
        gallery.wall((_EAST, _SOUTH), (_EAST, _NORTH))
        ends = (_EAST, APART + _DOOR_EAST, APART + _DOOR_WEST, _DOOR_EAST, _DOOR_WEST, _WEST)
        for east, west in zip(ends[::2], ends[1::2], strict=True):
            gallery.wall((east, _NORTH), (west, _NORTH), thickness=0.5)
        for x in np.linspace(-2.9, APART - 2.9, 4):
            gallery.lamp(x, _MIDDLE)

    def movers(self, time: float) -> list[list[Shape]]:
        return []

    def _wall(self, wall: int, texture: int) -> list[Shape]:
        if wall != 3:
            return super()._wall(wall, texture)
        return [
            against(wall, (west + east) / 2, 0, (-0.1, east - west, HEIGHT), texture, 1.5)
            for west, east in ((-5, _DOOR_WEST), (_DOOR_EAST, 5))
        ]

    def _wall_fittings(self) -> list[Shape]:
        """Without the wardrobe, which stands where the doorway is."""
        fittings = super()._wall_fittings()
        return [one for one in fittings if one.centre[0] > _DOOR_EAST or one.centre[1] > -4]
