"""Renders moving capsules with shading, textures and motion blur.

A capsule is a tapered tube with round ends. It is rasterised rather than ray cast as the room's
solids are, because a person has a hundred small parts and training needs millions of pictures.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.geometry.pinhole import Pinhole

_NEAREST = 0.1
"""Metres. What is nearer to the camera is drawn as if it were at this depth."""
_MOST_PASSES = 12
"""Moments within an exposure that are drawn. They also serve as anti-aliasing."""


class Material(NamedTuple):
    blue: float
    green: float
    red: float
    texture: float = 0
    """An index into the textures."""
    grain: float = 0.0
    """How far the texture's brightness modulates the colour, from 0 to 1."""
    pattern: float = 0.0
    """How far the texture's own colours replace the colour, from 0 to 1."""
    texels: float = 400.0
    """To the metre."""
    surface: float = 0
    """Capsules with the same number above 0 merge into one smooth surface."""


class Layer(NamedTuple):
    """Capsules that hide each other by depth. Layers are drawn over each other whole."""

    ends: Array
    """(moments, n, 2, 4): x, y, z and radius of both ends, in metres in the optical frame."""
    materials: Array
    """(n, 8), each row a `Material`."""


class Lamp(NamedTuple):
    x: float = -0.3
    y: float = -0.5
    z: float = -0.8
    """With x and y, the unit vector towards it."""
    share: float = 0.45
    """Of all light. The rest is ambient."""
    rim: float = 0.3
    """How much darker surfaces are at their outline, as between fingers."""
    gloss: float = 0.05


def pixels_of(points: Array, camera: Pinhole) -> tuple[Array, Array]:
    """For points (..., 3): their pixels from the picture's corner, and the pixels to a metre."""
    gain = camera.fx / np.maximum(points[..., 2], _NEAREST)
    return points[..., :2] * gain[..., None] + (camera.cx + 0.5, camera.cy + 0.5), gain


def project(layer: Layer, camera: Pinhole) -> Array:
    """`layer.ends` with x, y and the radius in pixels."""
    pixels, gain = pixels_of(layer.ends, camera)
    depth, radius = np.maximum(layer.ends[..., 2], _NEAREST), layer.ends[..., 3] * gain
    return np.concatenate([pixels, depth[..., None], radius[..., None]], axis=-1)


@kernel
def paint(
    canvas: Array,
    start: Array,
    end: Array,
    materials: Array,
    textures: Array,
    lamp: Lamp,
    focal: float,
) -> None:
    """Draws projected capsules (n, 2, 4), as they move within an exposure, on float BGRA.

    The canvas's colours are premultiplied by its alpha. Textures are (k, 128, 128, 3).
    """
    both = np.concatenate((start, end))
    x, y, radius = both[:, :, 0], both[:, :, 1], both[:, :, 3]
    left, top = max(int((x - radius).min()) - 1, 0), max(int((y - radius).min()) - 1, 0)
    width = min(int((x + radius).max()) + 2, canvas.shape[1]) - left
    height = min(int((y + radius).max()) + 2, canvas.shape[0]) - top
    if width <= 0 or height <= 0:
        return
    shifts = np.abs(end[:, :, :2] - start[:, :, :2])
    passes = int(min(max(shifts.max() / 2, 8000 / (width * height), 2), _MOST_PASSES))
    total = np.zeros((height, width, 4), np.float32)
    nearest = np.empty((height, width), np.float32)
    surfaces = np.empty((height, width, 6), np.float32)
    for turn in range(passes):
        ends = start + (end - start) * ((turn + 0.5) / passes)
        # A low-discrepancy sequence of places within the pixel.
        ends[:, :, 0] -= left + (0.25 + 0.7549 * turn) % 1
        ends[:, :, 1] -= top + (0.25 + 0.5698 * turn) % 1
        nearest[:] = np.inf
        for index in range(len(ends)):
            _rasterise(nearest, surfaces, ends[index], index, materials, focal)
        _shade(total, nearest, surfaces, materials, textures, lamp)
    for row in range(height):
        for column in range(width):
            if total[row, column, 3] > 0:
                clear = 1 - total[row, column, 3] / (255 * passes)
                for part in range(4):
                    behind = canvas[top + row, left + column, part] * clear
                    canvas[top + row, left + column, part] = (
                        behind + total[row, column, part] / passes
                    )


