"""Disparities of single points in a rectified pair."""

import numpy as np

from tracking_nodes.core import lanes
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lanes import FLOATS
from tracking_nodes.core.vision.klt import Pyramid, follow, slant


def disparities(left: Pyramid, right: Pyramid, pixels: Array) -> Array:
    """NaN where no place along the row is clearly the best."""
    pixels = np.array(pixels, float, order="C")
    rough = _search_rows(left.packed, right.packed, left.layout, pixels)
    found, likeness = follow(left, pixels, right, pixels - rough[:, None] * (1, 0), 1)
    across, down = (pixels - found).T
    across -= slant(left, pixels, right, found)
    good = (likeness > 0.85) & (abs(down) < 1.5) & (abs(across - rough) < 3) & (across > -1)
    return np.where(good, across, np.nan)


@kernel
def _search_rows(left: Array, right: Array, layout: Array, pixels: Array) -> Array:
    """The best whole disparity at half size, up to a quarter of the picture's width."""
    rough = np.full(len(pixels), np.nan)
    reach, stride = layout[1, 2] // 4, left.shape[1]
    scores, patch = np.empty(reach + 2 + FLOATS, np.float32), np.empty((9, 9), np.float32)
    for index in range(len(pixels)):
        x, y = int(pixels[index, 0] / 2 + 0.5), int(pixels[index, 1] / 2 + 0.5)
        steps = min(reach, x) + 2
        x, y = x + layout[1, 0] - 4, y + layout[1, 1] - 4
        total = square = 0.0
        for row in range(9):
            for column in range(9):
                value = patch[row, column] = left[y + row, x + column] - 128.0
                total, square = total + value, square + value * value
        for step in range(0, steps, FLOATS):
            at = y * stride + x + 2 - steps + step
            products = level = energy = 0 * lanes.floats(right, at)
            for row in range(9):
                for column in range(9):
                    other = lanes.floats(right, at + row * stride + column) - 128
                    products += other * patch[row, column]
                    level, energy = level + other, energy + other * other
            energy = (square - total**2 / patch.size) * (energy - level * level / patch.size)
            size = lanes.sqrt(lanes.where_above(energy, 1, energy, 1))
            lanes.store(scores, step, (products - total / patch.size * level) / size)
        best, rival = 0, -1.0
        for step in range(steps):
            best = step if scores[step] > scores[best] else best
        for step in range(1, steps - 1):
            peak = (step != best) & (scores[step] >= max(scores[step - 1], scores[step + 1]))
            rival = max(rival, scores[step] if peak else -1.0)
        if 1 - rival > 1.5 * (1 - scores[best]) + 0.01:
            rough[index] = 2.0 * (steps - 2 - best)
    return rough
