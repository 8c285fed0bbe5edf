"""Builds corridors whose walls never show the same picture twice."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.route import Point
from tracking_nodes.sources.simulator.scene import HEIGHT, Scene
from tracking_nodes.sources.simulator.shapes import BOX, CYLINDER, ELLIPSOID, Shape

_BAY = 2.7
_PLASTERS = ((195, 215, 225), (170, 190, 165), (205, 185, 165), (160, 180, 215), (215, 215, 215))


class GalleryBuilder:
    """Each method adds to the scene."""

    def __init__(self, scene: Scene, seed: int) -> None:
        self._scene, self._random = scene, np.random.default_rng(seed)
        paint, keep = scene.paint, scene.keep
        self._walls = [keep(paint.plain(colour, 0.035)) for colour in _PLASTERS]
        self._walls += [keep(paint.bricks()), keep(paint.bricks())]
        self._ceiling = keep(paint.ceiling())
        self._glow = keep(paint.plain((400, 440, 450), 0))
        self._oak = keep(paint.wood((70, 105, 150)))
        self._leaves = keep(paint.plain((50, 125, 60), 0.25))

    def floor(self, low: Point, high: Point) -> None:
        """A rectangle of floor, and the ceiling over it."""
        x, y = (low[0] + high[0]) / 2, (low[1] + high[1]) / 2
        size = (high[0] - low[0], high[1] - low[1], 0.1)
        planks = self._scene.keep(self._scene.paint.planks())
        self._scene.fixed += [
            Shape(BOX, (x, y, -0.05), size, planks, self._random.uniform(2.6, 3.4)),
            Shape(BOX, (x, y, HEIGHT + 0.05), size, self._ceiling, 3.0),
        ]

    def lamp(self, x: float, y: float) -> None:
        self._scene.lamps.append((x, y, 2.3))
        self._scene.fixed.append(Shape(ELLIPSOID, (x, y, HEIGHT), (0.5, 0.5, 0.2), self._glow))

    def wall(self, start: Point, end: Point, thickness: float = 0.1) -> None:
        """It faces left, as seen from `start`. What stands by it is under 0.7 m deep."""
        length = math.dist(start, end)
        count = max(round(length / _BAY), 1)
        width = length / count
        heading = math.atan2(end[1] - start[1], end[0] - start[0])
        for middle in (np.arange(count) + 0.5) * width:
            texture = int(self._random.choice(self._walls))
            tile = self._random.uniform(1.3, 1.9)
            size = (width, thickness, HEIGHT)
            parts = [Shape(BOX, (middle, -thickness / 2, HEIGHT / 2), size, texture, tile)]
            if width > 2:
                parts += [self._fitting(middle), *self._ornament(middle + width / 2 - 0.3)]
            self._scene.fixed += [part.moved(*start, heading) for part in parts]

    def _fitting(self, middle: float) -> Shape:
        paint, uniform = self._scene.paint, self._random.uniform
        width, height, bottom, depth = (
            uniform(1.2, 1.8),
            uniform(1.1, 1.5),
            uniform(0.35, 0.8),
            0.02,
        )
        texture: Array
        if (choice := self._random.random()) < 0.15:
            texture, height, bottom, depth = paint.books(), uniform(1.5, 2.0), 0.0, 0.35
        elif choice < 0.35:
            texture = paint.painting()
        elif choice < 0.6:
            texture = paint.notices()
        else:
            texture = paint.poster()
        centre = (middle + uniform(-0.3, -0.1), depth / 2, bottom + height / 2)
        return Shape(BOX, centre, (width, depth, height), self._scene.keep(texture))

    def _ornament(self, along: float) -> list[Shape]:
        choice, height = self._random.random(), self._random.uniform(0.8, 1.3)
        if choice < 0.2:
            return [
                Shape(CYLINDER, (along, 0.35, 0.2), (0.36, 0.36, 0.4), self._oak),
                Shape(CYLINDER, (along, 0.35, 0.5), (0.05, 0.05, 0.4), self._oak),
                Shape(
                    ELLIPSOID, (along, 0.35, 0.6 + height / 2), (0.55, 0.55, height), self._leaves
                ),
            ]
        if choice < 0.4:
            label = self._scene.keep(self._scene.paint.poster())
            return [Shape(BOX, (along, 0.3, height / 2), (0.45, 0.55, height), label)]
        return []
