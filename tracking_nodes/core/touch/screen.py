"""Where the screen lies in the scanner's plane."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.errors import DataError

Place = tuple[float, float]
CORNERS = ("top left", "top right", "bottom right", "bottom left")
SHORTEST_SIDE = 0.1
"""Metres. Two places that are nearer than this are the same corner."""

_UNIT_SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))
_MOST_SKEW = 15.0
"""Degrees from a right angle. It leaves room for a projector's keystone."""
_MOST_TAPER = 1.3
"""The ratio of opposite sides. It leaves room for keystone; more means a misplaced corner."""
_ORDER = f"the order is {', '.join(CORNERS)}"


@dataclass(frozen=True)
class Screen:
    """An instance that exists is a plausible screen.

    The corners may run either way round, since a scanner may be mounted upside down.
    """

    frame: str
    corners: tuple[Place, ...]
    """x and y in `frame`, in the order of `CORNERS`."""

    def __post_init__(self) -> None:
        self._check_outline()
        self._check_shape()

    def __str__(self) -> str:
        width, height = self.size
        return f"{width:.3f} by {height:.3f} m in frame {self.frame!r}"

    @property
    def size(self) -> tuple[float, float]:
        """Width and height in metres."""
        top, right, bottom, left = self._lengths.tolist()
        return (top + bottom) / 2, (left + right) / 2

    @property
    def skew(self) -> float:
        """How many degrees the worst corner is from a right angle."""
        return float(np.abs(self._angles - 90).max())

    def locate(self, place: Place) -> Place | None:
        """In screen units, which pass 0 and 1 off the screen. None beyond a keystone's horizon."""
        x, y, depth = (self._screen_from_plane @ (*place, 1.0)).tolist()
        return (x / depth, y / depth) if depth > 0 else None

    @cached_property
    def _screen_from_plane(self) -> Array:
        # Solved about the centre, which then has depth 1 wherever the scanner is.
        centre = np.mean(self.corners, axis=0)
        about_centre = cv2.getPerspectiveTransform(
            np.array(self.corners - centre, np.float32), np.array(_UNIT_SQUARE, np.float32)
        )
        return about_centre @ np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, 1]])

    @property
    def _sides(self) -> Array:
        """From each corner to the next, as complex numbers."""
        points = np.array([complex(*corner) for corner in self.corners])
        return np.roll(points, -1) - points

    @property
    def _lengths(self) -> Array:
        return np.abs(self._sides)

    @property
    def _turns(self) -> Array:
        """Degrees that the outline turns to the left at each corner."""
        return np.angle(self._sides / np.roll(self._sides, 1), deg=True)

    @property
    def _angles(self) -> Array:
        return 180 - np.abs(self._turns)

    def _check_outline(self) -> None:
        named = zip(CORNERS, self.corners, strict=True)
        for (first, here), (second, there) in itertools.combinations(named, 2):
            if (apart := float(np.linalg.norm(np.subtract(here, there)))) < SHORTEST_SIDE:
                raise DataError(f"the {first} and {second} corners are only {apart:.2f} m apart")
        left = self._turns > 0
        if left.sum() == 2:
            raise DataError(f"the sides cross, so two corners are swapped; {_ORDER}")
        if left.sum() in (1, 3):
            odd = CORNERS[int(np.argmax(left == (left.sum() == 1)))]
            raise DataError(f"the {odd} corner lies between the other three; {_ORDER}")

    def _check_shape(self) -> None:
        if self.skew > _MOST_SKEW:
            worst = int(np.argmax(np.abs(self._angles - 90)))
            raise DataError(
                f"the angle at the {CORNERS[worst]} corner is {self._angles[worst]:.0f} degrees, "
                "too far from a screen's 90; it or a neighbour is in the wrong place"
            )
        top, right, bottom, left = self._lengths
        for names, one, other in (("top and bottom", top, bottom), ("left and right", left, right)):
            if max(one, other) > _MOST_TAPER * min(one, other):
                raise DataError(
                    f"the {names} sides are {one:.2f} and {other:.2f} m long, too unlike for a "
                    "screen; a corner is in the wrong place"
                )
