"""The compiled loops of bundle adjustment that give its cost and its normal equations.

A row of a Jacobian, or of a block of the normal equations, is one SIMD vector: six unknowns, then
the residual or the right-hand side, then a spare lane.
"""

import math

import numpy as np

from tracking_nodes.core import lanes
from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.lanes import DOUBLES, Lanes

PIXEL_NOISE = 0.5
"""Pixels, 1 sigma, of an observation. It weighs reprojection against depths and priors."""
PULL = 6
"""The lane of the right-hand side."""
_IS_PULL, _IS_UNKNOWN = np.eye(DOUBLES)[PULL], 1.0 * (np.arange(DOUBLES) < PULL)

Vector = tuple[float, float, float]
Rows = tuple[Lanes, Lanes, Lanes]


@kernel
def _moved(poses: Array, view: int, vector: Vector, weight: float) -> Vector:
    """A homogeneous point, whose fourth coordinate is `weight`, through one of the poses."""
    m, (x, y, z) = poses, vector
    return (
        m[view, 0, 0] * x + m[view, 0, 1] * y + m[view, 0, 2] * z + m[view, 0, 3] * weight,
        m[view, 1, 0] * x + m[view, 1, 1] * y + m[view, 1, 2] * z + m[view, 1, 3] * weight,
        m[view, 2, 0] * x + m[view, 2, 1] * y + m[view, 2, 2] * z + m[view, 2, 3] * weight,
    )


@kernel
def _see(poses: Array, view: int, ray: Vector, inverse_depth: float) -> Vector:
    """A landmark in a view: x / z, y / z, and the ratio of its depths in its origin and here."""
    x, y, z = _moved(poses, view, ray, inverse_depth)
    ratio = 1 / max(z, 1e-6)
    return x * ratio, y * ratio, ratio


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
    """The sum of the Cauchy losses. `origins` are the views' poses in the world at the start."""
    total, product, sharpness = 0.0, 1.0, 1 / width**2
    for point in range(len(state)):
        inverse_depth, first = state[point, 2], views[starts[point]]
        ray = _moved(origins, first, (state[point, 0], state[point, 1], 1.0), inverse_depth)
        for one in range(starts[point], starts[point + 1]):
            view = views[one]
            x, y, ratio = _see(poses, view, ray, inverse_depth)
            du = readings[one, 0] - cameras[view, 0] * x - cameras[view, 2]
            dv = readings[one, 1] - cameras[view, 1] * y - cameras[view, 3]
            errors[one] = math.sqrt(du * du + dv * dv)
            product *= 1 + (du * du + dv * dv) * sharpness
            if not math.isnan(readings[one, 2]):
                off = (readings[one, 2] - inverse_depth * ratio) * PIXEL_NOISE / cameras[view, 4]
                product *= 1 + off * off * sharpness
            # A logarithm costs more than all of the above, so one serves many observations.
            if product > 1e100:
                total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def _put(table: Array, entry: int, rows: Rows) -> None:
    """`table` has the shape (entries, 3, DOUBLES)."""
    lanes.store(table, 3 * entry * DOUBLES, rows[0])
    lanes.store(table, (3 * entry + 1) * DOUBLES, rows[1])
    lanes.store(table, (3 * entry + 2) * DOUBLES, rows[2])


@kernel
def _get(table: Array, entry: int) -> Rows:
    at = 3 * entry * DOUBLES
    first, second = lanes.doubles(table, at), lanes.doubles(table, at + DOUBLES)
    return first, second, lanes.doubles(table, at + 2 * DOUBLES)


@kernel
def _mixed(shares: Vector, rows: Rows) -> Lanes:
    return shares[0] * rows[0] + shares[1] * rows[1] + shares[2] * rows[2]


@kernel
def _add_product(blocks: Array, slot: int, table: Array, entry: int, rows: Rows) -> None:
    """Adds the transpose of a table's entry, times `rows`, to a block."""
    for i in range(6):
        at, shares = (
            (6 * slot + i) * DOUBLES,
            (table[entry, 0, i], table[entry, 1, i], table[entry, 2, i]),
        )
        lanes.store(blocks, at, lanes.doubles(blocks, at) + _mixed(shares, rows))


