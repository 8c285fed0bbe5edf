"""The large planes in a sweep, and the direction that its scene takes for up. Neither uses TF."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array, lengths
from tracking_nodes.core.lidar.range_image import RangeImage

_SAMPLES, _SEEDS, _MOST_PLANES = 600, 40, 6
"""Surfels that are looked at, those tried as a plane's start, and the planes of a room."""
_LEAST_SHARE, _FEWEST = 0.05, 20
"""Of those surfels, for a plane."""
_THICKNESS = 0.012
"""Shares of the median range within which a point is on a plane: 0.1 m in a street."""
_SEED_ERROR = 0.06
"""Radians by which one surfel's normal is off."""
_ALIKE = 0.9
"""The least cosine between the normals of a plane and of a surfel on it."""
_BEHIND = 0.06
"""A share of its range by which a point lies behind a plane. Less may be a road's camber."""
_JUMP = 1.3
"""The ratio of neighbouring ranges at the outline of a thing."""


class Plane(NamedTuple):
    normal: Array
    """Towards the sensor."""
    distance: float
    """From the sensor, in the sweep's unit."""
    points: Array
    """(n, 3) of those that were looked at, in the same unit."""
    share: float
    behind: float
    """The shares of the surfels that lie on it, and behind it."""
    breadth: float
    """The standard deviation of its points across its length, as a share of `distance`."""


def find_planes(image: RangeImage, start: Plane | None = None) -> list[Plane]:
    """The largest first. With `start`, only the plane that is near to it, which takes less time."""
    (smooth,) = np.nonzero(image.normals[:, 2] + image.normals[:, 0] + image.normals[:, 1])
    smooth = smooth[:: len(smooth) // _SAMPLES + 1]
    points, normals = image.points[smooth], image.normals[smooth]
    fewest, free = max(_LEAST_SHARE * len(points), _FEWEST), np.ones(len(points), bool)
    if len(points) < fewest:
        return []
    if start:
        seeds, axes = -start.normal[None] * start.distance / image.size, start.normal[None]
    else:
        seeds, axes = (one[:: len(points) // _SEEDS + 1] for one in (points, normals))
    heights = axes @ points.T - (axes * seeds).sum(1, keepdims=True)
    squares = (seeds**2).sum(1, keepdims=True) + lengths(points) ** 2 - 2 * seeds @ points.T
    members = (heights**2 < _THICKNESS**2 + _SEED_ERROR**2 * squares) & (axes @ normals.T > _ALIKE)
    planes = []
    for _ in range(min(len(seeds), _MOST_PLANES)):
        counts = (members & free).sum(1)
        if counts.max() < fewest:
            break
        first = members[counts.argmax()] & free
        plane, on = _fitted(points, normals, first, image.size)
        planes += [plane] if (on & free).sum() >= fewest and plane.distance > 0 else []
        free &= ~on
        members[counts.argmax()] = False
    return sorted(planes, key=lambda plane: -plane.share)


def principal_axes(points: Array) -> tuple[Array, Array, float]:
    """Of flat points: the centre, the normal towards the sensor, and the lesser spread."""
    centre = points.sum(0) / (count := max(len(points), 1))
    variances, axes = np.linalg.eigh((points - centre).T @ (points - centre) / count)
    return centre, axes[:, 0] * -np.sign(axes[:, 0] @ centre), float(abs(variances[1]) ** 0.5)


def _fitted(points: Array, normals: Array, on: Array, size: float) -> tuple[Plane, Array]:
    for thickness in (3 * _THICKNESS, _THICKNESS, _THICKNESS):
        centre, normal, breadth = principal_axes(points[on])
        heights = (points - centre) @ normal
        on = (abs(heights) < thickness) & (normals @ normal > _ALIKE)
    distance, count = float(-normal @ centre), len(points)
    behind = (heights < -_BEHIND * lengths(points)).sum() / count
    breadth /= max(distance, 1e-9)
    return Plane(normal, distance * size, points[on] * size, on.sum() / count, behind, breadth), on


def standing_on(image: RangeImage, plane: Plane, planes: list[Plane]) -> float:
    """How many sigmas more outlines face away from a plane than towards it.

    Things stand on the ground, so it is mostly their tops that hide what is behind them. Under a
    ceiling it is the other way round, and before a wall both are as frequent.
    """
    cells, points = image.cells, image.points
    pairs = [(cells[:-1], cells[1:]), (cells[:, :-1], cells[:, 1:])]
    first, second = np.hstack([np.stack([one.ravel() for one in pair]) for pair in pairs])
    known, ranges = (first >= 0) & (second >= 0), lengths(points)
    first, second = np.hstack([(first[known], second[known]), (second[known], first[known])])
    thing = np.ones(len(points), bool)
    for one in planes:
        thing &= abs(points @ one.normal + one.distance / image.size) > 2 * _THICKNESS
    edges = thing[first] & (ranges[second] > _JUMP * ranges[first])
    rays = points / ranges[:, None]
    steps = rays[second[edges]] - rays[first[edges]]
    votes = steps @ plane.normal / lengths(steps)
    return float(votes.sum() / np.sqrt(votes @ votes + 1))
