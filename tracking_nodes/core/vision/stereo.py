"""Disparities of single points in a rectified pair."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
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
    reach, count = layout[1, 2] // 4, 81
    sums = np.empty((3, reach + 2), np.float32)
    for index in range(len(pixels)):
        x, y = int(pixels[index, 0] / 2 + 0.5), int(pixels[index, 1] / 2 + 0.5)
        steps = min(reach, x) + 2
        x, y = x + layout[1, 0], y + layout[1, 1]
        sums[:] = 0
        total = square = 0.0
        for row in range(y - 4, y + 5):
            for column in range(x - 4, x + 5):
                value = np.float32(left[row, column]) - np.float32(128)
                total, square = total + float(value), square + float(value * value)
                others = right[row, column + 2 - steps :]
                for step in range(steps):
                    other = np.float32(others[step]) - np.float32(128)
                    sums[0, step] += other * value
                    sums[1, step] += other
                    sums[2, step] += other * other
        best = 0
        for step in range(steps):
            energy = (square - total**2 / count) * (sums[2, step] - sums[1, step] ** 2 / count)
            product = sums[0, step] - total * sums[1, step] / count
            sums[0, step] = product / math.sqrt(max(energy, 1.0))
            best = step if sums[0, step] > sums[0, best] else best
        rival = -1.0
        for step in range(1, steps - 1):
            if step != best and sums[0, step] >= max(sums[0, step - 1], sums[0, step + 1]):
                rival = max(rival, sums[0, step])
        if 1 - rival > 1.5 * (1 - sums[0, best]) + 0.01:
            rough[index] = 2.0 * (steps - 2 - best)
    return rough
