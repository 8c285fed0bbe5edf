"""A living room of 10 by 9 metres, and what moves in it. Its origin is the middle of the floor."""

import math

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.people import Outfit, person
from tracking_nodes.sources.simulator.scene import HEIGHT, Scene
from tracking_nodes.sources.simulator.shapes import BOX, CYLINDER, ELLIPSOID, Shape

LAP = 24.0
"""Seconds for once round the loop."""

_HALF_X, _HALF_Y = 5.0, 4.5
_LOOP_X, _LOOP_Y = 2.9, 2.5


def on_loop(angle: float) -> tuple[float, float, float]:
    """x, y and heading at `angle` round the ellipse that the robot drives."""
    heading = math.atan2(_LOOP_Y * math.sin(angle), _LOOP_X * math.cos(angle))
    return _LOOP_X * math.sin(angle), -_LOOP_Y * math.cos(angle), heading


def path(time: float) -> Pose:
    x, y, heading = on_loop(math.tau * time / LAP)
    return Pose.from_rpy((x, y, 0), (0, 0, heading))


class Room(Scene):
    def __init__(self) -> None:
        super().__init__(seed=7)
        self.lamps = [(x, y, 2.3) for y in (-2.2, 2.2) for x in (-2.5, 2.5)]
        self._paintings: list[int] = []
        paint = self.paint
        self._dark = self.keep(paint.plain((40, 38, 38)))
        self._white = self.keep(paint.plain((235, 240, 240), 0.01))
        self._oak = self.keep(paint.wood((70, 105, 150)))
        self._leaves = self.keep(paint.plain((50, 125, 60), 0.25))
        self._clay = self.keep(paint.plain((70, 100, 180)))
        skin = self.keep(paint.plain((140, 170, 215), 0.01))
        shirt = self.keep(paint.plain((120, 140, 40)))
        jeans = self.keep(paint.plain((120, 75, 50)))
        self._resident = Outfit(shirt, jeans, skin, self._dark)
        self._cart = self.keep(paint.cart())
        self._ball = self.keep(paint.stripes())
        self.fixed = [*self._shell(), *self._wall_fittings(), *self._furniture()]

    def target(self, time: float) -> Shape:
        """The body of the delivery cart that the robot follows, at a distance that varies."""
        lead = 0.72 + 0.14 * math.sin(2 * math.tau * time / LAP)
        x, y, heading = on_loop(math.tau * time / LAP + lead)
        sway = 0.95 + 0.11 * math.sin(5 * math.tau * time / LAP)
        body = Shape(BOX, (0, 0, 0.33), (0.26, 0.36, 0.46), self._cart)
        return body.moved(x * sway, y * sway, heading - 0.55)

    def movers(self, time: float) -> list[list[Shape]]:
        body = self.target(time)
        base = Shape(CYLINDER, (*body.centre[:2], 0.05), (0.24, 0.24, 0.1), self._dark)
        ball_y = 1.2 * math.sin(0.9 * time)
        ball = Shape(ELLIPSOID, (-3.85, ball_y, 0.15), (0.3, 0.3, 0.3), self._ball, yaw=2 * time)
        return [[body, base], [ball], self._walker(time)]

    def _walker(self, time: float) -> list[Shape]:
        """Paces a long, thin oval by the north wall."""
        phase = 0.3 * time
        heading = math.atan2(-0.12 * math.sin(phase), 2.4 * math.cos(phase))
        x, y = 2.4 * math.sin(phase), 3.35 + 0.12 * math.cos(phase)
        return person(self._resident, x, y, heading, time)

    def _shell(self) -> list[Shape]:
        paint, across, along = self.paint, 2 * _HALF_X, 2 * _HALF_Y
        plaster = self.keep(paint.plain((195, 215, 225), 0.015))
        sage = self.keep(paint.plain((170, 190, 165), 0.015))
        shapes = [
            Shape(BOX, (0, 0, -0.05), (across, along, 0.1), self.keep(paint.planks()), 2.6),
            Shape(BOX, (0, 0, HEIGHT + 0.05), (across, along, 0.1), self._white, 3.0),
            Shape(BOX, (0, 0, 0.004), (3.6, 2.8, 0.008), self.keep(paint.rug())),
        ]
        for wall, texture in enumerate((self.keep(paint.bricks()), plaster, sage, plaster)):
            shapes += self._wall(wall, texture)
        glow = self.keep(paint.plain((400, 440, 450), 0))
        for x, y, _ in self.lamps:
            shapes.append(Shape(ELLIPSOID, (x, y, HEIGHT), (0.5, 0.5, 0.2), glow))
        return shapes

    def _wall(self, wall: int, texture: int) -> list[Shape]:
        return [
            against(wall, 0, 0, (-0.1, 2 * _HALF_X, HEIGHT), texture, 1.5),
            against(wall, 0, 0, (0.02, 2 * _HALF_X, 0.1), self._white),
        ]

    def _painting(self) -> int:
        self._paintings.append(self.keep(self.paint.painting()))
        return self._paintings[-1]

    def _wall_fittings(self) -> list[Shape]:
        paint, keep = self.paint, self.keep
        fittings = [
            (0, 1.6, 0.0, (0.35, 1.5, 2.0), keep(paint.books())),
            (0, -1.4, 1.15, (0.03, 1.3, 0.9), self._painting()),
            (1, -2.4, 0.85, (0.04, 1.6, 1.4), keep(paint.window())),
            (1, 2.2, 0.85, (0.04, 1.6, 1.4), keep(paint.window())),
            (1, 0.0, 0.0, (0.45, 1.8, 0.8), keep(paint.panels((190, 200, 205), 2, 3))),
            (1, 0.0, 1.2, (0.03, 1.0, 0.8), self._painting()),
            (2, -2.4, 0.0, (0.05, 0.95, 2.05), keep(paint.panels((80, 115, 160), 3, 1))),
            (2, -0.4, 1.0, (0.03, 0.8, 1.0), self._painting()),
            (2, 0.9, 1.1, (0.03, 0.9, 0.7), self._painting()),
            (2, 2.8, 0.0, (0.35, 1.4, 1.8), keep(paint.books())),
            (3, -2.6, 0.0, (0.55, 1.4, 2.0), keep(paint.panels((120, 160, 190), 1, 2))),
            (3, -0.3, 0.85, (0.04, 1.6, 1.4), keep(paint.window())),
            (3, 2.2, 0.0, (0.45, 1.4, 0.9), keep(paint.panels((130, 95, 60), 3, 2))),
            (3, 2.2, 1.2, (0.03, 1.2, 0.9), self._painting()),
        ]
        return [against(*fitting) for fitting in fittings]

    def _furniture(self) -> list[Shape]:
        cloth = self.keep(self.paint.plain((125, 100, 80), 0.06))
        cushion = self.keep(self.paint.plain((70, 170, 215), 0.06))
        shapes = [
            against(0, -1.4, 0.05, (0.9, 2.0, 0.4), cloth, 0.8),
            against(0, -1.4, 0.05, (0.25, 2.0, 0.85), cloth, 0.8),
            Shape(BOX, (0, 0, 0.72), (1.7, 1.0, 0.05), self._oak),
            Shape(ELLIPSOID, (0.2, 0, 0.88), (0.18, 0.18, 0.3), self._clay),
        ]
        for side in (-1, 1):
            shapes += [
                against(0, -1.4 + 1.1 * side, 0.05, (0.92, 0.2, 0.6), cloth, 0.8),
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


def against(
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
