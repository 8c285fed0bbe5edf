"""A hall with pillars that leads into a straight tunnel, whose painted walls are flat."""

import math

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.gallery import GalleryBuilder
from tracking_nodes.sources.simulator.route import shaken
from tracking_nodes.sources.simulator.scene import HEIGHT, Scene
from tracking_nodes.sources.simulator.shapes import BOX, Shape

SECONDS = 40

_HALF_WIDTH, _PANEL = 2.2, 3.0
_START, _MOUTH, _PAINTED, _END = -70.0, 3.0, 75.0, 135.0
"""Along x. Both ends are beyond the LiDAR's range."""
_SPEED, _SURGE, _PERIOD = 1.5, 0.7, 13.0


def path(time: float) -> Pose:
    """Its speed keeps changing, so that the last velocity is no substitute for a measurement."""
    x = _SPEED * time - _SURGE * _PERIOD / math.tau * math.sin(math.tau * time / _PERIOD)
    return shaken(x, 0.3 * math.sin(x / 3), math.atan(0.1 * math.cos(x / 3)), time)


class Tunnel(Scene):
    lamp_reach = 7.0

    def __init__(self) -> None:
        super().__init__(seed=21)
        gallery, paint = GalleryBuilder(self, seed=22), self.paint
        gallery.floor((_START, -_HALF_WIDTH), (_END, _HALF_WIDTH))
        gallery.wall((-2 * _MOUTH, -_HALF_WIDTH), (_MOUTH, -_HALF_WIDTH))
        gallery.wall((_MOUTH, _HALF_WIDTH), (-2 * _MOUTH, _HALF_WIDTH))
        bricks = self.keep(paint.bricks())
        for side in (-1, 1):
            self._panel(_START, -2 * _MOUTH, side, bricks, 1.5)
            for x in (-_MOUTH, 0, _MOUTH):
                centre = x, side * (_HALF_WIDTH - 0.25), HEIGHT / 2
                self.fixed.append(Shape(BOX, centre, (0.5, 0.5, HEIGHT), bricks, 1.5))
            self._panel(_PAINTED, _END, side, bricks, 1.5)
            for index, x in enumerate(np.arange(_MOUTH, _PAINTED, _PANEL)):
                picture = (paint.poster, paint.notices, paint.painting)[(index + side) % 3]()
                self._panel(x, x + _PANEL, side, self.keep(picture))
        for x in (_START, _END):
            size = (0.1, 2 * _HALF_WIDTH, HEIGHT)
            self.fixed.append(Shape(BOX, (x, 0, HEIGHT / 2), size, bricks, 1.5))
        self.lamps += [(x, 0.0, 2.3) for x in np.arange(-2 * _MOUTH, _PAINTED, 4.5)]

    def _panel(self, start: float, end: float, side: int, texture: int, tile: float = 0.0) -> None:
        centre = ((start + end) / 2, side * (_HALF_WIDTH + 0.05), HEIGHT / 2)
        self.fixed.append(Shape(BOX, centre, (end - start, 0.1, HEIGHT), texture, tile))
