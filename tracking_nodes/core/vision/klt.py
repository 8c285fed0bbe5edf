"""KLT: finds small patches of one picture in another, to a fraction of a pixel.

A patch is warped as the camera's motion predicts and compared whatever its brightness and contrast,
which OpenCV's Lucas-Kanade cannot do. So a landmark is measured against its first observation again
and again, without drift.
"""

import math

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

LEVELS = 5
"""Of the pyramid. A search reaches about 3 px of its top level, so 48 px at most."""
SIDE = 12
"""Pixels across a patch. A larger one is less noisy, but slower, and straddles depth edges."""
_PAD = 16
"""Pixels of border round each level, so that a warped patch at the edge stays in the array."""
_SLANT_DAMPING = 1.4
"""Times a patch's residual: a prior against stretch and shear, which would otherwise fit noise."""
_HALF = (SIDE - 1) / 2


class Pyramid:
    """A grey picture and its halvings, each with a border, packed in one array."""

    def __init__(self, grey: Array) -> None:
        levels = [cv2.GaussianBlur(grey, (3, 3), 0.7), cv2.pyrDown(grey)]
        while len(levels) < LEVELS:
            levels.append(cv2.pyrDown(levels[-1]))
        self.layout = np.zeros((LEVELS, 4), np.int64)
        """For each level: the column and row of its first pixel, its width and its height."""
        left = top = _PAD
        for row, level in zip(self.layout, levels, strict=True):
            height, width = level.shape
            row[:] = left, top, width, height
            if level is levels[0]:
                top += height + 2 * _PAD
            else:
                left += width + 2 * _PAD
        ends = self.layout[:, :2] + self.layout[:, 2:] + _PAD
        self.packed = np.zeros(ends.max(axis=0)[::-1], np.uint8)
        for (left, top, _, _), (right, bottom), level in zip(
            self.layout, ends, levels, strict=True
        ):
            padded = cv2.copyMakeBorder(level, *[_PAD] * 4, cv2.BORDER_REPLICATE)
            self.packed[top - _PAD : bottom, left - _PAD : right] = padded


def align(
    sources: Array,
    slots: Array,
    anchors: Array,
    warps: Array,
    target: Pyramid,
    guesses: Array,
    top: Array | int,
    bottom: int = 0,
) -> tuple[Array, Array]:
    """Where each patch is in `target`, and its correlation there; 0 if it was not found.

    Patch i lies round `anchors[i]` in the packed pyramid `sources[slots[i]]`, and `warps[i]` turns
    a step in the target into one in the source. The search runs from level `top`, of
    whose pixels it reaches about three, down to level `bottom`.
    """
    anchors, warps, found = (np.array(a, float, order="C") for a in (anchors, warps, guesses))
    patches = sources, slots.astype(np.int64), anchors, warps
    tops = np.full(len(slots), top, np.int64)
    return found, _align(*patches, target.packed, target.layout, found, tops, bottom)


def follow(
    source: Pyramid,
    anchors: Array,
    target: Pyramid,
    guesses: Array,
    top: int,
    bottom: int = 0,
    warps: Array | None = None,
) -> tuple[Array, Array]:
    """`align` for patches that all come from one picture."""
    if warps is None:
        warps = np.broadcast_to(np.eye(2), (len(anchors), 2, 2))
    slots = np.zeros(len(anchors), np.int64)
    return align(source.packed[None], slots, anchors, warps, target, guesses, top, bottom)


def slant(source: Pyramid, anchors: Array, target: Pyramid, found: Array) -> Array:
    """How far along its row each patch moves, once it may also stretch and shear along the row.

    On a floor or a wall, a patch is otherwise matched at the depth of its strongest edge.
    """
    anchors, found = (np.array(a, float, order="C") for a in (anchors, found))
    systems = _slant(source.packed, anchors, target.packed, target.layout[0], found)
    return -np.linalg.solve(systems[..., :5], systems[..., 5:])[:, 0, 0]


def corner_strengths(pyramid: Pyramid, pixels: Array) -> Array:
    """The gradient in each patch's weakest direction, in grey levels a pixel, and its share of
    the gradient in the strongest: shape (n, 2)."""
    return _strengths(pyramid.packed, pyramid.layout, np.array(pixels, float, order="C"))


