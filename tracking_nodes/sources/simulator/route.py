"""Smooth lines on the floor, and poses on them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose

Motion = Callable[[float], Pose]
"""The pose in the scene, so many seconds into the drive."""
Point = tuple[float, float]

_STEP = 0.02


class SmoothRoute:
    """A line through `corners`, blurred over `rounding` metres so that it never jerks.

    A route whose last corner is its first goes round for ever; any other stops at its end.
    """

    def __init__(self, corners: Sequence[Point], rounding: float) -> None:
        self._closed = corners[0] == corners[-1]
        points = np.array(corners) @ (1, 1j)
        along = _distances(points)
        points = np.interp(np.arange(0, along[-1], _STEP), along, points)
        reach = round(4 * rounding / _STEP)
        weights = np.exp(-0.5 * np.linspace(-4, 4, 2 * reach + 1) ** 2)
        if self._closed:
            points = np.pad(points, (reach, reach + 1), "wrap")
        else:
            points = np.pad(points, reach, "reflect", reflect_type="odd")
        self._points = np.convolve(points, weights / weights.sum(), "valid")
        self._along = _distances(self._points)
        self._headings = np.unwrap(np.angle(np.gradient(self._points)))
        self.length = float(self._along[-1])

    def at(self, distance: float, left: float = 0.0) -> tuple[float, float, float]:
        """x, y and heading, `left` metres to the side of the line."""
        distance = distance % self.length if self._closed else distance
        heading = float(np.interp(distance, self._along, self._headings))
        point = complex(np.interp(distance, self._along, self._points))
        return point.real - left * math.sin(heading), point.imag + left * math.cos(heading), heading


def shaken(x: float, y: float, heading: float, time: float) -> Pose:
    """A robot that rolls and pitches by a few tenths of a degree."""
    roll = 0.003 * math.sin(7.1 * time) + 0.0015 * math.sin(17.3 * time)
    pitch = 0.004 * math.sin(5.3 * time) + 0.0015 * math.sin(13.7 * time)
    return Pose.from_rpy((x, y, 0), (roll, pitch, heading))


def _distances(points: Array) -> Array:
    return np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
