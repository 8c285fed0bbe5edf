"""Completes the box of an object of a known class, of which a LiDAR sees only the near sides."""

import itertools
import math

import numpy as np

from tracking_nodes.core.arrays import Array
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
_ENDS = np.array(list(itertools.product((-1, 0, 1), repeat=2)))


def usual_size(label: str) -> Vector | None:
    """Length, width, and the least height."""
    return _BY_NAME.get(label.strip().lower())


def completions(
    outline: Array, seen: Array, heading: float | None, size: Vector
) -> tuple[Array, Array]:
    """The footprints of at least `size` that hold an outline, and how unlikely each is.

    Positions are from the sensor. `seen` is the outline's own footprint.
    """
    yaws = [seen[YAW], seen[YAW] + math.pi / 2] if heading is None else [heading]
    options, costs = [], []
    for yaw in yaws:
        tight = footprint.along(outline, yaw)
        axes = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
        extents = tight[LENGTH:]
        sizes = np.maximum(extents, size[:2])
        # The hidden part lies away from the sensor, unless something in front hides the near end.
        away = np.clip(axes @ tight[:2] / (extents / 2 + 0.3), -1, 1)
        shifts = _ENDS * (sizes - extents) / 2
        found = np.tile(np.array([0, 0, yaw, *sizes]), (len(_ENDS), 1))
        found[:, :2] = tight[:2] + shifts @ axes
        options.append(found)
        unexplained = np.abs(shifts - away * (sizes - extents) / 2).sum(axis=1)
        costs.append(0.05 * unexplained + 0.5 * max(sizes[1] / size[1] - 1.15, 0))
    return np.vstack(options), np.concatenate(costs)


def change(options: Array, before: Array) -> Array:
    """How far each footprint is from an earlier one, in metres."""
    turn = np.abs(np.sin(options[:, YAW] - before[YAW])) * (before[LENGTH] - before[WIDTH]) / 2
    return np.hypot(*(options[:, :2] - before[:2]).T) + np.abs(turn)
