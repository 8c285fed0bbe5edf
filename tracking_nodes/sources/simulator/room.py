"""A living room of 10 by 9 metres, and what moves in it. Its origin is the middle of the floor."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.shapes import BOX, CYLINDER, ELLIPSOID, Shape
from tracking_nodes.sources.simulator.textures import Painter

LAP = 24.0
"""Seconds for once round the loop."""
LAMPS = np.array([(-2.5, -2.2, 2.3), (2.5, -2.2, 2.3), (-2.5, 2.2, 2.3), (2.5, 2.2, 2.3)])

_HALF_X, _HALF_Y, _HEIGHT = 5.0, 4.5, 2.7
_LOOP_X, _LOOP_Y = 2.9, 2.5


def on_loop(angle: float) -> tuple[float, float, float]:
    """x, y and heading at `angle` round the ellipse that the robot drives."""
    heading = math.atan2(_LOOP_Y * math.sin(angle), _LOOP_X * math.cos(angle))
    return _LOOP_X * math.sin(angle), -_LOOP_Y * math.cos(angle), heading


class Room:
    def __init__(self) -> None:
        self.textures: list[Array] = []
        self._paint = paint = Painter(seed=7)
        self._dark = self._keep(paint.plain((40, 38, 38)))
        self._white = self._keep(paint.plain((235, 240, 240), 0.01))
        self._oak = self._keep(paint.wood((70, 105, 150)))
        self._leaves = self._keep(paint.plain((50, 125, 60), 0.25))
        self._clay = self._keep(paint.plain((70, 100, 180)))
        self._skin = self._keep(paint.plain((140, 170, 215), 0.01))
        self._shirt = self._keep(paint.plain((120, 140, 40)))
        self._jeans = self._keep(paint.plain((120, 75, 50)))
        self._cart = self._keep(paint.cart())
        self._ball = self._keep(paint.stripes())
        self.fixed = [*self._shell(), *self._wall_fittings(), *self._furniture()]

    def target(self, time: float) -> Shape:
        """The body of the delivery cart that the robot follows, at a distance that varies."""
        lead = 0.72 + 0.14 * math.sin(2 * math.tau * time / LAP)
        x, y, heading = on_loop(math.tau * time / LAP + lead)
        sway = 0.95 + 0.11 * math.sin(5 * math.tau * time / LAP)
        body = Shape(BOX, (0, 0, 0.33), (0.26, 0.36, 0.46), self._cart)
        return body.moved(x * sway, y * sway, heading - 0.55)

    def moving(self, time: float) -> list[Shape]:
        body = self.target(time)
        base = Shape(CYLINDER, (*body.centre[:2], 0.05), (0.24, 0.24, 0.1), self._dark)
        ball_y = 1.2 * math.sin(0.9 * time)
        ball = Shape(ELLIPSOID, (-3.85, ball_y, 0.15), (0.3, 0.3, 0.3), self._ball, yaw=2 * time)
        return [body, base, ball, *self._walker(time)]

    def _walker(self, time: float) -> list[Shape]:
        """Paces a long, thin oval by the north wall."""
        phase = 0.3 * time
        heading = math.atan2(-0.12 * math.sin(phase), 2.4 * math.cos(phase))
        parts = [
            Shape(ELLIPSOID, (0, 0, 1.17), (0.26, 0.42, 0.72), self._shirt),
            Shape(ELLIPSOID, (0, 0, 1.38), (0.22, 0.54, 0.24), self._shirt),
            Shape(ELLIPSOID, (0.01, 0, 1.62), (0.2, 0.18, 0.24), self._skin),
            Shape(ELLIPSOID, (-0.02, 0, 1.66), (0.21, 0.2, 0.2), self._dark),
        ]
        for side in (-1, 1):
            swing = 0.12 * side * math.sin(5 * time)
            parts += [
                Shape(CYLINDER, (swing / 2, 0.09 * side, 0.5), (0.16, 0.15, 0.92), self._jeans),
                Shape(
                    ELLIPSOID, (swing / 2 + 0.05, 0.09 * side, 0.05), (0.28, 0.12, 0.1), self._dark
                ),
                Shape(ELLIPSOID, (-swing / 3, 0.23 * side, 1.12), (0.12, 0.11, 0.66), self._shirt),
            ]
        x, y = 2.4 * math.sin(phase), 3.35 + 0.12 * math.cos(phase)
        return [part.moved(x, y, heading) for part in parts]

    def _shell(self) -> list[Shape]:
        paint, across, along = self._paint, 2 * _HALF_X, 2 * _HALF_Y
        plaster = self._keep(paint.plain((195, 215, 225), 0.015))
        sage = self._keep(paint.plain((170, 190, 165), 0.015))
        shapes = [
            Shape(BOX, (0, 0, -0.05), (across, along, 0.1), self._keep(paint.planks()), 2.6),
            Shape(BOX, (0, 0, _HEIGHT + 0.05), (across, along, 0.1), self._white, 3.0),
            Shape(BOX, (0, 0, 0.004), (3.6, 2.8, 0.008), self._keep(paint.rug())),
        ]
        for wall, texture in enumerate((self._keep(paint.bricks()), plaster, sage, plaster)):
            shapes.append(_against(wall, 0, 0, (-0.1, across, _HEIGHT), texture, 1.5))
            shapes.append(_against(wall, 0, 0, (0.02, across, 0.1), self._white))
        glow = self._keep(paint.plain((400, 440, 450), 0))
        for x, y, _ in LAMPS:
            shapes.append(Shape(ELLIPSOID, (x, y, _HEIGHT), (0.5, 0.5, 0.2), glow))
        return shapes

    def _wall_fittings(self) -> list[Shape]:
        paint = self._paint
        fittings = [
            (0, 1.6, 0.0, (0.35, 1.5, 2.0), paint.books()),
            (0, -1.4, 1.15, (0.03, 1.3, 0.9), paint.painting()),
            (1, -2.4, 0.85, (0.04, 1.6, 1.4), paint.window()),
            (1, 2.2, 0.85, (0.04, 1.6, 1.4), paint.window()),
            (1, 0.0, 0.0, (0.45, 1.8, 0.8), paint.panels((190, 200, 205), 2, 3)),
            (1, 0.0, 1.2, (0.03, 1.0, 0.8), paint.painting()),
            (2, -2.4, 0.0, (0.05, 0.95, 2.05), paint.panels((80, 115, 160), 3, 1)),
            (2, -0.4, 1.0, (0.03, 0.8, 1.0), paint.painting()),
            (2, 0.9, 1.1, (0.03, 0.9, 0.7), paint.painting()),
            (2, 2.8, 0.0, (0.35, 1.4, 1.8), paint.books()),
            (3, -2.6, 0.0, (0.55, 1.4, 2.0), paint.panels((120, 160, 190), 1, 2)),
            (3, -0.3, 0.85, (0.04, 1.6, 1.4), paint.window()),
            (3, 2.2, 0.0, (0.45, 1.4, 0.9), paint.panels((130, 95, 60), 3, 2)),
            (3, 2.2, 1.2, (0.03, 1.2, 0.9), paint.painting()),
        ]
        return [
            _against(wall, along, bottom, size, self._keep(texture))
            for wall, along, bottom, size, texture in fittings
        ]

    def _furniture(self) -> list[Shape]:
        cloth = self._keep(self._paint.plain((125, 100, 80), 0.06))
        cushion = self._keep(self._paint.plain((70, 170, 215), 0.06))
        shapes = [
            _against(0, -1.4, 0.05, (0.9, 2.0, 0.4), cloth, 0.8),
            _against(0, -1.4, 0.05, (0.25, 2.0, 0.85), cloth, 0.8),
            Shape(BOX, (0, 0, 0.72), (1.7, 1.0, 0.05), self._oak),
            Shape(ELLIPSOID, (0.2, 0, 0.88), (0.18, 0.18, 0.3), self._clay),
        ]
        for side in (-1, 1):
            shapes += [
                _against(0, -1.4 + 1.1 * side, 0.05, (0.92, 0.2, 0.6), cloth, 0.8),
                Shape(ELLIPSOID, (4.65, -1.4 + 0.6 * side, 0.62), (0.2, 0.5, 0.42), cushion),
                Shape(CYLINDER, (0, 0.9 * side, 0.21), (0.42, 0.42, 0.42), cushion, 0.6),
                Shape(CYLINDER, (0.75, 0.4 * side, 0.35), (0.07, 0.07, 0.7), self._oak),
                Shape(CYLINDER, (-0.75, 0.4 * side, 0.35), (0.07, 0.07, 0.7), self._oak),
            ]
        for x, y in ((4.4, 3.9), (-4.4, 3.9), (4.4, -3.8)):
            shapes += [
                Shape(CYLINDER, (x, y, 0.2), (0.4, 0.4, 0.4), self._clay),
                Shape(CYLINDER, (x, y, 0.6), (0.05, 0.05, 0.5), self._oak),
                Shape(ELLIPSOID, (x, y, 1.2), (0.7, 0.7, 0.95), self._leaves),
            ]
        return shapes

    def _keep(self, texture: Array) -> int:
        self.textures.append(texture.astype(np.float32))
        return len(self.textures) - 1


def _against(
    wall: int,
    along: float,
    bottom: float,
    size: tuple[float, float, float],
    texture: int,
    tile: float = 0.0,
) -> Shape:
    """A box on the east, north, west or south wall (0 to 3). A negative depth goes outward."""
    depth, width, height = size
    reach = _HALF_Y if wall % 2 else _HALF_X
    centre = (reach - depth / 2, along, bottom + height / 2)
    shape = Shape(BOX, centre, (abs(depth), width, height), texture, tile)
    return shape.moved(0, 0, wall * math.pi / 2)
