"""The compiled loops that find, spread and describe corners. Each level has a border of `PAD`."""

import math

import numpy as np

from tracking_nodes.core import lanes
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lanes import FLOATS, Lanes

RADIUS = 15
"""Pixels. It gives ORB's patch of 31 by 31."""
PAD = RADIUS + 1
_MARGIN = 8
"""Pixels from a level's border without corners, whose patches would be largely padding."""
_MIN_STRENGTH = 0.35
"""Squared grey levels a pixel."""
_EDGE_PENALTY = 1.1
"""1 gives Shi and Tomasi's smaller eigenvalue. A little more rejects bumps along an edge."""
_GRADES, _LOWEST_GRADE = 18 << 8, int(np.float32(_MIN_STRENGTH).view(np.int32)) >> 15
"""Strengths are sorted to 8 bits of precision, over the 18 octaves that they span."""

_y, _x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 2]
_MOMENT_X, _MOMENT_Y = (np.stack([_x, _y]) * (_x**2 + _y**2 <= RADIUS**2)).astype(np.float32)


@kernel
def corners(layer: Array, width: int) -> tuple[Array, Array]:
    """Rows (x, y, strength): the peaks of the structure tensor's smaller eigenvalue.

    Also a sparse sample of that strength, peak or not.
    """
    height, span = len(layer) - 2 * PAD, width - 2 * _MARGIN
    samples = np.empty((height // 12 + 1) * (width // 12 + 1), np.float32)
    found = np.empty((height * width // 4, 3), np.float32)
    room = (width // FLOATS + 2) * FLOATS
    sums = np.zeros((3, room), np.float32)
    # Each row of these begins a pixel left of the margin.
    strengths = np.zeros((3, room), np.float32)
    count = sampled = 0
    for y in range(_MARGIN, height - _MARGIN + 2):
        _sum_products(layer, (y - 1 + PAD) * layer.shape[1] + PAD + _MARGIN - 3, span + 6, sums)
        _strength(sums, span + 2, strengths, (y - 1) % 3)
        # That was row y - 1, so row y - 2 has both its neighbours.
        if y - 2 < _MARGIN:
            continue
        up, line, down = y % 3, (y - 2) % 3, (y - 1) % 3
        for start in range(0, span, FLOATS):
            peaks = _peaks(strengths, up * room + start, line * room + start, down * room + start)
            peaks &= (1 << min(span - start, FLOATS)) - 1
            while peaks:
                x = start + lanes.first_lane(peaks) + 1
                peaks &= peaks - 1
                here = found[count, 2] = strengths[line, x]
                across = _vertex(strengths[line, x - 1], here, strengths[line, x + 1])
                found[count, 0] = x - 1 + _MARGIN + across
                found[count, 1] = y - 2 + _vertex(strengths[up, x], here, strengths[down, x])
                count += 1
        if y % 12 == 7:
            for x in range(0, span, 12):
                samples[sampled] = strengths[line, x]
                sampled += 1
    return found[:count], samples[:sampled]


@kernel
def _sum_products(layer: Array, first: int, span: int, sums: Array) -> None:
    """The gradient's three products along a row, each summed over the five rows round it."""
    stride, room = layer.shape[1], sums.shape[1]
    for x in range(0, span, FLOATS):
        top = first + x - 2 * stride
        above, here = lanes.floats(layer, top - stride), lanes.floats(layer, top)
        xx = xy = yy = 0 * here
        for row in range(5):
            at, weight = top + row * stride, 2 if 0 < row < 4 else 1
            below = lanes.floats(layer, at + stride)
            dx, dy = lanes.floats(layer, at + 1) - lanes.floats(layer, at - 1), below - above
            xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
            above, here = here, below
        lanes.store(sums, x, xx)
        lanes.store(sums, room + x, xy)
        lanes.store(sums, 2 * room + x, yy)


@kernel
def _window(values: Array, at: int) -> Lanes:
    inner = (
        lanes.floats(values, at + 1) + lanes.floats(values, at + 2) + lanes.floats(values, at + 3)
    )
    return lanes.floats(values, at) + lanes.floats(values, at + 4) + 2 * inner


@kernel
def _strength(sums: Array, span: int, strengths: Array, row: int) -> None:
    """Bumps along an edge score low."""
    room = sums.shape[1]
    for x in range(0, span, FLOATS):
        p, q, r = _window(sums, x), _window(sums, x + room), _window(sums, x + 2 * room)
        gap = lanes.sqrt((p - r) * (p - r) + 4 * q * q)
        lanes.store(strengths, row * room + x, (p + r - _EDGE_PENALTY * gap) * (1 / 512))


@kernel
def _peaks(strengths: Array, up: int, line: int, down: int) -> int:
    """As `lanes.above`. Of two equal neighbours, the earlier is the peak."""
    here = lanes.floats(strengths, line + 1)
    peaks = lanes.above(here, _MIN_STRENGTH) & lanes.above(here, lanes.floats(strengths, line))
    beaten = lanes.above(lanes.floats(strengths, line + 2), here)
    for column in range(3):
        peaks &= lanes.above(here, lanes.floats(strengths, up + column))
        beaten |= lanes.above(lanes.floats(strengths, down + column), here)
    return peaks & ~beaten


@kernel
def _vertex(before: float, peak: float, after: float) -> float:
    return (after - before) / (4 * peak - 2 * (before + after))


@kernel
def spread(found: Array, floor: float, width: int, height: int, side: float, most: int) -> Array:
    """Of the corners over `floor`: every grid cell's strongest, then every second, and so on."""
    # Positive floats order as their bits do.
    bits = found.view(np.int32)
    rows, keys, count = np.empty(len(found), np.int64), np.empty(len(found), np.int64), 0
    for row in range(len(found)):
        rows[count], keys[count] = row, _GRADES - 1 - ((bits[row, 2] >> 15) - _LOWEST_GRADE)
        count += found[row, 2] > floor
    rows = _sorted(rows[:count], keys, _GRADES)
    taken = np.zeros((int(height / side) + 1, int(width / side) + 1), np.int64)
    for at in range(count):
        cell = int(found[rows[at], 1] / side), int(found[rows[at], 0] / side)
        keys[at] = taken[cell]
        taken[cell] += 1
    rows = _sorted(rows, keys, count)
    chosen = np.empty((min(most, count), 3), np.float32)
    for at in range(len(chosen)):
        for column in range(3):
            chosen[at, column] = found[rows[at], column]
    return chosen


@kernel
def _sorted(rows: Array, keys: Array, limit: int) -> Array:
    """A stable counting sort, by keys under `limit`."""
    places, ordered = np.zeros(limit + 1, np.int64), np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        places[keys[at] + 1] += 1
    for key in range(limit):
        places[key + 1] += places[key]
    for at in range(len(rows)):
        ordered[places[keys[at]]] = rows[at]
        places[keys[at]] += 1
    return ordered


@kernel
def describe(sheet: Array, stride: int, starts: Array, offsets: Array) -> Array:
    """`starts` are the patches' top left pixels, and `offsets` the pattern for each orientation."""
    descriptors, turns = np.empty((len(starts), 32), np.uint8), len(offsets)
    for index in range(len(starts)):
        # These sums are whole numbers that a float holds exactly, in whatever order they are added.
        start = starts[index]
        mx = my = 0 * lanes.floats(_MOMENT_X, 0)
        for row in range(2 * RADIUS + 1):
            at, weights = start + row * stride, row * 2 * FLOATS
            left, right = lanes.floats(sheet, at), lanes.floats(sheet, at + FLOATS)
            mx += left * lanes.floats(_MOMENT_X, weights) + right * lanes.floats(
                _MOMENT_X, weights + FLOATS
            )
            my += left * lanes.floats(_MOMENT_Y, weights) + right * lanes.floats(
                _MOMENT_Y, weights + FLOATS
            )
        angle = math.atan2(np.float64(lanes.total(my)), np.float64(lanes.total(mx)))
        turn, origin = math.floor(angle * (turns / (2 * np.pi)) + 0.5) % turns, np.uint64(start)
        for byte in range(32):
            bits = 0
            for bit in range(8):
                at = 16 * byte + 2 * bit
                bits |= (
                    sheet[origin + offsets[turn, at]] < sheet[origin + offsets[turn, at + 1]]
                ) << bit
            descriptors[index, byte] = bits
    return descriptors
