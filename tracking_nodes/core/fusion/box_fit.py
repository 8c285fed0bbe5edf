"""Fits the four sides of a labelled object's box to its outline, its class and its image box.

The footprint that association uses holds every return. This one leaves out mirrors and strays.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel
from tracking_nodes.core.fusion.footprint import LENGTH, YAW
from tracking_nodes.core.fusion.frustum_association import Frustum
from tracking_nodes.core.geometry.pose import Vector

_LARGEST, _SLACK = 1.15, 0.3
"""An object is at most this multiple of its usual length or width, plus these metres."""
_MOST_STRAYS = 0.25
"""If more of an outline's weight lies outside that, the object really is larger."""
_RIM_ALONG, _RIM_ACROSS = 0.005, 0.02
"""The share of a vehicle's outline that is left out at each end and side: noise, and mirrors."""
_NARROW, _LIMBS = 1.0, 0.06
"""Metres: a narrower class is a person or a rider, whose limbs reach so far past the outline."""
_SIDE_SIGMA = 0.06
"""Metres from the outline to a side that faces the sensor (1 sigma)."""
_SIZE_SIGMA, _LEAST_SIZE_SIGMA = 0.1, 0.12
"""Of a class's usual length and width: as a share, and the least in metres."""
_EDGE_SIGMA = 0.08
"""Metres from the plane of an image box's edge to the object's corner."""
_PRIOR_SIGMA = 0.2
"""Metres from each side of the last fit, or without one of the first guess."""
_SAME_YAW = 0.3
"""The sine of the turn beyond which the last fit says nothing about this one."""
_OUTLIER = 2.5
"""Sigmas from which a residual counts less and less: an end may be hidden, or a box wrong."""
_OUTWARD = np.array([-1.0, 1, -1, 1])
"""For the sides in their order: back, front, right and left."""


def fit_box(
    outline: Array, start: Array, last: Array | None, size: Vector, frustum: Frustum | None
) -> Array:
    """A footprint with the yaw of `start`, by robust least squares. All is from the sensor."""
    c, s = math.cos(start[YAW]), math.sin(start[YAW])
    axes, usual = np.array([[c, s], [-s, c]]), np.array(size[:2])
    narrow = size[1] < _NARROW
    places, weights = axes @ outline[:, :2].T, outline[:, 2] * outline[:, 3]
    rims = (0.0, 0.0) if narrow else (_RIM_ALONG, _RIM_ACROSS)
    seen = np.array([_ends(places[k], weights, size[k], rims[k]) for k in (0, 1)]).ravel()
    prior = start
    if last is not None and abs(math.sin(last[YAW] - start[YAW])) < _SAME_YAW:
        prior = last
    table = np.zeros((12, 6))
    table[:4, :4] = table[4:8, :4] = np.eye(4)
    table[:4, 4], table[:4, 5] = seen + narrow * _LIMBS * _OUTWARD, _SIDE_SIGMA
    table[4:8, 4], table[4:8, 5] = _sides(prior, axes), _PRIOR_SIGMA
    table[8:10, :5] = (-1, 1, 0, 0, size[0]), (0, 0, -1, 1, size[1])
    table[8:10, 5], table[10:, 5] = np.maximum(_SIZE_SIGMA * usual, _LEAST_SIZE_SIGMA), _EDGE_SIGMA
    for k, edge in enumerate(_edges(frustum, axes) if frustum else ()):
        table[10 + k, :5] = edge
    low, high = _solve(table, _sides(start, axes)).reshape(2, 2).T
    return np.array([*(low + high) / 2 @ axes, start[YAW], *np.maximum(high - low, usual / 2)])


def _sides(rectangle: Array, axes: Array) -> Array:
    return (axes @ rectangle[:2]).repeat(2) + _OUTWARD * rectangle[LENGTH:].repeat(2) / 2


def _edges(frustum: Frustum, axes: Array) -> list[tuple[float, ...]]:
    """Linear equations in the sides: a corner lies at the bearing of each edge of the box."""
    view, (left, top, right, bottom) = frustum.view, frustum.box.tolist()
    pixels = np.array([(left, (top + bottom) / 2), (right, (top + bottom) / 2)])
    rays = (view.lens.rays(pixels - 0.5) @ view.axes[:2].T @ axes.T).tolist()
    x, y = (axes @ view.pose.translation[:2]).tolist()
    turn = rays[0][0] * rays[1][1] - rays[0][1] * rays[1][0]
    found: list[tuple[float, ...]] = []
    for (along, across), edge, inward in zip(rays, (left, right), (turn, -turn), strict=True):
        if abs(turn) > 0 and not view.is_cut((edge, top, edge, bottom)):
            scale = math.copysign(1 / math.hypot(along, across), inward)
            u, v = -across * scale, along * scale
            found.append((max(u, 0), min(u, 0), max(v, 0), min(v, 0), u * x + v * y))
    return found


@kernel
def _ends(places: Array, weights: Array, usual: float, rim: float) -> tuple[float, float]:
    """Of the heaviest stretch that the class can fill, unless too much lies outside that."""
    order, count = np.argsort(places), len(places)
    sums = np.zeros(count + 1)
    for i in range(count):
        sums[i + 1] = sums[i] + weights[order[i]]
    first, last, end = 0, 0, 0
    for i in range(count):
        while end < count and places[order[end]] < places[order[i]] + _LARGEST * usual + _SLACK:
            end += 1
        if sums[end] - sums[i] > sums[last] - sums[first]:
            first, last = i, end
    if sums[last] - sums[first] < (1 - _MOST_STRAYS) * sums[count]:
        first, last = 0, count
    spare = rim * (sums[last] - sums[first])
    low, high = sums[first] + spare, sums[last] - spare
    while sums[first + 1] < low:
        first += 1
    while sums[last - 1] > high:
        last -= 1
    return places[order[first]], places[order[last - 1]]


@kernel
def _solve(table: Array, sides: Array) -> Array:
    """Reweighted Gauss-Seidel. A row is four coefficients, the wanted value and its sigma.

    The first four are the outline's sides. Those that face away from the sensor are only bounds.
    """
    for step in range(160):
        side, pull, stiffness = step % 4, 0.0, 0.0
        for row in range(len(table)):
            wanted, sigma, residual = table[row, 4], table[row, 5], -table[row, 4]
            for k in range(4):
                residual += table[row, k] * sides[k]
            weight = 1 / (sigma**2 + (residual / _OUTLIER) ** 2)
            if row < 4 and _OUTWARD[row] * residual <= 0:
                weight = 1 / sigma**2
            elif row < 4 and _OUTWARD[row] * wanted > 0:
                weight = 0.0
            pull += weight * table[row, side] * residual
            stiffness += weight * table[row, side] ** 2
        sides[side] -= pull / stiffness
    return sides
