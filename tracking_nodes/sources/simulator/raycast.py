"""Casts rays at shapes and shades what they hit. Every simulated sensor sees through this."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

# The forms in shapes.py. A cached kernel would not notice a change to an imported constant.
_BOX, _CYLINDER = 0, 1
_LEVELS = 7

SHADOW_CELLS = 50
"""To the metre."""

Triple = tuple[float, float, float]


class Light(NamedTuple):
    """Grids over the floor, which start at x, y."""

    x: float
    y: float
    lamps: Array
    """For each square metre, the positions of the lamps, nearest first."""
    counts: Array
    """How many of those are within `reach`."""
    reach: float
    shadows: Array


def mipmaps(texture: Array) -> Array:
    """The texture with its halvings side by side, in half steps of brightness up to 510."""
    size = len(texture)
    levels = np.zeros((size, 2 * size, 3), np.uint8)
    for level in range(_LEVELS):
        side = size >> level
        texture = cv2.resize(texture, (side, side), interpolation=cv2.INTER_AREA)
        levels[:side, 2 * (size - side) :][:, :side] = np.clip(texture / 2 + 0.5, 0, 255)
    return levels


@kernel
def cast(shapes: Array, windows: Array, origin: Array, rays: Array) -> tuple[Array, Array]:
    """For rays (rows, columns, 3): the multiple of each at its first hit, and the shape's index.

    A shape is tried only on the rays in its window: first and last row, first and last column.
    """
    reach = np.full(rays.shape[:2], np.inf)
    hit = np.full(rays.shape[:2], -1, np.int32)
    for index in range(len(shapes)):
        shape = shapes[index]
        centre = shape.centre
        start = _local(shape, origin[0] - centre[0], origin[1] - centre[1], origin[2] - centre[2])
        for row in range(windows[index, 0], windows[index, 1]):
            for column in range(windows[index, 2], windows[index, 3]):
                x, y, z = rays[row, column, 0], rays[row, column, 1], rays[row, column, 2]
                distance = _entry(shape.form, start, _local(shape, x, y, z))
                if 0 < distance < reach[row, column]:
                    reach[row, column], hit[row, column] = distance, index
    return reach, hit


@kernel
def cast_edges(
    shapes: Array, origin: Array, rays: Array, hit: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Casts four finer rays in each pixel where shapes meet, at the shapes seen round it.

    Returns the pixels' rows and columns, the rays (n, 4, 3), and what `cast` would for them.
    """
    edge = np.zeros(hit.shape, np.bool_)
    for row in range(1, hit.shape[0] - 1):
        for column in range(1, hit.shape[1] - 1):
            own = hit[row, column]
            across = (own != hit[row, column - 1]) | (own != hit[row, column + 1])
            edge[row, column] = (
                across | (own != hit[row - 1, column]) | (own != hit[row + 1, column])
            )
    rows, columns = np.nonzero(edge)
    fine = np.empty((len(rows), 4, 3))
    reach = np.full((len(rows), 4), np.inf)
    fine_hit = np.full((len(rows), 4), -1, np.int32)
    for pixel in range(len(rows)):
        row, column = rows[pixel], columns[pixel]
        for part, (right, down) in enumerate(((1, 3), (3, -1), (-1, -3), (-3, 1))):
            for axis in range(3):
                shift = right * (rays[row, column + 1, axis] - rays[row, column - 1, axis])
                shift += down * (rays[row + 1, column, axis] - rays[row - 1, column, axis])
                fine[pixel, part, axis] = rays[row, column, axis] + shift / 16
        last = -1
        for down, right in ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)):
            index = hit[row + down, column + right]
            if index < 0 or index == last or (last >= 0 and index == hit[row, column]):
                continue
            shape, last = shapes[index], index
            centre = shape.centre
            start = _local(
                shape, origin[0] - centre[0], origin[1] - centre[1], origin[2] - centre[2]
            )
            for part in range(4):
                x, y, z = fine[pixel, part, 0], fine[pixel, part, 1], fine[pixel, part, 2]
                distance = _entry(shape.form, start, _local(shape, x, y, z))
                if 0 < distance < reach[pixel, part]:
                    reach[pixel, part], fine_hit[pixel, part] = distance, index
    return rows, columns, fine, reach, fine_hit


