"""Finds the quadrilaterals or ellipses that a box may be drawn round, to about a pixel."""

import itertools
import math
from functools import cache

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.target.patch import MARGIN, Patch
from tracking_nodes.core.target.shape import along_sides, unit_circle

_SIDE = 108
"""Pixels across the resampled patch. It makes the cost independent of the box's size."""
_UNIT = _SIDE / 2 / MARGIN
"""Pixels from the box's middle to its sides. Places are in this unit, from that middle."""
_SLACK = 0.3
"""By how much a side of the box may be off, in the same unit."""
_ANGLES, _LINES = 120, 28
"""Hough bins of 3 degrees, and lines kept. Quadrilaterals grow as the lines' fourth power."""
_NEARBY = np.exp(-0.5 * (np.arange(-4, 5) / 2.5) ** 2)
"""An edge pixel's vote for the angles round its own."""
_SCORED = 200
"""The most outlines that are scored against the edges, which bounds the time."""


class OutlineSearch:
    """Works on the patch without its distortion, stretched so that the box is a square."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        x, y, w, h = patch.box
        middles = np.array([(0, 0.5), (1, 0.5), (0.5, 0), (0.5, 1)]) * (w, h) + (x - 0.5, y - 0.5)
        left, right, top, bottom = patch.lens.rays(middles)
        ends = np.array([(left[0], top[1]), (right[0], bottom[1])])
        self._to_rays = np.diag([*(ends[1] - ends[0]) / 2, 1.0])
        self._to_rays[:2, 2] = ends.mean(axis=0)
        grid = (np.mgrid[:_SIDE, :_SIDE][::-1].transpose(1, 2, 0) - (_SIDE - 1) / 2) / _UNIT
        light, seen = patch.sample(patch.project(self._rays(grid)))
        edges, self._normals = _edges(patch.levels(light), max(_UNIT / min(w, h), 0.8))
        self._seen = cv2.erode(seen.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        edges &= self._seen
        self._distance = cv2.distanceTransform((~edges).astype(np.uint8), cv2.DIST_L2, 3)
        normals, places = self._normals[edges], grid[edges]
        normals = normals * np.where(np.sum(normals * places, axis=1) < 0, -1, 1)[:, None]
        # The tangents of a convex shape that touches all four sides of the box.
        reach, (across, down) = np.sum(normals * places, axis=1), np.abs(normals).T
        fits = (reach > np.abs(across - down) - _SLACK) & (reach < across + down + _SLACK)
        fits &= (reach > 0.1) & (np.abs(places).max(axis=1, initial=0) < 1 + _SLACK)
        self._places, self._outward = places[fits], normals[fits]

    def quadrilaterals(self, count: int) -> list[Array]:
        """The best first: the rays (4, 3) to their corners, clockwise in the image."""
        angles, reach, votes = self._lines()
        fours = _fours(len(angles))
        fours = fours[np.abs(angles[fours[:, 2]] - angles[fours[:, 0]] - math.pi) < 0.8]
        gaps = (np.roll(angles[fours], -1, axis=1) - angles[fours]) % math.tau
        opposite = np.abs(gaps + np.roll(gaps, 1, axis=1) - math.pi) < 0.8
        fours = fours[(opposite & (np.abs(gaps - math.pi / 2) < 1.2)).all(axis=1)]
        lines = np.column_stack([np.cos(angles), np.sin(angles), -reach])[fours]
        corners = np.cross(lines, np.roll(lines, -1, axis=1))
        corners = corners[..., :2] / corners[..., 2:]
        weakest = np.min(votes[fours], axis=1) / votes.max(initial=1)
        corners = corners[_nearest(corners.min(axis=1), corners.max(axis=1), weakest)]
        best = self._best(*along_sides(corners, 10), corners, count)
        return list(self._rays(corners[best]))

    def ellipses(self, count: int) -> list[Array]:
        """The best first, as cones of rays."""
        middles, spreads = _ellipses(self._places, self._outward)
        half = np.sqrt(spreads[:, [0, 1], [0, 1]])
        kept = _nearest(middles - half, middles + half)
        middles, axes = middles[kept], np.linalg.cholesky(spreads[kept])
        points = middles[:, None] + unit_circle(40) @ axes.transpose(0, 2, 1)
        normals = unit_circle(40) @ np.linalg.inv(axes)
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
        cones = []
        for index in self._best(points, normals, points, count):
            from_circle = np.vstack([np.column_stack([axes[index], middles[index]]), (0, 0, 1)])
            back = np.linalg.inv(self._to_rays @ from_circle)
            cones.append(back.T @ np.diag([1, 1, -1]) @ back)
        return cones

    def _rays(self, places: Array) -> Array:
        return places @ self._to_rays[:, :2].T + self._to_rays[:, 2]

    def _lines(self) -> tuple[Array, Array, Array]:
        """Straight edges, in order: their normals' angles, their reach, and their votes."""
        step = math.tau / _ANGLES
        nearest = np.rint(np.arctan2(*self._outward.T[::-1]) / step).astype(int)
        bins = (nearest[:, None] + np.arange(-4, 5)) % _ANGLES
        reach = (
            np.cos(bins * step) * self._places[:, :1] + np.sin(bins * step) * self._places[:, 1:]
        )
        cells = bins * _SIDE + np.rint(reach * _UNIT).clip(0).astype(int)
        votes = np.bincount(cells.ravel(), np.resize(_NEARBY, cells.size), _ANGLES * _SIDE)
        votes = votes.reshape(_ANGLES, _SIDE)
        votes = np.pad(votes.astype(np.float32), ((2, 2), (0, 0)), "wrap")
        votes = cv2.GaussianBlur(votes, (3, 3), 0.7, sigmaY=0.4)
        peaks = (votes == cv2.dilate(votes, np.ones((3, 3), np.uint8))) & (votes > 4)
        rows, columns = np.nonzero(peaks[2:-2])
        best = np.sort(np.argsort(-votes[rows + 2, columns], kind="stable")[:_LINES])
        return rows[best] * step, columns[best] / _UNIT, votes[rows + 2, columns][best]

    def _best(self, points: Array, normals: Array, extremes: Array, count: int) -> list[int]:
        """Of outlines (n, points, 2), those that lie on edges and fill the box, none alike."""
        if not len(points):
            return []
        x, y = (
            np.rint(points * _UNIT + (_SIDE - 1) / 2)
            .clip(0, _SIDE - 1)
            .astype(int)
            .transpose(2, 0, 1)
        )
        along = np.sum(self._normals[y, x] * normals, axis=-1) ** 8
        support = np.where(self._seen[y, x], np.exp(-(self._distance[y, x] ** 2) / 3) * along, 0.5)
        pixels = self._patch.lens.project(self._rays(extremes).reshape(-1, 3))
        merit = merit_of(support.mean(axis=1), pixels.reshape(extremes.shape), self._patch)
        chosen: list[int] = []
        while len(chosen) < count and np.nanmax(merit, initial=-np.inf) > -np.inf:
            chosen.append(int(np.nanargmax(merit)))
            apart = np.linalg.norm(points[:, ::3, None] - points[chosen[-1]], axis=-1).min(axis=2)
            merit[apart.max(axis=1) < 0.14] = -np.inf
        return chosen


