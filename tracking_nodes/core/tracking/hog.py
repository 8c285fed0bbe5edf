"""Felzenszwalb's histograms of oriented gradients, compiled."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

CELL = 4
CHANNELS = 32
"""18 signed directions, 9 unsigned ones, 4 gradient energies, and brightness."""

_DIRECTIONS = 18
_CLIP = np.float32(0.2)
_NOISE_FLOOR = np.float32(100.0)


def _direction_table() -> Array:
    """The nearest of the 18 directions for every gradient that 8-bit pixels can have."""
    dy, dx = np.mgrid[-255:256, -255:256]
    turns = np.arctan2(dy, dx) / (2 * np.pi)
    return (np.floor(turns * _DIRECTIONS + 0.5) % _DIRECTIONS).astype(np.uint8)


_TABLE = _direction_table()


def hog(patches: Array) -> Array:
    """From 8-bit patches (n, h, w) or (n, h, w, colours) to float32 (n, 32, h / 4, w / 4)."""
    count, height, width = patches.shape[:3]
    features = np.empty((count, CHANNELS, height // CELL, width // CELL), np.float32)
    _describe(np.ascontiguousarray(patches).reshape(count, height, width, -1), _TABLE, features)
    return features


@kernel
def _describe(patches: Array, table: Array, features: Array) -> None:
    rows, columns = features.shape[2], features.shape[3]
    # One cell of margin on each side spares the voting loop its bounds checks.
    votes = np.empty((_DIRECTIONS, rows + 2, columns + 2), np.float32)
    for index in range(len(patches)):
        votes[:] = 0
        _vote(patches[index], table, votes, features[index, CHANNELS - 1])
        _normalise(votes, features[index])


@kernel
def _vote(patch: Array, table: Array, votes: Array, brightness: Array) -> None:
    """Shares each pixel's strongest gradient among its four nearest cells."""
    height, width, colours = brightness.shape[0] * CELL, brightness.shape[1] * CELL, patch.shape[2]
    brightness[:] = -0.5
    to_brightness = np.float32(1 / (255 * CELL * CELL * colours))
    for y in range(height):
        above, below = patch[max(y - 1, 0)], patch[min(y + 1, height - 1)]
        line = patch[y]
        row = np.uint32((y + CELL // 2) // CELL)
        down = np.float32(((y + CELL // 2) % CELL + 0.5) / CELL)
        for x in range(width):
            here = np.uint32(x)
            left, right = np.uint32(max(x - 1, 0)), np.uint32(min(x + 1, width - 1))
            best, best_dx, best_dy, total = -1, 0, 0, 0
            for colour in range(colours):
                dx = int(np.int32(line[right, colour]) - np.int32(line[left, colour]))
                dy = int(np.int32(below[here, colour]) - np.int32(above[here, colour]))
                total += line[here, colour]
                if dx * dx + dy * dy > best:
                    best, best_dx, best_dy = dx * dx + dy * dy, dx, dy
            brightness[np.uint32(y // CELL), np.uint32(x // CELL)] += total * to_brightness
            direction = table[np.uint32(best_dy + 255), np.uint32(best_dx + 255)]
            column = np.uint32((x + CELL // 2) // CELL)
            across = np.float32(((x + CELL // 2) % CELL + 0.5) / CELL)
            strength = np.sqrt(np.float32(best))
            lower = strength * down
            upper = strength - lower
            next_row, next_column = np.uint32(row + 1), np.uint32(column + 1)
            votes[direction, row, column] += upper - upper * across
            votes[direction, row, next_column] += upper * across
            votes[direction, next_row, column] += lower - lower * across
            votes[direction, next_row, next_column] += lower * across


@kernel
def _normalise(votes: Array, features: Array) -> None:
    """Divides each cell by the energy of the four 2x2 blocks that hold it, and clips."""
    rows, columns, half = features.shape[1], features.shape[2], _DIRECTIONS // 2
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for direction in range(half):
        for y in range(rows + 2):
            for x in range(columns + 2):
                energy[y, x] += (votes[direction, y, x] + votes[direction + half, y, x]) ** 2
    gain = np.empty((rows + 1, columns + 1), np.float32)
    for y in range(rows + 1):
        for x in range(columns + 1):
            block = energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1]
            gain[y, x] = np.float32(1) / np.sqrt(block + _NOISE_FLOOR)

    for y in range(rows):
        for x in range(columns):
            gains = (gain[y, x], gain[y, x + 1], gain[y + 1, x], gain[y + 1, x + 1])
            first = second = third = fourth = np.float32(0)
            for direction in range(_DIRECTIONS + half):
                if direction < _DIRECTIONS:
                    vote = votes[direction, y + 1, x + 1]
                else:
                    vote = (
                        votes[direction - _DIRECTIONS, y + 1, x + 1]
                        + votes[direction - half, y + 1, x + 1]
                    )
                a, b = min(vote * gains[0], _CLIP), min(vote * gains[1], _CLIP)
                c, d = min(vote * gains[2], _CLIP), min(vote * gains[3], _CLIP)
                features[direction, y, x] = np.float32(0.5) * (a + b + c + d)
                if direction < _DIRECTIONS:
                    first, second, third, fourth = first + a, second + b, third + c, fourth + d
            for block_index, total in enumerate((first, second, third, fourth)):
                features[_DIRECTIONS + half + block_index, y, x] = total / np.sqrt(_DIRECTIONS)
