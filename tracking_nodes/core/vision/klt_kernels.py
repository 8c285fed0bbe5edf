"""The compiled loops of KLT. A picture is a packed pyramid, whose levels `layout` places."""

import math

import numpy as np

from tracking_nodes.core import lanes
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lanes import FLOATS, Lanes

SIDE = 12
"""Pixels across a patch. A larger one is less noisy, but slower, and straddles depth edges."""
PAD = 16
"""Pixels of border round each level, so that a warped patch at the edge stays in the array."""
_SLANT_DAMPING = 1.4
"""Times a patch's residual: a prior against stretch and shear, which would otherwise fit noise."""
_HALF = (SIDE - 1) / 2
_COLUMNS = np.minimum(np.arange(FLOATS), SIDE + 1).astype(np.float32)
"""A row of a patch, with its rim, is one SIMD vector. The spare lanes repeat the last pixel."""
_INSIDE = (_COLUMNS < SIDE).astype(np.float32)
_PLANE = SIDE * FLOATS
"""A template has three planes of this size: values, x gradients and y gradients."""
_PATCH = (SIDE + 3) * FLOATS
"""Floats for a patch with its rim, and a spare row that shifted loads run into."""
_UNWARPED = 1.0, 0.0, 0.0, 1.0

Warp = tuple[float, float, float, float]
Level = tuple[int, int, int]
"""The index of its first pixel, its width and its height."""


@kernel
def _level(layout: Array, level: int, stride: int, first: int) -> Level:
    return first + layout[level, 1] * stride + layout[level, 0], layout[level, 2], layout[level, 3]


@kernel
def _between(packed: Array, at: int, share: float) -> Lanes:
    left = lanes.floats(packed, at)
    return left + (lanes.floats(packed, at + 1) - left) * share


@kernel
def _cut(packed: Array, level: Level, x: float, y: float, warp: Warp, patch: Array) -> bool:
    """Fills `patch`, which has a rim for gradients. False if that would leave the level."""
    (a, b, c, d), (origin, width, height), stride = warp, level, packed.shape[-1]
    half = _HALF + 1
    across, down = half * (abs(a) + abs(b)) + 1 - PAD, half * (abs(c) + abs(d)) + 1 - PAD
    if not (across < x < width - 1 - across and down < y < height - 1 - down):
        return False
    x, y = x - half * (a + b), y - half * (c + d)
    left, top = math.floor(x), math.floor(y)
    at, x, y = origin + top * stride + left, x - left, y - top
    if a == d == 1 and b == c == 0:
        upper = _between(packed, at, x)
        for row in range(SIDE + 2):
            lower = _between(packed, at + (row + 1) * stride, x)
            lanes.store(patch, row * FLOATS, upper + (lower - upper) * y)
            upper = lower
        return True
    columns = lanes.floats(_COLUMNS, 0)
    for row in range(SIDE + 2):
        u, v = columns * a + (x + b * row), columns * c + (y + d * row)
        whole_u, whole_v = lanes.floor(u), lanes.floor(v)
        offsets, u, v = whole_v * stride + whole_u, u - whole_u, v - whole_v
        p, q = lanes.gather_pairs(packed, at, offsets)
        r, s = lanes.gather_pairs(packed, at + stride, offsets)
        upper, lower = p + (q - p) * u, r + (s - r) * u
        lanes.store(patch, row * FLOATS, upper + (lower - upper) * v)
    return True


@kernel
def _prepare(patch: Array, template: Array) -> tuple[float, float, float, float, float, float]:
    """Fills `template` with values, x and y gradients, each less its mean. Gives their products."""
    inside = lanes.floats(_INSIDE, 0)
    mt = mx = my = tt = tx = ty = xx = xy = yy = inside - inside
    for at in range(0, _PLANE, FLOATS):
        t = lanes.floats(patch, at + FLOATS + 1)
        x = 0.5 * (lanes.floats(patch, at + FLOATS + 2) - lanes.floats(patch, at + FLOATS))
        y = 0.5 * (lanes.floats(patch, at + 2 * FLOATS + 1) - lanes.floats(patch, at + 1))
        _put(template, at, t, x, y)
        mt, mx, my = mt + t, mx + x, my + y
    share = inside * (1 / SIDE**2)
    means = lanes.total(mt * share), lanes.total(mx * share), lanes.total(my * share)
    for at in range(0, _PLANE, FLOATS):
        t, x, y = _get(template, at)
        t, x, y = (t - means[0]) * inside, (x - means[1]) * inside, (y - means[2]) * inside
        _put(template, at, t, x, y)
        tt, tx, ty = tt + t * t, tx + t * x, ty + t * y
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    total = lanes.total
    return total(tt), total(tx), total(ty), total(xx), total(xy), total(yy)


@kernel
def _put(template: Array, at: int, values: Lanes, across: Lanes, down: Lanes) -> None:
    lanes.store(template, at, values)
    lanes.store(template, at + _PLANE, across)
    lanes.store(template, at + 2 * _PLANE, down)


@kernel
def _get(template: Array, at: int) -> tuple[Lanes, Lanes, Lanes]:
    values, across = lanes.floats(template, at), lanes.floats(template, at + _PLANE)
    return values, across, lanes.floats(template, at + 2 * _PLANE)


