"""The compiled loops of bundle adjustment over landmarks and their observations."""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

PIXEL_NOISE = 0.5
"""Pixels, 1 sigma, of an observation. It weighs reprojection against depths and priors."""


@kernel
def number_blocks(starts: Array, places: Array, count: int) -> Array:
    """An index for each pair of free views that share a landmark, and -1 for the others.

    The biases count as a last view, which sees every landmark.
    """
    slots = np.empty((count + 1, count + 1), np.int32)
    slots[:] = -1
    for place in range(count + 1):
        slots[place, place] = place
    for place in range(count):
        slots[count, place] = count + 1 + place
    used = 2 * count + 1
    for point in range(len(starts) - 1):
        for one in range(starts[point], starts[point + 1]):
            for other in range(starts[point], one):
                row, column = places[one], places[other]
                if row >= 0 and column >= 0 and slots[row, column] < 0:
                    slots[row, column] = used
                    used += 1
    return slots


@kernel
def _relate(poses: Array, view: int, origins: Array, point: int, relative: Array) -> None:
    for row in range(3):
        for column in range(4):
            total = 0.0
            for inner in range(4):
                total += poses[view, row, inner] * origins[point, inner, column]
            relative[row, column] = total


@kernel
def _see(m: Array, a: float, b: float, inverse_depth: float) -> tuple[float, float, float]:
    """A landmark in a view: x / z, y / z, and the ratio of its depths in its origin and here."""
    ratio = 1 / max(m[2, 0] * a + m[2, 1] * b + m[2, 2] + m[2, 3] * inverse_depth, 1e-6)
    x = (m[0, 0] * a + m[0, 1] * b + m[0, 2] + m[0, 3] * inverse_depth) * ratio
    y = (m[1, 0] * a + m[1, 1] * b + m[1, 2] + m[1, 3] * inverse_depth) * ratio
    return x, y, ratio


@kernel
def losses(
    poses: Array,
    state: Array,
    origins: Array,
    cameras: Array,
    starts: Array,
    views: Array,
    readings: Array,
    width: float,
    errors: Array,
) -> float:
    total, relative = 0.0, np.empty((3, 4))
    for point in range(len(state)):
        for one in range(starts[point], starts[point + 1]):
            view = views[one]
            _relate(poses, view, origins, point, relative)
            x, y, ratio = _see(relative, state[point, 0], state[point, 1], state[point, 2])
            du = readings[one, 0] - cameras[view, 0] * x - cameras[view, 2]
            dv = readings[one, 1] - cameras[view, 1] * y - cameras[view, 3]
            errors[one] = math.sqrt(du * du + dv * dv)
            loss = 1 + (errors[one] / width) ** 2
            if not math.isnan(readings[one, 2]):
                off = (readings[one, 2] - state[point, 2] * ratio) * PIXEL_NOISE / cameras[view, 4]
                loss *= 1 + (off / width) ** 2
            total += math.log(loss)
    return total


