"""Felzenszwalb's histograms of oriented gradients, compiled.

The loops run over a whole stack of patches as one flat array, so that they are vectorised however
small the patches are. Shifted views and unsigned indices spare numba its test for negative ones.
"""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

CELL = 4
"""Pixels across a cell, as in KCF. Larger cells are cheaper, and locate less finely."""
CHANNELS = 32
"""18 signed directions, 9 unsigned ones, 4 gradient energies, and brightness."""

_DIRECTIONS = 18
"""Signed orientation bins, as in Felzenszwalb et al."""
_SLOPES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(np.float32))
"""The borders between the bins of one quadrant."""
_CLIP = np.float32(0.2)
"""Felzenszwalb's truncation of normalised votes, so that one strong edge cannot dominate."""
_NOISE_FLOOR = np.float32(100.0)
"""Squared grey levels added to a block's energy, so that flat areas do not amplify noise."""
_RAMP = np.arange(1, 2 * CELL, 2)
_SHARES = np.outer(_RAMP[::-1] + (_RAMP << 32), _RAMP[::-1] + (_RAMP << 16)).astype(np.uint64)
"""A pixel's bilinear weights for its four cells, in 64ths, by its place between their centres.
Each has 16 bits of the word: from the lowest, top left, top right, bottom left, bottom right."""


