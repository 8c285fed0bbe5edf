"""Casts rays at shapes and shades what they hit. Every simulated sensor sees through this."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

# The forms in shapes.py. A cached kernel would not notice a change to an imported constant.
_BOX, _CYLINDER = 0, 1
_LEVELS = 7

Triple = tuple[float, float, float]


def mipmaps(textures: Sequence[Array]) -> Array:
    """Each texture with its halvings side by side, in half steps of brightness up to 510."""
    size = len(textures[0])
    atlas = np.zeros((len(textures), size, 2 * size, 3), np.uint8)
    for index, texture in enumerate(textures):
        for level in range(_LEVELS):
            side = size >> level
            small = cv2.resize(texture, (side, side), interpolation=cv2.INTER_AREA)
            atlas[index, :side, 2 * (size - side) :][:, :side] = np.clip(small / 2 + 0.5, 0, 255)
    return atlas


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
def _local(shape: Any, x: float, y: float, z: float) -> Triple:
    """A vector in the frame where the shape spans -1 to 1 on every axis."""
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
    lamps: Array,
    shadows: Array,
    origin: Array,
    rays: Array,
    reach: Array,
    hit: Array,
    pixel_angle: float,
) -> Array:
    """Float BGR for the result of `cast`. `shadows` darkens the floor, at 2 cm round the origin."""
    picture = np.zeros((*reach.shape, 3), np.float32)
    size = atlas.shape[1]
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
            for lamp in range(len(lamps)):
                lx, ly, lz = lamps[lamp, 0] - x, lamps[lamp, 1] - y, lamps[lamp, 2] - z
                square = lx * lx + ly * ly + lz * lz
                light += (
                    3.2 * max(nx * lx + ny * ly + nz * lz, 0) / math.sqrt(square) / (square + 6)
                )
            if z < 0.01:
                middle = len(shadows) / 2
                light *= shadows[int(y * 50 + middle), int(x * 50 + middle)]

            if shape.tile > 0:
                u, v = u * width / shape.tile, v * height / shape.tile
                u, v, width, height = u - math.floor(u), v - math.floor(v), shape.tile, shape.tile
            slant = math.sqrt(max(abs(nx * dx + ny * dy + nz * dz), 0.02))
            texels = distance * pixel_angle / slant * size / math.sqrt(width * height)
            side = size
            while texels > 1.4 and side > size >> (_LEVELS - 1):
                side, texels = side // 2, texels / 2
            across = min(max(u * side - 0.5, 0), side - 1.001) + 2 * (size - side)
            down = min(max(v * side - 0.5, 0), side - 1.001)
            left, top = int(across), int(down)
            across, down = across - left, down - top
            for colour in range(3):
                upper = atlas[shape.texture, top, left, colour] * (1 - across)
                upper += atlas[shape.texture, top, left + 1, colour] * across
                lower = atlas[shape.texture, top + 1, left, colour] * (1 - across)
                lower += atlas[shape.texture, top + 1, left + 1, colour] * across
                picture[row, column, colour] = 2 * light * (upper + (lower - upper) * down)
    return picture


@kernel
def _surface(shape: Any, point: Triple) -> tuple[Triple, float, float, float, float]:
    """The normal in the room, the place on the face from 0 to 1, and the face's size in metres."""
    x, y, z = point
    hx, hy, hz = shape.half[0], shape.half[1], shape.half[2]
    v, height = (1 - z) / 2, 2 * hz
    if shape.form <= _CYLINDER and abs(z) > 1 - 1e-7:
        return (0.0, 0.0, z), (1 + x) / 2, (1 - y) / 2, 2 * hx, 2 * hy
    if shape.form != _BOX:
        nx, ny, nz = x / hx, y / hy, 0.0 if shape.form == _CYLINDER else z / hz
        u, width = math.atan2(y, x) / (2 * math.pi) + 0.5, math.pi * (hx + hy)
    elif abs(x) > abs(y):
        nx, ny, nz, u, width = x, 0.0, 0.0, (1 + x * y) / 2, 2 * hy
    else:
        nx, ny, nz, u, width = 0.0, y, 0.0, (1 - x * y) / 2, 2 * hx
    length = math.sqrt(nx * nx + ny * ny + nz * nz)
    nx, ny, nz = nx / length, ny / length, nz / length
    return (
        (shape.cos * nx - shape.sin * ny, shape.sin * nx + shape.cos * ny, nz),
        u,
        v,
        width,
        height,
    )