@kernel
def _rasterise(
    nearest: Array, surfaces: Array, ends: Array, index: int, materials: Array, focal: float
) -> None:
    """A pixel of `surfaces` holds the capsule's index, the normal, and the place on the capsule."""
    x, y, z, radius = ends[0, 0], ends[0, 1], ends[0, 2], ends[0, 3]
    dx, dy, dz, growth = ends[1, 0] - x, ends[1, 1] - y, ends[1, 2] - z, ends[1, 3] - radius
    length, angle = max(math.hypot(dx, dy), 1e-3), math.atan2(dy, dx)
    cos, sin = math.cos(angle), math.sin(angle)
    reach, metres = radius + max(growth, 0.0), (z + dz / 2) / focal
    # In perspective the sphere that covers a pixel lies towards the thick end.
    taper = min(max(growth / length, -0.98), 0.98)
    lean = taper / math.sqrt(1 - taper * taper)
    group, fillet = materials[index, 7], 0.6 * reach * metres
    rows, columns = nearest.shape
    left, right = max(int(x + min(dx, 0) - reach), 0), int(x + max(dx, 0) + reach) + 1
    top, bottom = max(int(y + min(dy, 0) - reach), 0), int(y + max(dy, 0) + reach) + 1
    for row in range(top, min(bottom, rows)):
        for column in range(left, min(right, columns)):
            along, across = (
                (column - x) * cos + (row - y) * sin,
                (row - y) * cos - (column - x) * sin,
            )
            if abs(across) >= reach:
                continue
            share = min(max((along + lean * abs(across)) / length, 0.0), 1.0)
            size, nx, ny = radius + share * growth, column - x - share * dx, row - y - share * dy
            square = size * size - nx * nx - ny * ny
            if square <= 0:
                continue
            bulge = math.sqrt(square)
            lead = nearest[row, column] - (z + share * dz - bulge * metres)
            weight = 1.0 if lead > 0 else 0.0
            if (
                group
                and abs(lead) < fillet
                and materials[int(surfaces[row, column, 0]), 7] == group
            ):
                weight = 0.5 + 0.5 * lead / fillet
            if weight == 1:
                surfaces[row, column, 1], surfaces[row, column, 2] = nx / size, ny / size
                surfaces[row, column, 3] = -bulge / size
            elif weight:
                surfaces[row, column, 1] += weight * (nx / size - surfaces[row, column, 1])
                surfaces[row, column, 2] += weight * (ny / size - surfaces[row, column, 2])
                surfaces[row, column, 3] -= weight * (bulge / size + surfaces[row, column, 3])
            if lead > 0:
                nearest[row, column] = z + share * dz - bulge * metres
                surfaces[row, column, 0] = index
                surfaces[row, column, 4], surfaces[row, column, 5] = along * metres, across * metres


@kernel
def _shade(
    total: Array, nearest: Array, surfaces: Array, materials: Array, textures: Array, lamp: Lamp
) -> None:
    for row in range(nearest.shape[0]):
        for column in range(nearest.shape[1]):
            if nearest[row, column] == np.inf:
                continue
            index = int(surfaces[row, column, 0])
            nx, ny, nz = (
                surfaces[row, column, 1],
                surfaces[row, column, 2],
                surfaces[row, column, 3],
            )
            scale = 1 / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-9)
            lit = max((nx * lamp.x + ny * lamp.y + nz * lamp.z) * scale, 0.0)
            light = (1 + lamp.share * (1.5 * lit - 1)) * (1 - lamp.rim * (1 + nz * scale))
            texture, texels = int(materials[index, 3]), materials[index, 6]
            u = int(surfaces[row, column, 4] * texels + 1024 + 37 * index) & 127
            v = int(surfaces[row, column, 5] * texels + 1088) & 127
            light *= 1 + materials[index, 4] * (textures[texture, u, v, 1] / 128 - 1)
            for part in range(3):
                colour = materials[index, part]
                colour += materials[index, 5] * (textures[texture, u, v, part] - colour)
                total[row, column, part] += min(colour * light + 255 * lamp.gloss * lit**8, 255.0)
            total[row, column, 3] += 255