@kernel
def _slope(step: Vector, seen: Vector, near: float, weights: Vector) -> Vector:
    """What a step of a landmark's homogeneous point, in the view, does to the three readings."""
    (dx, dy, dz), (x, y, ratio) = step, seen
    across, down = weights[0] * ratio * (dx - x * dz), weights[1] * ratio * (dy - y * dz)
    return across, down, -weights[2] * ratio * near * dz


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _inverse(
    aa: float, ab: float, ac: float, bb: float, bc: float, cc: float
) -> tuple[Vector, Vector, Vector]:
    """Of a symmetric 3x3 matrix."""
    xx, xy, xz = bb * cc - bc * bc, ac * bc - ab * cc, ab * bc - ac * bb
    yy, yz, zz = aa * cc - ac * ac, ab * ac - aa * bc, aa * bb - ab * ab
    k = 1 / (aa * xx + ab * xy + ac * xz)
    return (k * xx, k * xy, k * xz), (k * xy, k * yy, k * yz), (k * xz, k * yz, k * zz)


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
    gains: Array,
    variances: Array,
    width: float,
    damping: float,
    usual: float,
    slots: Array,
    blocks: Array,
) -> None:
    """Fills `blocks` with the views' normal equations, the landmarks eliminated.

    `gains` says how a landmark follows each view that sees it; then, last, how it follows the
    biases. `variances` gets the covariance of each landmark with its own inverse depth.
    """
    last, sharpness = len(slots) - 1, 1 / width**2
    is_pull, is_unknown = lanes.doubles(_IS_PULL, 0), lanes.doubles(_IS_UNKNOWN, 0)
    most = 0
    for point in range(len(state)):
        most = max(most, starts[point + 1] - starts[point])
    # Between one landmark and the free views that see it, and those views' observations.
    couplings, seers = np.zeros((most + 1, 3, DOUBLES)), np.zeros(most, np.int64)
    scratch, diagonals = np.zeros((2, 3, DOUBLES)), np.zeros((last, DOUBLES))
    for point in range(len(state)):
        inverse_depth, first, count = state[point, 2], views[starts[point]], 0
        ray = _moved(origins, first, (state[point, 0], state[point, 1], 1.0), inverse_depth)
        right = origins[first, 0, 0], origins[first, 1, 0], origins[first, 2, 0]
        down = origins[first, 0, 1], origins[first, 1, 1], origins[first, 2, 1]
        centre = origins[first, 0, 3], origins[first, 1, 3], origins[first, 2, 3]
        aa = ab = ac = bb = bc = cc = 0.0
        with_a = with_b = with_c = 0 * is_pull
        for one in range(starts[point], starts[point + 1]):
            view = views[one]
            seen = x, y, ratio = _see(poses, view, ray, inverse_depth)
            fx, fy, near = cameras[view, 0], cameras[view, 1], inverse_depth * ratio
            du = readings[one, 0] - fx * x - cameras[view, 2]
            dv = readings[one, 1] - fy * y - cameras[view, 3]
            weight = 1 / (PIXEL_NOISE * math.sqrt(1 + (du * du + dv * dv) * sharpness))
            dz = depth_weight = 0.0
            if not math.isnan(readings[one, 2]):
                dz = readings[one, 2] - near
                depth_weight = 1 / math.sqrt(
                    cameras[view, 4] ** 2 + (dz * PIXEL_NOISE) ** 2 * sharpness
                )

            # Jacobians: by the landmark's three unknowns, by the biases, by the view's motion.
            weights = fx * weight, fy * weight, depth_weight
            a = _slope(_moved(poses, view, right, 0.0), seen, near, weights)
            b = _slope(_moved(poses, view, down, 0.0), seen, near, weights)
            c = _slope(_moved(poses, view, centre, 1.0), seen, near, weights)
            c = c[0], c[1], c[2] + depth_weight * ratio
            aa, ab, ac = aa + _dot(a, a), ab + _dot(a, b), ac + _dot(a, c)
            bb, bc, cc = bb + _dot(b, b), bc + _dot(b, c), cc + _dot(c, c)
            biased = (
                weight * (lanes.doubles(effects, 18 * one) * is_unknown + du * is_pull),
                weight * (lanes.doubles(effects, 18 * one + 6) * is_unknown + dv * is_pull),
                depth_weight * (lanes.doubles(effects, 18 * one + 12) * is_unknown + dz * is_pull),
            )
            with_a, with_b = with_a + _mixed(a, biased), with_b + _mixed(b, biased)
            with_c += _mixed(c, biased)
            _put(scratch, 0, biased)
            _add_product(blocks, last, scratch, 0, biased)
            place = places[view]
            if place < 0:
                continue
            moving = u, v, z = (
                weights[0]
                * lanes.doubles_of((near, 0.0, -x * near, -x * y, 1 + x * x, -y, du / fx)),
                weights[1]
                * lanes.doubles_of((0.0, near, -y * near, -1 - y * y, x * y, x, dv / fy)),
                weights[2]
                * lanes.doubles_of((0.0, 0.0, -near * near, -near * y, near * x, 0.0, dz)),
            )
            _put(scratch, 1, moving)
            _add_product(blocks, place, scratch, 1, moving)
            _add_product(blocks, last + 1 + place, scratch, 0, moving)
            at = place * DOUBLES
            lanes.store(diagonals, at, lanes.doubles(diagonals, at) + u * u + v * v + z * z)
            _put(couplings, count, (_mixed(a, moving), _mixed(b, moving), _mixed(c, moving)))
            seers[count], count = one, count + 1

        # What no observation fixes stays put, with a sigma of the scene's usual inverse depth.
        aa, bb = aa * (1 + damping) + 1e-3, bb * (1 + damping) + 1e-3
        inverse = _inverse(aa, ab, ac, bb, bc, (cc + 1 / usual**2) * (1 + damping) + 1e-3)
        variances[point, 0], variances[point, 1], variances[point, 2] = inverse[2]
        _put(couplings, count, (with_a, with_b, with_c))
        pull_a, pull_b, pull_c = with_a * is_pull, with_b * is_pull, with_c * is_pull
        for index in range(count + 1):
            one = seers[index] if index < count else len(views) + point
            place = places[views[one]] if index < count else last
            u, v, z = _get(couplings, index)
            own = u * is_unknown + pull_a, v * is_unknown + pull_b, z * is_unknown + pull_c
            gain = (
                0 - _mixed(inverse[0], own),
                0 - _mixed(inverse[1], own),
                0 - _mixed(inverse[2], own),
            )
            _put(gains, one, gain)
            _put(scratch, 0, gain)
            _add_product(blocks, place, scratch, 0, own)
            for other in range(index):
                slot = slots[place, places[views[seers[other]]]]
                _add_product(blocks, slot, scratch, 0, _get(couplings, other))
    for place in range(last):
        for i in range(6):
            blocks[place, i, i] += damping * diagonals[place, i]
