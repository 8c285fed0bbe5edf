"""A walking figure."""

import math
from typing import NamedTuple

from tracking_nodes.sources.simulator.shapes import CYLINDER, ELLIPSOID, Shape


class Outfit(NamedTuple):
    """Indices of textures."""

    shirt: int
    trousers: int
    skin: int
    dark: int


def person(outfit: Outfit, x: float, y: float, heading: float, time: float) -> list[Shape]:
    shirt, trousers, skin, dark = outfit
    parts = [
        Shape(ELLIPSOID, (0, 0, 1.17), (0.26, 0.42, 0.72), shirt),
        Shape(ELLIPSOID, (0, 0, 1.38), (0.22, 0.54, 0.24), shirt),
        Shape(ELLIPSOID, (0.01, 0, 1.62), (0.2, 0.18, 0.24), skin),
        Shape(ELLIPSOID, (-0.02, 0, 1.66), (0.21, 0.2, 0.2), dark),
    ]
    for side in (-1, 1):
        swing = 0.12 * side * math.sin(5 * time)
        parts += [
            Shape(CYLINDER, (swing / 2, 0.09 * side, 0.5), (0.16, 0.15, 0.92), trousers),
            Shape(ELLIPSOID, (swing / 2 + 0.05, 0.09 * side, 0.05), (0.28, 0.12, 0.1), dark),
            Shape(ELLIPSOID, (-swing / 3, 0.23 * side, 1.12), (0.12, 0.11, 0.66), shirt),
        ]
    return [part.moved(x, y, heading) for part in parts]
