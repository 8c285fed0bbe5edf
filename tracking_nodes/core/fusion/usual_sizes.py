"""Completes the box of an object of a known class, of which a LiDAR sees only the near sides."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.fusion import footprint
from tracking_nodes.core.fusion.footprint import LENGTH, WIDTH, YAW
from tracking_nodes.core.geometry.pose import Vector

_SIZES: dict[tuple[str, ...], Vector] = {
    ("car",): (4.0, 1.7, 1.5),
    ("van",): (4.8, 1.85, 2.0),
    ("truck",): (5.5, 2.1, 2.2),
    ("bus", "tram"): (11.0, 2.5, 3.0),
    ("bicycle", "cyclist", "motorcycle", "motorbike", "motorcyclist"): (1.75, 0.6, 1.1),
    ("person", "pedestrian"): (0.5, 0.5, 1.1),
}
_BY_NAME = {name: size for names, size in _SIZES.items() for name in names}


def usual_size(label: str) -> Vector | None:
    """Length, width, and the least height."""
    return _BY_NAME.get(label.strip().lower()) if label else None


def completions(
    outline: Array, seen: Array, heading: float | None, size: Vector
) -> tuple[Array, Array]:
    """The footprints of at least `size` that hold an outline, and how unlikely each is.

    Positions are from the sensor. `seen` is the outline's own footprint.
    """
    yaws = [seen[YAW], seen[YAW] + math.pi / 2] if heading is None else [heading]
    return _completions(np.array([footprint.along(outline, yaw) for yaw in yaws]), *size[:2])


@kernel
def _completions(tight: Array, usual_length: float, usual_width: float) -> tuple[Array, Array]:
    """Nine for each `tight` footprint: flush with either end or centred, along each axis."""
    options, costs = np.empty((9 * len(tight), 5)), np.empty(9 * len(tight))
    for k in range(len(options)):
        x, y, yaw, length, width = tight[k // 9]
        c, s, end, side = math.cos(yaw), math.sin(yaw), k // 3 % 3 - 1, k % 3 - 1
        longer, wider = max(usual_length - length, 0) / 2, max(usual_width - width, 0) / 2
        u, v = end * longer, side * wider
        options[k, 0], options[k, 1], options[k, YAW] = x + c * u - s * v, y + s * u + c * v, yaw
        options[k, LENGTH], options[k, WIDTH] = length + 2 * longer, width + 2 * wider
        # The hidden part lies away from the sensor, unless something in front hides the near end.
        away = min(max((c * x + s * y) / (length / 2 + 0.3), -1), 1)
        aside = min(max((c * y - s * x) / (width / 2 + 0.3), -1), 1)
        unexplained = abs(u - away * longer) + abs(v - aside * wider)
        costs[k] = 0.05 * unexplained + 0.5 * max(width / usual_width - 1.15, 0)
    return options, costs


def change(options: Array, before: Array) -> Array:
    """How far each footprint is from an earlier one, in metres."""
    turn = np.abs(np.sin(options[:, YAW] - before[YAW])) * (before[LENGTH] - before[WIDTH]) / 2
    return np.hypot(*(options[:, :2] - before[:2]).T) + np.abs(turn)
