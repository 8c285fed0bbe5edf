"""Felzenszwalb's histograms of oriented gradients, compiled."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

CELL = 4
"""Pixels across a cell, as in KCF. Larger cells are cheaper, and locate less finely."""
CHANNELS = 32
"""18 signed directions, 9 unsigned ones, 4 gradient energies, and brightness."""

_DIRECTIONS = 18
"""Signed orientation bins, as in Felzenszwalb et al."""
_CLIP = np.float32(0.2)
"""Felzenszwalb's truncation of normalised votes, so that one strong edge cannot dominate."""
_NOISE_FLOOR = np.float32(100.0)
"""Squared grey levels added to a block's energy, so that flat areas do not amplify noise."""


def _direction_table() -> Array:
    """The nearest of the 18 directions for every gradient that 8-bit pixels can have."""
    dy, dx = np.mgrid[-255:256, -255:256]
    turns = np.arctan2(dy, dx) / (2 * np.pi)
    return (np.floor(turns * _DIRECTIONS + 0.5) % _DIRECTIONS).astype(np.uint8).ravel()


_TABLE = _direction_table()


def hog(patches: Array) -> Array:
    """From 8-bit patches (n, h, w) or (n, h, w, 3) to float32 (n, 32, h / 4, w / 4)."""
    count, height, width = patches.shape[:3]
    assert height % CELL == width % CELL == 0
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
    height, width, colours = patch.shape
    lines = patch.reshape(height, width * colours)
    keys = np.empty(width * colours, np.int64)
    strengths = np.empty(width, np.float32)
    totals = np.zeros(width * colours, np.int32)
    for y in range(height):
        _gradients(lines[max(y - 1, 0)], lines[y], lines[min(y + 1, height - 1)], colours, keys)
        if colours == 3:
            for x in range(width):
                keys[x] = max(keys[3 * x], keys[3 * x + 1], keys[3 * x + 2])
        for x in range(width):
            strengths[x] = np.sqrt(np.float32(keys[x] >> 32))

        # Unsigned indices spare numba its test for negative ones.
        row, next_row = np.uint32((y + CELL // 2) // CELL), np.uint32((y + CELL // 2) // CELL + 1)
        down = np.float32(((y + CELL // 2) % CELL + 0.5) / CELL)
        for x in range(width):
            direction = table[np.uint32(keys[x])]
            column = np.uint32((x + CELL // 2) // CELL)
            next_column = np.uint32(column + 1)
            across = np.float32((x + CELL // 2) % CELL) * np.float32(1 / CELL) + np.float32(
                0.5 / CELL
            )
            lower = strengths[x] * down
            upper = strengths[x] - lower
            votes[direction, row, column] += upper - upper * across
            votes[direction, row, next_column] += upper * across
            votes[direction, next_row, column] += lower - lower * across
            votes[direction, next_row, next_column] += lower * across

        line = lines[y]
        for index in range(len(line)):
            totals[index] += line[index]
        if y % CELL == CELL - 1:
            for cell in range(width // CELL):
                total = totals[cell * CELL * colours : (cell + 1) * CELL * colours].sum()
                brightness[y // CELL, cell] = total / (255 * CELL * CELL * colours) - 0.5
            totals[:] = 0


@kernel
def _gradients(above: Array, line: Array, below: Array, colours: int, keys: Array) -> None:
    """One key per sample of a line, in loops plain enough to be vectorised."""
    last = len(line) - colours
    ahead, inner_above, inner_below = line[2 * colours :], above[colours:], below[colours:]
    inner_keys = keys[colours:]
    for index in range(last - colours):
        inner_keys[index] = _key(line[index], ahead[index], inner_above[index], inner_below[index])
    for index in range(colours):
        keys[index] = _key(line[index], line[index + colours], above[index], below[index])
        end = last + index
        keys[end] = _key(line[end - colours], line[end], above[end], below[end])


@kernel
def _key(left: int, right: int, above: int, below: int) -> np.int64:
    """The squared gradient above its place in the direction table, so that `max` picks both."""
    dx, dy = np.int64(right) - np.int64(left), np.int64(below) - np.int64(above)
    return ((dx * dx + dy * dy) << 32) | ((dy + 255) * 511 + dx + 255)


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
