"""A seeded corridor, and who walks where in it. Places are complex numbers, in metres."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tracking_nodes.core.arrays import Array

HALF_WIDTH = 2.0
HIDDEN_FOR = 3.0
"""Seconds for which the leader is out of sight."""

_STEP = 0.05
"""Metres between the points of a way."""


class Way:
    """A path with rounded corners, by the distance along it."""

    def __init__(self, corners: list[complex], rounding: float = 0.35) -> None:
        pieces = [np.linspace(a, b, int(abs(b - a) / _STEP) + 2) for a, b in pairwise(corners)]
        self._places = gaussian_filter1d(np.concatenate(pieces), rounding / _STEP, mode="nearest")
        self._along = np.append(0, np.abs(np.diff(self._places)).cumsum())
        self.length = float(self._along[-1])

    def at(self, along: float) -> complex:
        return complex(np.interp(along, self._along, self._places))

    def heading(self, along: float) -> complex:
        along = min(max(along, _STEP), self.length - _STEP)
        step = self.at(along + _STEP) - self.at(along - _STEP)
        return step / abs(step)

    def beside(self, along: float, left: float) -> complex:
        return self.at(along) + 1j * left * self.heading(along)

    def nearest(self, place: complex) -> float:
        return float(self._along[np.abs(self._places - place).argmin()])


@dataclass(frozen=True)
class PersonScript:
    """What one person does. They stand at the start of their way until their cue."""

    way: Way
    speed: float
    cue: float = 0.0
    """How far the leader has then come."""
    pause: float = 0.0
    """Seconds for which they stand halfway."""


@dataclass(frozen=True, eq=False)
class Scenario:
    seed: int
    walls: Array
    """(n, 2): the ends of each."""
    leader: PersonScript
    others: tuple[PersonScript, ...]
    hide_at: float
    """How far the leader has come when they go out of sight."""
    door: Array | None
    """The ends of a door that then shuts behind them. Without one, their legs return no light."""
    waves: bool
    """Whether the leader is chosen by a wave, rather than by a click."""


def scenario(seed: int, together: bool = False) -> Scenario:
    """Three stretches and two corners. Every person has the same legs.

    A look-alike walks beside the leader and cuts across their way, two people cross, one comes the
    other way, and one stands near where the leader reappears. With `together`, one more walks
    beside the leader while both are out of sight, and may change sides there.
    """
    random = np.random.default_rng([19, seed])
    uniform = random.uniform

    def side() -> int:
        return int(random.choice((-1, 1)))

    turns = side(), side()
    headings = np.cumprod([1, 1j * turns[0], 1j * turns[1]])
    lengths = uniform((7.5, 10.0, 5.5), (8.5, 11.0, 6.5))
    middle = np.append(0, (headings * lengths).cumsum())
    # From the middle of each corner or end to its left wall.
    left = 1j * np.array([headings[0], *(headings[:-1] + headings[1:]), headings[-1]])
    ends = middle + 2 * np.array([-headings[0], 0, 0, headings[-1]])
    outline = np.concatenate([ends + HALF_WIDTH * left, (ends - HALF_WIDTH * left)[::-1]])
    walls = np.column_stack([outline, np.roll(outline, -1)])

    # The leader passes 0.8 to 1.3 m from the inside of each corner.
    cuts = np.array([0, *(turns * uniform(0.6, 1.0, 2)), 0])
    corners = middle + cuts * left + [1.6, 0, 0, 0]
    way, speed = Way(corners.tolist()), uniform(0.5, 0.8)
    first, second = way.nearest(corners[1]), way.nearest(corners[2])
    hide_at = first + uniform(2.2, 2.8)

    def across(stretch: int, along: float, to_left: float) -> complex:
        """Level with a place on the leader's way, measured from the corridor's middle."""
        ahead = ((way.at(along) - middle[stretch]) / headings[stretch]).real
        return complex(middle[stretch] + headings[stretch] * (ahead + 1j * to_left))

    def crossing(stretch: int, along: float, behind: bool, start: int) -> PersonScript:
        slant, pace = uniform(-0.6, 0.6), uniform(0.8, 1.3)
        begin = across(stretch, along - slant, 1.6 * start)
        arrival = abs(way.at(along) - begin) / pace * speed
        cue = along - arrival + (uniform(0.6, 0.9) if behind else -uniform(0.7, 1.2))
        pause = uniform(1, 2) if behind and random.random() < 0.4 else 0.0
        path = Way([begin, way.at(along), across(stretch, along + slant, -1.6 * start)], 0.1)
        return PersonScript(path, pace, cue, pause)

    by, apart = side(), uniform(0.7, 1.0)
    alongside = [way.beside(along, by * apart) for along in (0.3, 1.5, 2.5)]
    look_alike = Way([*alongside, across(0, 4.4, -1.6 * by)])
    lane = -turns[1]
    oncoming = Way([across(1, second - 0.3, 1.0 * lane), across(1, hide_at + 0.9, 1.4 * lane)])
    standing = way.beside(hide_at + uniform(1.5, 3.0), uniform(0.8, 1.2) * -lane)
    others = [
        PersonScript(look_alike, speed * uniform(1.0, 1.7)),
        crossing(1, second - uniform(1.6, 2.0), True, side()),
        crossing(2, second + uniform(2.0, 2.6), bool(random.random() < 0.5), side()),
        PersonScript(oncoming, uniform(0.6, 1.1), hide_at + uniform(-1.0, 0.5)),
        PersonScript(Way([standing, standing + 0.2]), 0.0),
    ]
    door = np.array([across(1, hide_at - 0.4, HALF_WIDTH * end) for end in (-1, 1)])
    shut, waves = random.random(2) < 0.5
    if together:
        offsets = [0.75 * lane] * 2 + [0.75 * lane * side()] * 2
        places = [way.beside(hide_at + a, b) for a, b in zip((-1, 0.6, 2, 4), offsets, strict=True)]
        others[3:] = [PersonScript(Way(places), speed * uniform(1.0, 1.25), hide_at - 1.2)]
    leader = PersonScript(way, speed)
    return Scenario(seed, walls, leader, tuple(others), hide_at, door if shut else None, waves)