@kernel
def _local(shape: Any, x: float, y: float, z: float) -> Triple:
    """A vector in the frame where the shape spans -1 to 1 on every axis."""
    if shape.tilted:
        axes = shape.axes
        return (
            (axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z) / shape.half[0],
            (axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z) / shape.half[1],
            (axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z) / shape.half[2],
        )
    return (
        (shape.cos * x + shape.sin * y) / shape.half[0],
        (shape.cos * y - shape.sin * x) / shape.half[1],
        z / shape.half[2],
    )


@kernel
def _entry(form: int, start: Triple, ray: Triple) -> float:
    """Where the ray enters a unit box, cylinder or sphere; negative if it does not."""
    flat_axes = 3 if form == _BOX else 1 if form == _CYLINDER else 0
    near, far = -np.inf, np.inf
    a = b = c = 0.0
    for axis in range(3):
        if axis >= 3 - flat_axes:
            inverse = 1 / ray[axis]
            first, second = (-1 - start[axis]) * inverse, (1 - start[axis]) * inverse
            near, far = max(near, min(first, second)), min(far, max(first, second))
        else:
            a, b, c = a + ray[axis] ** 2, b + ray[axis] * start[axis], c + start[axis] ** 2
    if flat_axes < 3:
        square = b * b - a * (c - 1)
        if square < 0:
            return -1.0
        near, far = max(near, (-b - math.sqrt(square)) / a), min(far, (-b + math.sqrt(square)) / a)
    return near if near <= far else -1.0