@kernel
def _compare(
    packed: Array, origin: int, x: float, y: float, template: Array, window: Array
) -> tuple[float, float, float, float]:
    """Fills `window` from round x, y. Gives its energy, and its products with the template."""
    left, top, stride = math.floor(x - _HALF), math.floor(y - _HALF), packed.shape[-1]
    at, u, v = origin + top * stride + left, x - _HALF - left, y - _HALF - top
    inside, grey = lanes.floats(_INSIDE, 0), packed.flat[at + SIDE // 2 * (stride + 1)]
    level = square = it = ix = iy = inside - inside
    upper = _between(packed, at, u)
    for row in range(SIDE):
        lower = _between(packed, at + (row + 1) * stride, u)
        value, upper = upper + (lower - upper) * v - grey, lower
        lanes.store(window, row * FLOATS, value)
        t, across, down = _get(template, row * FLOATS)
        level, square, it = level + value, square + value * value, it + value * t
        ix, iy = ix + value * across, iy + value * down
    energy = lanes.total(square * inside) - lanes.total(level * inside) ** 2 / SIDE**2
    return max(energy, 1e-3), lanes.total(it), lanes.total(ix), lanes.total(iy)


@kernel
def _buffers() -> tuple[Array, Array, Array]:
    """For a patch, a template and a window."""
    single = np.float32
    return np.zeros(_PATCH, single), np.zeros(3 * _PLANE, single), np.zeros(_PLANE, single)


@kernel
def align(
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
    likeness, stride = np.zeros(len(anchors)), target.shape[-1]
    patch, template, window = _buffers()
    for index in range(len(anchors)):
        a, b, c, d = warps[index, 0, 0], warps[index, 0, 1], warps[index, 1, 0], warps[index, 1, 1]
        for level in range(tops[index], bottom - 1, -1):
            from_level = min(level + 1, len(layout) - 1) if a * d - b * c > 2.5 else level
            size, shrink = float(1 << level), 1 / (1 << from_level)
            source, zoom = (
                _level(layout, from_level, stride, slots[index] * target.size),
                size * shrink,
            )
            ax, ay = anchors[index, 0] * shrink, anchors[index, 1] * shrink
            if not _cut(sources, source, ax, ay, (a * zoom, b * zoom, c * zoom, d * zoom), patch):
                continue
            tt, tx, ty, xx, xy, yy = _prepare(patch, template)
            # Damped, so that a patch on a bare edge does not slide along it.
            damping = 1e-3 * (xx + yy) + 1.0
            xx, yy = xx + damping, yy + damping
            inverse = 1 / (xx * yy - xy * xy)
            origin, width, height = _level(layout, level, stride, 0)
            x, y, score = found[index, 0] / size, found[index, 1] / size, 0.0
            for _ in range(10):
                if not (0 <= x <= width - 1 and 0 <= y <= height - 1):
                    score = 0.0
                    break
                energy, it, ix, iy = _compare(target, origin, x, y, template, window)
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
def slant(source: Array, anchors: Array, target: Array, layout: Array, found: Array) -> Array:
    """Solves for each patch's brightness, contrast, stretch, shear and shift. Gives the last."""
    shifts, level = np.zeros(len(anchors)), _level(layout, 0, target.shape[-1], 0)
    patch, template, window = _buffers()
    terms, system = np.zeros((6, _PLANE), np.float32), np.zeros((5, 6))
    inside, columns = lanes.floats(_INSIDE, 0), lanes.floats(_COLUMNS, 0) - _HALF
    for index in range(len(anchors)):
        x, y, ax, ay = found[index, 0], found[index, 1], anchors[index, 0], anchors[index, 1]
        seen = 0 <= x <= level[1] - 1 and 0 <= y <= level[2] - 1
        if not (seen and _cut(source, level, ax, ay, _UNWARPED, patch)):
            continue
        tt = _prepare(patch, template)[0]
        energy, it, _, _ = _compare(target, level[0], x, y, template, window)
        gain = math.sqrt(tt / energy)
        for row in range(SIDE):
            at = row * FLOATS
            t, across, _ = _get(template, at)
            residual = gain * lanes.floats(window, at) - t
            _put(terms, at, inside, t, across * columns)
            _put(terms, at + 3 * _PLANE, across * (row - _HALF), across, residual)
        stiffness = _SLANT_DAMPING * (1.001 * tt - gain * it)
        for row in range(5):
            for column in range(row, 6):
                products = inside - inside
                for at in range(row * _PLANE, (row + 1) * _PLANE, FLOATS):
                    other = lanes.floats(terms, at + (column - row) * _PLANE)
                    products += lanes.floats(terms, at) * other
                system[row, column] = lanes.total(products)
            system[row, row] += 1.0 + (stiffness if 2 <= row <= 3 else 0.0)
        for pivot in range(4):
            for row in range(pivot + 1, 5):
                factor = system[pivot, row] / system[pivot, pivot]
                for column in range(row, 6):
                    system[row, column] -= factor * system[pivot, column]
        shifts[index] = -system[4, 5] / system[4, 4]
    return shifts


@kernel
def strengths(packed: Array, layout: Array, pixels: Array) -> Array:
    found, level = np.zeros((len(pixels), 2)), _level(layout, 0, packed.shape[-1], 0)
    patch, template, _ = _buffers()
    for index in range(len(pixels)):
        if _cut(packed, level, pixels[index, 0], pixels[index, 1], _UNWARPED, patch):
            _, _, _, xx, xy, yy = _prepare(patch, template)
            middle, gap = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
            weakest = math.sqrt(max(middle - gap, 0.0))
            found[index, 0] = weakest / SIDE
            found[index, 1] = weakest / math.sqrt(middle + gap + 1e-6)
    return found