@kernel
def _cut(packed: Array, place: Array, x: float, y: float, warp: Array, patch: Array) -> bool:
    """Fills `patch`, which has a rim for gradients. False if that would leave the level."""
    a, b, c, d = warp[0, 0], warp[0, 1], warp[1, 0], warp[1, 1]
    half = _HALF + 1
    across, down = half * (abs(a) + abs(b)) + 1 - _PAD, half * (abs(c) + abs(d)) + 1 - _PAD
    if not (across < x < place[2] - 1 - across and down < y < place[3] - 1 - down):
        return False
    x, y = x + place[0] - half * (a + b), y + place[1] - half * (c + d)
    one = np.uint64(1)
    for row in range(SIDE + 2):
        for column in range(SIDE + 2):
            u, v = np.float32(x + a * column + b * row), np.float32(y + c * column + d * row)
            left, top = np.uint64(np.int32(u)), np.uint64(np.int32(v))
            u, v = u - np.float32(np.int32(u)), v - np.float32(np.int32(v))
            p, q = np.float32(packed[top, left]), np.float32(packed[top, left + one])
            r, s = np.float32(packed[top + one, left]), np.float32(packed[top + one, left + one])
            upper, lower = p + (q - p) * u, r + (s - r) * u
            patch[row, column] = upper + (lower - upper) * v
    return True


@kernel
def _prepare(patch: Array, template: Array) -> tuple[float, float, float, float, float, float]:
    """Fills `template` with values, x and y gradients, each less its mean. Gives their products."""
    half, count = np.float32(0.5), SIDE * SIDE
    for row in range(SIDE):
        for column in range(SIDE):
            at = row * SIDE + column
            template[0, at] = patch[row + 1, column + 1]
            template[1, at] = half * (patch[row + 1, column + 2] - patch[row + 1, column])
            template[2, at] = half * (patch[row + 2, column + 1] - patch[row, column + 1])
    mt = mx = my = np.float32(0)
    for at in range(count):
        mt, mx, my = mt + template[0, at], mx + template[1, at], my + template[2, at]
    share = np.float32(1 / count)
    tt = tx = ty = xx = xy = yy = np.float32(0)
    for at in range(count):
        t, x = template[0, at] - mt * share, template[1, at] - mx * share
        y = template[2, at] - my * share
        template[0, at], template[1, at], template[2, at] = t, x, y
        tt, tx, ty = tt + t * t, tx + t * x, ty + t * y
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    return float(tt), float(tx), float(ty), float(xx), float(xy), float(yy)


