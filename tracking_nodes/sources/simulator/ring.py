"""A gallery 4.4 m wide round a block, and two people in it. Its origin is the block's middle."""

import math
from itertools import pairwise

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.sources.simulator.gallery import GalleryBuilder
from tracking_nodes.sources.simulator.people import person
from tracking_nodes.sources.simulator.route import Motion, Point, SmoothRoute, shaken
from tracking_nodes.sources.simulator.scene import Scene
from tracking_nodes.sources.simulator.shapes import Shape

_X, _Y, _HALF_WIDTH = 17.5, 10.0, 2.2
_SPEED = 1.2
_WEAVE, _WAVELENGTH = 0.15, 16.0

ROUTE = SmoothRoute(
    [(-6, -_Y), (_X, -_Y), (_X, _Y), (-_X, _Y), (-_X, -_Y), (-6, -_Y)], rounding=2.0
)
SECONDS = round((ROUTE.length + 10) / _SPEED)
BACK_SECONDS = 60
_SETTING_OFF, _OUT, _LANE = 5.0, 30.0, 0.3
"""Metres along the route, and to its side."""
_TURNING = 2.0
"""Seconds: the time constant of the half turn."""


def path(time: float) -> Pose:
    """Anticlockwise. It weaves a little, so that no pass repeats the pictures of the last."""
    phase = math.tau * _SPEED * time / _WAVELENGTH
    x, y, heading = ROUTE.at(_SPEED * time, _WEAVE * math.sin(phase))
    return shaken(x, y, heading + _WEAVE * math.tau / _WAVELENGTH * math.cos(phase), time)


def there_and_back(time: float) -> Pose:
    """Round a corner, then a half turn, and back in the other lane."""
    along = _OUT * math.sin(math.pi * time / BACK_SECONDS)
    turned = (1 + math.tanh((time - BACK_SECONDS / 2) / _TURNING)) / 2
    x, y, heading = ROUTE.at(_SETTING_OFF + along, _LANE * (2 * turned - 1))
    return shaken(x, y, heading + math.pi * turned, time)


def carried(time: float, way: Motion = path) -> Pose:
    """The same way in a walker's hand, which swings and shakes at up to 2.5 rad/s."""

    def wave(*parts: tuple[float, float]) -> float:
        return sum(size * math.sin(math.tau * hertz * time) for size, hertz in parts)

    shift = wave((0.02, 1.9)), wave((0.04, 0.95)), 0.3 + wave((0.03, 1.9))
    roll, pitch = wave((0.15, 0.45), (0.03, 2.9)), wave((0.15, 0.31), (0.04, 1.9), (0.01, 5.3))
    yaw = wave((0.5, 0.37), (0.06, 2.3), (0.01, 6.1))
    hand = Pose((0.0, 0.0, 0.7))
    return way(time) @ hand @ Pose.from_rpy(shift, (roll, pitch, yaw)) @ hand.inverse()


class Ring(Scene):
    lamp_reach = 7.0

    def __init__(self) -> None:
        super().__init__(seed=11)
        gallery = GalleryBuilder(self, seed=12)
        outer_x, outer_y = _X + _HALF_WIDTH, _Y + _HALF_WIDTH
        inner_x, inner_y = _X - _HALF_WIDTH, _Y - _HALF_WIDTH
        gallery.floor((-outer_x, -outer_y), (outer_x, -inner_y))
        gallery.floor((-outer_x, inner_y), (outer_x, outer_y))
        gallery.floor((-outer_x, -inner_y), (-inner_x, inner_y))
        gallery.floor((inner_x, -inner_y), (outer_x, inner_y))
        for start, end in pairwise(_rectangle(outer_x, outer_y)):
            gallery.wall(start, end)
        # Thin, so that no wall's end shows through the next one at a corner.
        for start, end in pairwise(_rectangle(inner_x, inner_y)[::-1]):
            gallery.wall(start, end, thickness=0.001)
        for index in range(24):
            gallery.lamp(*ROUTE.at(index * ROUTE.length / 24)[:2])

    def movers(self, time: float) -> list[list[Shape]]:
        """One person walks ahead, and at times lets the robot come close; another meets it."""
        lead = 5.45 + 4.55 * math.cos(math.tau * time / 41)
        ahead = ROUTE.at(_SPEED * time + lead, 0.1 + 0.35 * math.sin(math.tau * time / 10.25))
        x, y, heading = ROUTE.at(28 - 1.3 * time, 1.0)
        return [
            person(self.outfit, *ahead, time),
            person(self.outfit, x, y, heading + math.pi, time),
        ]


def _rectangle(x: float, y: float) -> list[Point]:
    return [(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)]