def merit_of(support: Array | float, pixels: Array, patch: Patch) -> Array:
    """For outlines (..., n, 2). A frame has an inner edge too, so the larger is preferred."""
    x, y, w, h = patch.box
    low, high = ((end(pixels, axis=-2) + 0.5 - (x, y)) / (w, h) for end in (np.min, np.max))
    size = np.array(patch.lens.pinhole[4:])
    low, high = (
        np.maximum(low, np.divide((-x, -y), (w, h))),
        np.minimum(high, (size - (x, y)) / (w, h)),
    )
    misfit = (np.abs(low) + np.abs(high - 1)).mean(axis=-1) / 2
    return support - 2.5 * misfit + 0.8 * np.minimum((high - low).mean(axis=-1) - 1, 0.1)


def _ellipses(places: Array, normals: Array) -> tuple[Array, Array]:
    """Middles and spreads. Each starts as one that fills the box, and settles on the nearest edges.

    A tangent (n, reach) of the ellipse with middle c has (reach - n.c)^2 = n' spread n.
    """
    leans, sizes = np.linspace(-0.9, 0.9, 9), (0.85, 1.0, 1.15)
    spreads = np.array([size**2 * np.array([(1, k), (k, 1)]) for k in leans for size in sizes])
    middles, reach, (x, y) = np.zeros((len(spreads), 2)), np.sum(normals * places, 1), normals.T
    terms = np.column_stack([x * x, 2 * x * y, y * y, 2 * reach * x, 2 * reach * y])
    for width in (0.14, 0.1, 0.07, 0.05, 0.035):
        apart = places - middles[:, None]
        off = (np.sqrt(np.sum(apart @ np.linalg.inv(spreads) * apart, axis=-1)) - 1) ** 2
        touch = np.sqrt(spreads.reshape(-1, 4)[:, [0, 1, 3]] @ terms[:, :3].T)
        off += (reach - middles @ normals.T - touch) ** 2
        weighted = np.exp(-off / (2 * width**2))[:, None] * terms.T
        normal = weighted @ terms + 1e-9 * np.eye(5)
        solved = np.linalg.solve(normal, weighted @ reach[:, None] ** 2)[..., 0]
        middles = solved[:, 3:]
        spreads = solved[:, [[0, 1], [1, 2]]] + middles[:, None] * middles[..., None]
        real = (spreads[:, 0, 0] > 0) & (np.linalg.det(spreads) > 0.02)
        middles, spreads = middles[real], spreads[real]
    return middles, spreads


def _nearest(low: Array, high: Array, bonus: Array | float = 0.0) -> Array:
    """The indices of the bounds that are most like the box."""
    off = np.maximum(np.abs(low + 1), np.abs(high - 1)).max(axis=1, initial=0)
    order = np.argsort(off - bonus, kind="stable")
    return order[off[order] < _SLACK][:_SCORED]


def _edges(levels: Array, softness: float) -> tuple[Array, Array]:
    """Where the colour changes most steeply, and each pixel's direction of change."""
    smooth = cv2.GaussianBlur(levels, (0, 0), softness)
    slopes = np.stack([np.atleast_3d(cv2.Sobel(smooth, -1, *way)) for way in ((1, 0), (0, 1))])
    strongest = np.argmax(slopes[0] ** 2 + slopes[1] ** 2, axis=-1)
    dx, dy = np.take_along_axis(slopes, strongest[None, ..., None], axis=-1)[..., 0]
    steepness = np.hypot(dx, dy) + 1e-6
    # The flattest parts show the noise.
    low = float(np.clip(3 * np.percentile(steepness[::2, ::2], 15), 8, 40))
    edges = cv2.Canny(dx.astype(np.int16), dy.astype(np.int16), low, 1.5 * low, L2gradient=True)
    return edges > 0, np.dstack([dx, dy]) / steepness[..., None]


@cache
def _fours(count: int) -> Array:
    return np.array(list(itertools.combinations(range(count), 4)), int).reshape(-1, 4)