@kernel
def _compare(
    packed: Array, x: float, y: float, template: Array, window: Array
) -> tuple[float, float, float, float]:
    """The window round x, y: its energy, and its products with the three rows of `template`."""
    left, top = int(x - _HALF), int(y - _HALF)
    u, v, one = np.float32(x - _HALF - left), np.float32(y - _HALF - top), np.float32(1)
    a, b, c, d = (one - u) * (one - v), u * (one - v), (one - u) * v, u * v
    grey = np.float32(packed[top + SIDE // 2, left + SIDE // 2])
    for row in range(SIDE):
        upper, lower = packed[top + row, left:], packed[top + row + 1, left:]
        for column in range(SIDE):
            window[row * SIDE + column] = (
                a * np.float32(upper[column])
                + b * np.float32(upper[column + 1])
                + c * np.float32(lower[column])
                + d * np.float32(lower[column + 1])
                - grey
            )
    total = square = it = ix = iy = np.float32(0)
    for at in range(SIDE * SIDE):
        value = window[at]
        total, square, it = total + value, square + value * value, it + value * template[0, at]
        ix, iy = ix + value * template[1, at], iy + value * template[2, at]
    return max(float(square - total * total / (SIDE * SIDE)), 1e-3), float(it), float(ix), float(iy)


@kernel
def _align(
    sources: Array,
    slots: Array,
    anchors: Array,
    warps: Array,
    target: Array,
    layout: Array,
    found: Array,
    tops: Array,
    bottom: int,
) -> Array:
    likeness = np.zeros(len(anchors))
    patch, warp = np.empty((SIDE + 2, SIDE + 2), np.float32), np.empty((2, 2))
    template, window = np.empty((3, SIDE * SIDE), np.float32), np.empty(SIDE * SIDE, np.float32)
    for index in range(len(anchors)):
        area = warps[index, 0, 0] * warps[index, 1, 1] - warps[index, 0, 1] * warps[index, 1, 0]
        for level in range(tops[index], bottom - 1, -1):
            from_level = min(level + 1, LEVELS - 1) if area > 2.5 else level
            size, from_size = float(1 << level), float(1 << from_level)
            for row in range(2):
                for column in range(2):
                    warp[row, column] = warps[index, row, column] * size / from_size
            ax, ay = anchors[index, 0] / from_size, anchors[index, 1] / from_size
            if not _cut(sources[slots[index]], layout[from_level], ax, ay, warp, patch):
                continue
            tt, tx, ty, xx, xy, yy = _prepare(patch, template)
            # Damped, so that a patch on a bare edge does not slide along it.
            damping = 1e-3 * (xx + yy) + 1.0
            xx, yy = xx + damping, yy + damping
            inverse = 1 / (xx * yy - xy * xy)
            x, y, score = found[index, 0] / size, found[index, 1] / size, 0.0
            for _ in range(10):
                if not (0 <= x <= layout[level, 2] - 1 and 0 <= y <= layout[level, 3] - 1):
                    score = 0.0
                    break
                energy, it, ix, iy = _compare(
                    target, x + layout[level, 0], y + layout[level, 1], template, window
                )
                gain = math.sqrt(tt / energy)
                score = it / math.sqrt(tt * energy + 1e-6) if 0.2 < gain < 5 else 0.0
                bx, by = tx - gain * ix, ty - gain * iy
                dx, dy = (yy * bx - xy * by) * inverse, (xx * by - xy * bx) * inverse
                x, y = x + dx, y + dy
                if dx * dx + dy * dy < (1e-2 if level else 1e-3):
                    break
            if score > 0.5:
                found[index, 0], found[index, 1] = x * size, y * size
                likeness[index] = score if level == bottom else 0.0
    return likeness


@kernel
def _slant(source: Array, anchors: Array, target: Array, place: Array, found: Array) -> Array:
    """Normal equations for the shift, stretch, shear, contrast and brightness of each patch."""
    systems = np.zeros((len(anchors), 5, 6))
    patch, warp = np.empty((SIDE + 2, SIDE + 2), np.float32), np.zeros((2, 2))
    template, window = np.empty((3, SIDE * SIDE), np.float32), np.empty(SIDE * SIDE, np.float32)
    terms = np.empty((6, SIDE * SIDE), np.float32)
    warp[0, 0] = warp[1, 1] = 1
    for index in range(len(anchors)):
        x, y, stiffness = found[index, 0], found[index, 1], 0.0
        inside = 0 <= x <= place[2] - 1 and 0 <= y <= place[3] - 1
        if inside and _cut(source, place, anchors[index, 0], anchors[index, 1], warp, patch):
            tt = _prepare(patch, template)[0]
            energy, it, _, _ = _compare(target, x + place[0], y + place[1], template, window)
            gain = math.sqrt(tt / energy)
            stiffness = _SLANT_DAMPING * (1.001 * tt - gain * it)
            for at in range(SIDE * SIDE):
                terms[0, at], terms[3, at], terms[4, at] = template[1, at], template[0, at], 1
                terms[1, at] = template[1, at] * (at % SIDE - _HALF)
                terms[2, at] = template[1, at] * (at // SIDE - _HALF)
                terms[5, at] = gain * window[at] - template[0, at]
            for row in range(5):
                for column in range(6):
                    total = np.float32(0)
                    for at in range(SIDE * SIDE):
                        total += terms[row, at] * terms[column, at]
                    systems[index, row, column] = total
        for row in range(5):
            systems[index, row, row] += 1.0 + (stiffness if 1 <= row <= 2 else 0.0)
    return systems


@kernel
def _strengths(packed: Array, layout: Array, pixels: Array) -> Array:
    strengths = np.zeros((len(pixels), 2))
    patch, warp = np.empty((SIDE + 2, SIDE + 2), np.float32), np.zeros((2, 2))
    template = np.empty((3, SIDE * SIDE), np.float32)
    warp[0, 0] = warp[1, 1] = 1
    for index in range(len(pixels)):
        if _cut(packed, layout[0], pixels[index, 0], pixels[index, 1], warp, patch):
            _, _, _, xx, xy, yy = _prepare(patch, template)
            middle, gap = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
            weakest = math.sqrt(max(middle - gap, 0.0))
            strengths[index, 0] = weakest / SIDE
            strengths[index, 1] = weakest / math.sqrt(middle + gap + 1e-6)
    return strengths