@kernel
def shade(
    shapes: Array,
    atlas: Array,
    lighting: Light,
    origin: Array,
    rays: Array,
    reach: Array,
    hit: Array,
    pixel_angle: float,
) -> Array:
    """Float BGR for the result of `cast`."""
    picture = np.zeros((*reach.shape, 3), np.float32)
    size = atlas.shape[1]
    lamps, counts, shadows = lighting.lamps, lighting.counts, lighting.shadows
    fade = 1 / lighting.reach**2
    for row in range(reach.shape[0]):
        for column in range(reach.shape[1]):
            if hit[row, column] < 0:
                continue
            shape, distance = shapes[hit[row, column]], reach[row, column]
            dx, dy, dz = rays[row, column, 0], rays[row, column, 1], rays[row, column, 2]
            x, y, z = (
                origin[0] + distance * dx,
                origin[1] + distance * dy,
                origin[2] + distance * dz,
            )
            point = _local(shape, x - shape.centre[0], y - shape.centre[1], z - shape.centre[2])
            (nx, ny, nz), u, v, width, height = _surface(shape, point)

            light = 0.55
            north = min(max(y - lighting.y, 0), counts.shape[0] - 1e-6)
            east = min(max(x - lighting.x, 0), counts.shape[1] - 1e-6)
            i, j = int(north), int(east)
            for lamp in range(counts[i, j]):
                lx, ly, lz = (
                    lamps[i, j, lamp, 0] - x,
                    lamps[i, j, lamp, 1] - y,
                    lamps[i, j, lamp, 2] - z,
                )
                square = lx * lx + ly * ly + lz * lz
                facing = max(nx * lx + ny * ly + nz * lz, 0) * max(1 - square * fade, 0)
                light += 3.2 * facing / (math.sqrt(square) * (square + 6))
            if z < 0.01:
                light *= shadows[int(north * SHADOW_CELLS), int(east * SHADOW_CELLS)]

            if shape.tile > 0:
                u, v = u * width / shape.tile, v * height / shape.tile
                u, v, width, height = u - math.floor(u), v - math.floor(v), shape.tile, shape.tile
            # A pixel's footprint is long on a slanted or narrow face. Filtering for its length
            # would blur, and for its width would shimmer; this lies between the two.
            slant = math.sqrt(max(abs(nx * dx + ny * dy + nz * dz), 0.02))
            span = min(math.sqrt(width * height), 1.5 * min(width, height))
            texels = 0.8 * distance * pixel_angle * size / (slant * math.sqrt(slant) * span)
            side = size
            while texels >= 2 and side > size >> (_LEVELS - 2):
                side, texels = side // 2, texels / 2
            blue, green, red = _sample(atlas, shape.texture, side, u, v)
            if texels > 1:
                share = min(texels - 1, 1.0)
                coarse = _sample(atlas, shape.texture, side // 2, u, v)
                blue += (coarse[0] - blue) * share
                green += (coarse[1] - green) * share
                red += (coarse[2] - red) * share
            picture[row, column, 0] = 2 * light * blue
            picture[row, column, 1] = 2 * light * green
            picture[row, column, 2] = 2 * light * red
    return picture


@kernel
def _sample(atlas: Array, texture: int, side: int, u: float, v: float) -> Triple:
    """Bilinear, in the level that is `side` texels across."""
    across = min(max(u * side - 0.5, 0), side - 1.001) + 2 * (atlas.shape[1] - side)
    down = min(max(v * side - 0.5, 0), side - 1.001)
    # Unsigned indices spare numba its test for negative ones.
    index, left, top = np.uint32(texture), np.uint32(across), np.uint32(down)
    right, bottom = np.uint32(left + 1), np.uint32(top + 1)
    across, down = across - float(left), down - float(top)

    def mixed(colour: int) -> float:
        upper = (
            atlas[index, top, left, colour] * (1 - across)
            + atlas[index, top, right, colour] * across
        )
        lower = atlas[index, bottom, left, colour] * (1 - across)
        lower += atlas[index, bottom, right, colour] * across
        return upper + (lower - upper) * down

    return mixed(0), mixed(1), mixed(2)


@kernel
def _surface(shape: Any, point: Triple) -> tuple[Triple, float, float, float, float]:
    """The normal in the room, the place on the face from 0 to 1, and the face's size in metres."""
    x, y, z = point
    hx, hy, hz = shape.half[0], shape.half[1], shape.half[2]
    v, height = (1 - z) / 2, 2 * hz
    if shape.form <= _CYLINDER and abs(z) > 1 - 1e-7:
        return _outward(shape, 0.0, 0.0, z), (1 + x) / 2, (1 - y) / 2, 2 * hx, 2 * hy
    if shape.form != _BOX:
        nx, ny, nz = x / hx, y / hy, 0.0 if shape.form == _CYLINDER else z / hz
        u, width = math.atan2(y, x) / (2 * math.pi) + 0.5, math.pi * (hx + hy)
    elif abs(x) > abs(y):
        nx, ny, nz, u, width = x, 0.0, 0.0, (1 + x * y) / 2, 2 * hy
    else:
        nx, ny, nz, u, width = 0.0, y, 0.0, (1 - x * y) / 2, 2 * hx
    length = math.sqrt(nx * nx + ny * ny + nz * nz)
    return _outward(shape, nx / length, ny / length, nz / length), u, v, width, height


@kernel
def _outward(shape: Any, x: float, y: float, z: float) -> Triple:
    """A direction along the shape's own axes, in the room."""
    if shape.tilted:
        axes = shape.axes
        return (
            axes[0, 0] * x + axes[1, 0] * y + axes[2, 0] * z,
            axes[0, 1] * x + axes[1, 1] * y + axes[2, 1] * z,
            axes[0, 2] * x + axes[1, 2] * y + axes[2, 2] * z,
        )
    return shape.cos * x - shape.sin * y, shape.sin * x + shape.cos * y, z
