"""What stands at the wall. In its frame x is the users' right, y runs into it and z is up."""

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array

FRAME = "wall"
LEFT, RIGHT, BOTTOM, TOP = 0.0, 3.0, 0.6, 2.3
"""The screen's edges."""
CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
"""In screen units, and in the order of calibration."""
PLANE = -0.03
"""The y of the scanners' plane."""

_LANDING = 0.1
_IN_PLANE = _LANDING / 2
"""A hand lands from as far outside the plane as it ends inside."""

Place = tuple[float, float]
"""x and z."""
Colour = tuple[float, float, float]
"""Blue, green and red."""


class HandMove(NamedTuple):
    end: float
    """Seconds from the start. It begins when the one before it ends."""
    route: Callable[[float], Array]
    """The fingertips' place by the share of the move that is done."""


class Contact(NamedTuple):
    """A time that a hand spends in the plane."""

    start: float
    end: float
    meaning: str
    """A gesture's name, `click`, `hold` or `drag`."""


@dataclass
class Person:
    """One hand's moves, and the body that it belongs to. Each move starts and ends at rest."""

    x: float
    skin: Colour = (120, 150, 205)
    shirt: Colour = (110, 70, 40)
    sleeve: float = 1.0
    """The share of the arm that the shirt covers."""
    reach: float = 0.03
    """The radius of what is in the plane: a finger, or a whole hand."""
    moves: list[HandMove] = field(default_factory=list)
    contacts: list[Contact] = field(default_factory=list)

    @property
    def time(self) -> float:
        return self.moves[-1].end if self.moves else 0.0

    @property
    def hanging(self) -> Array:
        return np.array([self.x + 0.25, -0.5, 0.8])

    def fingertips(self, time: float) -> Array:
        index = bisect.bisect_left(self.moves, time, key=lambda move: move.end)
        if index == len(self.moves):
            return self.moves[-1].route(1.0) if self.moves else self.hanging
        start = self.moves[index - 1].end if index else 0.0
        share = max(time - start, 0.0) / (self.moves[index].end - start)
        return self.moves[index].route(share**3 * (10 - 15 * share + 6 * share**2))

    def wait(self, seconds: float) -> None:
        self.go(self.fingertips(self.time), seconds)

    def go(self, to: Array, seconds: float) -> None:
        start = self.fingertips(self.time)
        self.moves.append(HandMove(self.time + seconds, lambda share: start + share * (to - start)))

    def lower(self) -> None:
        self.go(self.hanging, 0.6)

    def draw(self, meaning: str, route: Callable[[float], Place], seconds: float) -> None:
        """Reaches for the start of `route`, follows it on the wall, and lets go."""

        def at(share: float, y: float = PLANE + 0.02) -> Array:
            x, z = route(share)
            return np.array([x, y, z])

        off = PLANE - 0.02
        self.go(at(0, off), 0.25 + 0.35 * math.dist(self.fingertips(self.time), at(0, off)))
        self.go(at(0), _LANDING)
        start = self.time - _IN_PLANE
        self.moves.append(HandMove(self.time + seconds, at))
        self.contacts.append(Contact(start, self.time + _IN_PLANE, meaning))
        self.go(at(1, off), _LANDING)


class HeldBoard(NamedTuple):
    """Something flat that is held between the camera and the wall."""

    hides: Array
    """(4, 2): the part of the scanners' plane that it hides from the camera."""
    colour: Colour


class Shade(NamedTuple):
    """An arm that comes between a scanner and the first person's hand."""

    start: float
    end: float
    share: float
    """How much of the hand it hides."""
    along: float = 0.5
    """Its place on the way from the scanner to the hand."""


@dataclass
class Stage:
    people: Sequence[Person] = ()
    boards: Sequence[HeldBoard] = ()
    shades: Sequence[Shade] = ()
    seconds: float = 0.0
    seed: int = 0


def on_screen(u: float, v: float) -> Place:
    """From screen units, which run from 0 to 1, rightwards and down."""
    return LEFT + u * (RIGHT - LEFT), TOP - v * (TOP - BOTTOM)
