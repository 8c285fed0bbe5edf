"""The shapes in a piece of a hand's path. Points are (n, 2) metres: the user's right, and up."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.compiled import kernel

STEP = 0.02
"""The distance between the points of an even path."""

_SMOOTHING = 3
_KINK = 3
"""So many steps in another direction do not end a run."""
_DETOUR = 0.25
"""Nor does so short a run between two of one direction, as a share of those."""


class StraightRun(NamedTuple):
    """A stretch that keeps to one of the four directions."""

    axis: int
    """0 is sideways and 1 is vertical."""
    sign: int
    start: Array
    end: Array

    @property
    def length(self) -> float:
        return abs(float(self.end[self.axis] - self.start[self.axis]))

    @property
    def slant(self) -> float:
        """How far it strays from its axis, for each metre along it."""
        across = 1 - self.axis
        return abs(float(self.end[across] - self.start[across])) / max(self.length, STEP)


class Arc(NamedTuple):
    radius: float
    sweep: float
    """Radians; anticlockwise is positive."""
    roughness: float
    """The root mean square distance from the circle, in radii."""


def even(points: Array) -> Array:
    """The same path in steps of `STEP`, so that neither speed nor frame rate matters."""
    kept = [points[0].tolist()]
    for point in points[1:].tolist():
        if math.dist(point, kept[-1]) >= STEP:
            kept.append(point)
    corners = np.array(kept)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    places = np.linspace(0, along[-1], round(along[-1] / STEP) + 1)
    path = np.column_stack([np.interp(places, along, axis) for axis in corners.T])
    return uniform_filter1d(path, _SMOOTHING, axis=0, mode="nearest")


def runs_of(path: Array, sidestep: float = _DETOUR) -> list[StraightRun]:
    """Cuts an even path where its main direction changes. `sidestep` limits crosswise detours."""
    steps = np.diff(path, axis=0)
    axes = (np.abs(steps[:, 1]) > np.abs(steps[:, 0])).astype(int)
    signs = np.where(steps[np.arange(len(steps)), axes] > 0, 1, -1)
    runs: list[StraightRun] = []
    first = 0
    for heading, members in groupby(zip(axes.tolist(), signs.tolist(), strict=True)):
        last = first + len(list(members))
        if runs and runs[-1][:2] == heading:
            runs[-1] = runs[-1]._replace(end=path[last])
        elif last - first > _KINK:
            runs.append(StraightRun(*heading, path[first], path[last]))
        first = last
        if len(runs) > 2 and runs[-3][:2] == runs[-1][:2]:
            before, detour, after = runs[-3:]
            share = _DETOUR if detour.axis == before.axis else sidestep
            if detour.length < share * (before.length + after.length):
                runs[-3:] = [before._replace(end=after.end)]
    return runs


def fit_arc(path: Array) -> Arc:
    """The circle nearest to an even path, and how far round it the path goes."""
    return Arc(*_fit_arc(np.ascontiguousarray(path)))


@kernel
def _fit_arc(path: Array) -> tuple[float, float, float]:
    x, y = path[:, 0] - path[:, 0].mean(), path[:, 1] - path[:, 1].mean()
    xx, xy, yy = (x * x).sum(), (x * y).sum(), (y * y).sum()
    xr, yr = (x * (x * x + y * y)).sum(), (y * (x * x + y * y)).sum()
    twice = max(2 * (xx * yy - xy * xy), 1e-18)
    x, y = x - (yy * xr - xy * yr) / twice, y - (xx * yr - xy * xr) / twice
    radii = np.hypot(x, y)
    turns = np.arctan2(x[:-1] * y[1:] - y[:-1] * x[1:], x[:-1] * x[1:] + y[:-1] * y[1:])
    radius = max(radii.mean(), 1e-6)
    return radius, turns.sum(), radii.std() / radius