@kernel
def reduce(
    poses: Array,
    state: Array,
    origins: Array,
    cameras: Array,
    starts: Array,
    views: Array,
    readings: Array,
    effects: Array,
    places: Array,
    couplings: Array,
    inverses: Array,
    pulls: Array,
    width: float,
    damping: float,
    usual: float,
    slots: Array,
    blocks: Array,
    pull: Array,
) -> None:
    """Fills `blocks` and `pull` with the views' normal equations, the landmarks eliminated."""
    m, own, product = np.empty((3, 4)), np.empty((3, 3)), np.empty((6, 3))
    # A row for each reading: by the view's motion, by the landmark, the residual, by the biases.
    rows = np.empty((3, 16))
    last = len(pull) - 1
    for point in range(len(state)):
        shared = len(views) + point
        couplings[shared] = 0
        own[:] = 0
        pulls[point] = 0
        for one in range(starts[point], starts[point + 1]):
            view = views[one]
            _relate(poses, view, origins, point, m)
            x, y, ratio = _see(m, state[point, 0], state[point, 1], state[point, 2])
            near = state[point, 2] * ratio
            rows[0, 0], rows[0, 1], rows[0, 2] = near, 0.0, -x * near
            rows[0, 3], rows[0, 4], rows[0, 5] = -x * y, 1 + x * x, -y
            rows[1, 0], rows[1, 1], rows[1, 2] = 0.0, near, -y * near
            rows[1, 3], rows[1, 4], rows[1, 5] = -1 - y * y, x * y, x
            rows[2, 0], rows[2, 1], rows[2, 2] = 0.0, 0.0, -near * near
            rows[2, 3], rows[2, 4], rows[2, 5] = -near * y, near * x, 0.0
            for axis in range(3):
                column = axis + axis // 2
                rows[0, 6 + axis] = ratio * (m[0, column] - x * m[2, column])
                rows[1, 6 + axis] = ratio * (m[1, column] - y * m[2, column])
                rows[2, 6 + axis] = -ratio * near * m[2, column]
            rows[2, 8] += ratio
            fx, fy = cameras[view, 0], cameras[view, 1]
            du = readings[one, 0] - fx * x - cameras[view, 2]
            dv = readings[one, 1] - fy * y - cameras[view, 3]
            rows[0, 9], rows[1, 9], rows[2, 9] = du / fx, dv / fy, 0.0
            weight = 1 / (PIXEL_NOISE * math.sqrt(1 + (du * du + dv * dv) / width**2))
            depth_weight = 0.0
            if not math.isnan(readings[one, 2]):
                rows[2, 9] = readings[one, 2] - near
                off = rows[2, 9] * PIXEL_NOISE / cameras[view, 4]
                depth_weight = 1 / (cameras[view, 4] * math.sqrt(1 + (off / width) ** 2))
            for i in range(6):
                rows[0, 10 + i], rows[1, 10 + i] = effects[one, 0, i] / fx, effects[one, 1, i] / fy
                rows[2, 10 + i] = effects[one, 2, i]
            for column in range(16):
                rows[0, column] *= fx * weight
                rows[1, column] *= fy * weight
                rows[2, column] *= depth_weight

            for i in range(3):
                pulls[point, i] += _dot(rows, 6 + i, 9)
                for j in range(3):
                    own[i, j] += _dot(rows, 6 + i, 6 + j)
            for i in range(6):
                pull[last, i] += _dot(rows, 10 + i, 9)
                for j in range(6):
                    blocks[last, i, j] += _dot(rows, 10 + i, 10 + j)
                for j in range(3):
                    couplings[shared, i, j] += _dot(rows, 10 + i, 6 + j)
            place = places[view]
            if place >= 0:
                for i in range(6):
                    pull[place, i] += _dot(rows, i, 9)
                    blocks[place, i, i] += damping * _dot(rows, i, i)
                    for j in range(6):
                        blocks[place, i, j] += _dot(rows, i, j)
                        blocks[last + 1 + place, i, j] += _dot(rows, 10 + i, j)
                    for j in range(3):
                        couplings[one, i, j] = _dot(rows, i, 6 + j)

        # What no observation fixes stays put, with a sigma of the scene's usual inverse depth.
        own[2, 2] += 1 / usual**2
        for i in range(3):
            own[i, i] = own[i, i] * (1 + damping) + 1e-3
        for i in range(3):
            for j in range(3):
                a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                m[i, j] = own[a, c] * own[b, d] - own[a, d] * own[b, c]
        scale = 1 / (own[0, 0] * m[0, 0] + own[0, 1] * m[0, 1] + own[0, 2] * m[0, 2])
        for i in range(3):
            for j in range(3):
                inverses[point, i, j] = m[i, j] * scale

        end = starts[point + 1]
        for one in range(starts[point], end + 1):
            place, first = (places[views[one]], one) if one < end else (last, shared)
            if place < 0:
                continue
            for i in range(6):
                for j in range(3):
                    product[i, j] = scale * (
                        couplings[first, i, 0] * m[0, j]
                        + couplings[first, i, 1] * m[1, j]
                        + couplings[first, i, 2] * m[2, j]
                    )
                    pull[place, i] -= product[i, j] * pulls[point, j]
            for other in range(starts[point], one + 1):
                beside, second = (places[views[other]], other) if other < end else (last, shared)
                if beside >= 0:
                    slot = slots[place, beside]
                    for i in range(6):
                        for j in range(6):
                            blocks[slot, i, j] -= (
                                product[i, 0] * couplings[second, j, 0]
                                + product[i, 1] * couplings[second, j, 1]
                                + product[i, 2] * couplings[second, j, 2]
                            )


@kernel
def _dot(rows: Array, a: int, b: int) -> float:
    return rows[0, a] * rows[0, b] + rows[1, a] * rows[1, b] + rows[2, a] * rows[2, b]


@kernel
def move_points(
    state: Array,
    motions: Array,
    starts: Array,
    views: Array,
    places: Array,
    couplings: Array,
    inverses: Array,
    pulls: Array,
) -> None:
    for point in range(len(state)):
        for j in range(3):
            left = pulls[point, j]
            for i in range(6):
                left -= couplings[len(views) + point, i, j] * motions[-1, i]
            for one in range(starts[point], starts[point + 1]):
                place = places[views[one]]
                if place >= 0:
                    for i in range(6):
                        left -= couplings[one, i, j] * motions[place, i]
            for i in range(3):
                state[point, i] += inverses[point, i, j] * left