def hog(patches: Array) -> Array:
    """From 8-bit patches (n, h, w) or (n, h, w, 3) to float32 (32, n, h / 4, w / 4).

    A patch's outermost pixels have no gradient, and do not vote.
    """
    count, height, width = patches.shape[:3]
    assert height % CELL == width % CELL == 0
    shape = (count, height // CELL, width // CELL)
    samples, pixels = patches.ravel(), count * height * width
    strengths, directions = np.empty((2, pixels), np.uint8)
    _gradients(samples, width, strengths, directions)
    features = np.zeros((CHANNELS, pixels // CELL**2), np.float32)
    _vote(strengths, directions, shape, features.ravel())
    _normalise(features, _gains(features, shape))
    _brightness(samples, shape, features[-1])
    return features.reshape(CHANNELS, *shape)


@kernel
def _gradients(samples: Array, width: int, strengths: Array, directions: Array) -> None:
    """Of the colour in which each pixel's gradient is strongest, from the second line's second."""
    colours = len(samples) // len(strengths)
    line = width * colours
    above, below = samples[colours:], samples[2 * line + colours :]
    left, right = samples[line:], samples[line + 2 * colours :]
    strengths, directions = strengths[width + 1 :], directions[width + 1 :]
    count = len(strengths) - width - 1
    if colours == 1:
        for at in range(count):
            dx, dy, square = _gradient(left[at], right[at], above[at], below[at])
            strengths[at], directions[at] = _strength(square), _direction(dx, dy)
        return
    for at in range(count):
        b, g, r = 3 * at, 3 * at + 1, 3 * at + 2
        best = _gradient(left[b], right[b], above[b], below[b])
        green = _gradient(left[g], right[g], above[g], below[g])
        red = _gradient(left[r], right[r], above[r], below[r])
        best = green if green[2] > best[2] else best
        dx, dy, square = red if red[2] > best[2] else best
        strengths[at], directions[at] = _strength(square), _direction(dx, dy)


@kernel
def _gradient(
    left: int, right: int, above: int, below: int
) -> tuple[np.float32, np.float32, np.float32]:
    dx, dy = np.float32(right) - np.float32(left), np.float32(below) - np.float32(above)
    return dx, dy, dx * dx + dy * dy


@kernel
def _strength(square: np.float32) -> np.int32:
    """At most 255, so that the votes of 16 pixels fit in 16 bits."""
    return np.int32(min(np.sqrt(square) + np.float32(0.5), np.float32(255)))


@kernel
def _direction(dx: np.float32, dy: np.float32) -> np.int32:
    """The nearest of the 18, by comparisons alone."""
    across, down = abs(dx), abs(dy)
    turn = np.float32(down > _SLOPES[0] * across) + np.float32(down > _SLOPES[1] * across)
    turn += np.float32(down > _SLOPES[2] * across) + np.float32(down > _SLOPES[3] * across)
    turn = np.float32(_DIRECTIONS // 2) - turn if (dx < 0) | ((dx == 0) & (dy > 0)) else turn
    return np.int32(np.float32(_DIRECTIONS) - turn if (dy < 0) & (turn > 0) else turn)


@kernel
def _vote(strengths: Array, directions: Array, shape: tuple[int, int, int], votes: Array) -> None:
    """Shares each gradient among the four nearest cells.

    The pixels between four cells' centres have one word a direction, which holds all four sums.
    """
    count, rows, columns = shape
    height, width, cells = CELL * rows, CELL * columns, count * rows * columns
    stride = np.uint64(columns + 1)
    words = np.zeros((2, _DIRECTIONS * (columns + 1) + 1), np.uint64)
    sums = np.empty(_DIRECTIONS * (columns + 1), np.float32)
    for patch in range(count):
        for row in range(-1, rows):
            above, below, first = words[row % 2], words[(row + 1) % 2], CELL * row + CELL // 2
            below[:] = 0
            for y in range(max(first, 1), min(first + CELL, height - 1)):
                start, shares = np.uint64((patch * height + y) * width), _SHARES[y - first]
                for x in range(np.uint64(1), np.uint64(width - 1)):
                    column, phase = divmod(x + np.uint64(CELL // 2), np.uint64(CELL))
                    at = directions[start + x] * stride + column
                    below[at] += strengths[start + x] * shares[phase]
            if row < 0:
                continue
            for at in range(len(sums)):
                total = np.uint32(np.uint16(above[at] >> 48)) + np.uint16(above[at + 1] >> 32)
                total += np.uint32(np.uint16(below[at] >> 16)) + np.uint16(below[at + 1])
                sums[at] = np.float32(np.int32(total)) * np.float32(1 / (2 * CELL) ** 2)
            for direction in range(_DIRECTIONS):
                to = np.uint64(direction * cells + (patch * rows + row) * columns)
                for x in range(np.uint64(columns)):
                    votes[to + x] = sums[np.uint64(direction) * stride + x]


@kernel
def _gains(votes: Array, shape: tuple[int, int, int]) -> Array:
    """For each cell, one over the root energy of each of the four 2x2 blocks that hold it."""
    count, rows, columns = shape
    energy = np.zeros(votes.shape[1], np.float32)
    for direction in range(_DIRECTIONS // 2):
        one, opposite = votes[direction], votes[direction + _DIRECTIONS // 2]
        for at in range(len(energy)):
            energy[at] += (one[at] + opposite[at]) * (one[at] + opposite[at])
    gains = np.empty((4, len(energy)), np.float32)
    for line in range(count * rows):
        start = line * columns
        up = columns if line % rows > 0 else 0
        down = columns if line % rows < rows - 1 else 0
        for at in range(start, start + columns):
            left, right = max(at - 1, start), min(at + 1, start + columns - 1)
            before, after = energy[at] + energy[left], energy[at] + energy[right]
            gains[0, at] = before + energy[at - up] + energy[left - up]
            gains[1, at] = after + energy[at - up] + energy[right - up]
            gains[2, at] = before + energy[at + down] + energy[left + down]
            gains[3, at] = after + energy[at + down] + energy[right + down]
    for block in range(4):
        for at in range(len(energy)):
            gains[block, at] = np.float32(1) / np.sqrt(gains[block, at] + _NOISE_FLOOR)
    return gains


@kernel
def _normalise(features: Array, gains: Array) -> None:
    """Turns the votes in the first channels into the features."""
    half, cells = _DIRECTIONS // 2, features.shape[1]
    for direction in range(half):
        one, opposite = features[direction], features[direction + half]
        unsigned = features[direction + _DIRECTIONS]
        for at in range(cells):
            unsigned[at] = one[at] + opposite[at]
    for block in range(4):
        gain, total = gains[block], features[_DIRECTIONS + half + block]
        for direction in range(_DIRECTIONS):
            votes = features[direction]
            for at in range(cells):
                total[at] += min(votes[at] * gain[at], _CLIP) * np.float32(_DIRECTIONS**-0.5)
    first, second, third, fourth = gains[0], gains[1], gains[2], gains[3]
    for direction in range(_DIRECTIONS + half):
        votes = features[direction]
        for at in range(cells):
            vote = votes[at]
            a, b = min(vote * first[at], _CLIP), min(vote * second[at], _CLIP)
            c, d = min(vote * third[at], _CLIP), min(vote * fourth[at], _CLIP)
            votes[at] = np.float32(0.5) * (a + b + c + d)


@kernel
def _brightness(samples: Array, shape: tuple[int, int, int], brightness: Array) -> None:
    """Each cell's mean, from -0.5 to 0.5."""
    count, rows, columns = shape
    across = len(samples) // (len(brightness) * CELL)
    length = columns * across
    totals = np.empty(length, np.uint16)
    for line in range(count * rows):
        first = samples[CELL * line * length :]
        second, third, fourth = first[length:], first[2 * length :], first[3 * length :]
        for at in range(length):
            totals[at] = first[at] + second[at] + third[at] + fourth[at]
        for column in range(columns):
            total = 0
            for at in range(np.uint64(column * across), np.uint64((column + 1) * across)):
                total += totals[at]
            brightness[line * columns + column] = total * (1 / (255 * CELL * across)) - 0.5
