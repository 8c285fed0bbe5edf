"""What people do at the wall: the show that is `sim:wall`, and seeded trials."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.gesture import labels
from tracking_nodes.sources.simulator.wall.stage import (
    CORNERS,
    HeldBoard,
    Person,
    Place,
    Shade,
    Stage,
    on_screen,
)

Route = Callable[[float], Place]

FINGER = 0.01
_HEADINGS = {
    labels.SWIPE_RIGHT: 0.0,
    labels.SWIPE_UP: math.pi / 2,
    labels.SWIPE_LEFT: math.pi,
    labels.SWIPE_DOWN: -math.pi / 2,
}
_SKINS = np.array([(200, 215, 245), (135, 170, 220), (80, 115, 170), (35, 50, 80)])
"""From the palest to the darkest. Trials take any tone in between."""
_EMPTY = 1.0
"""Seconds for which the wall is left alone, so that its background can be learned."""


def show(corners: bool = True) -> Stage:
    """The four corners, two clicks, a drag, the six gestures, and two hands at once."""
    first = Person(1.0, reach=FINGER)
    first.wait(_EMPTY)
    for corner in CORNERS if corners else ():
        first.draw("hold", _spot(on_screen(*corner)), 1.0)
    for place in ((0.3, 0.5), (0.6, 0.4)):
        first.draw("click", _spot(on_screen(*place)), 0.1)
    first.draw("drag", _line(on_screen(0.45, 0.6), 0.15, 0.3), 0.6)
    # No stroke follows its opposite, as whose return it would be taken.
    for name in (*_HEADINGS, labels.CIRCLE_CW, labels.CIRCLE_CCW):
        first.draw(name, _shape(name, (1.5, 1.5), 0.6), 0.6 if name in _HEADINGS else 1.2)
    second = Person(2.1, skin=(50, 70, 105), shirt=(70, 150, 200), sleeve=0.4)
    second.wait(first.time)
    first.draw(labels.SWIPE_LEFT, _shape(labels.SWIPE_LEFT, (1.0, 1.6), 0.6), 0.7)
    second.draw(labels.SWIPE_UP, _shape(labels.SWIPE_UP, (2.55, 1.6), 0.5), 0.7)
    first.lower()
    second.lower()
    return Stage([first, second], seconds=second.time + 0.3)


def gesture_trial(name: str, seed: int, shaded: bool = False) -> Stage:
    """Swipes are 0.3 to 1 m, bowed and aslant; circles 0.2 to 0.7 m across, from 200 degrees.

    If `shaded`, an arm near the first scanner hides the second half of the stroke from it.
    """
    random = np.random.default_rng([1, labels.GESTURES.index(name), seed])
    centre = (random.uniform(0.7, 2.3), random.uniform(1.4, 1.7))
    person = _someone(centre, random)
    if name in _HEADINGS:
        size = random.uniform(0.3, 1.0 if math.isclose(abs(math.cos(_HEADINGS[name])), 1) else 0.8)
        heading = _HEADINGS[name] + random.uniform(-0.3, 0.3)
        route, length = _line(centre, size, heading, random.uniform(-0.12, 0.12)), size
    else:
        size, sweep = random.uniform(0.2, 0.7), math.radians(random.uniform(200, 400))
        turn = sweep if name == labels.CIRCLE_CCW else -sweep
        route = _arc(centre, size, random.uniform(0, math.tau), turn, random.uniform(0.85, 1.15))
        length = size * sweep / 2
    person.draw(name, route, min(max(length / random.uniform(0.4, 1.6), 0.25), 2.5))
    person.lower()
    start, end, _ = person.contacts[0]
    shades = [Shade((start + end) / 2, end, 1.0, along=0.15)] if shaded else []
    return Stage([person], [], shades, person.time, int(random.integers(2**31)))


class Occlusion(NamedTuple):
    stage: Stage
    start: float
    end: float


def occlusion_trial(full: bool, camera: bool, scanner: bool, seed: int) -> Occlusion:
    """In mid-stroke the hand is hidden for 0.2 to 0.45 s: wholly, or 30 to 70% of it."""
    random = np.random.default_rng([2, seed])
    centre = (random.uniform(0.9, 2.1), random.uniform(1.45, 1.65))
    person, way = _someone(centre, random), random.choice([0, math.pi])
    if seed % 2:
        turn = random.choice([-1, 1]) * random.uniform(4, 6)
        route = _arc(centre, random.uniform(0.5, 0.8), random.uniform(0, math.tau), turn)
    else:
        route = _line(centre, random.uniform(0.8, 1.2), way + random.uniform(-0.4, 0.4), 0.1)
    seconds = random.uniform(2.0, 3.0)
    person.draw("drag", route, seconds)
    person.lower()
    start = person.contacts[0].start + seconds * random.uniform(0.35, 0.5)
    end, share = start + random.uniform(0.2, 0.45), 1.0 if full else random.uniform(0.3, 0.7)
    blue, green, red = random.uniform(20, 235, 3)
    boards = [HeldBoard(_cover(person, start, end, share), (blue, green, red))] if camera else []
    shades = [Shade(start, end, share)] if scanner else []
    stage = Stage([person], boards, shades, person.time, int(random.integers(2**31)))
    return Occlusion(stage, start, end)


def touch_trial(count: int, seed: int) -> Stage:
    """A finger holds the four corners, and then taps so many places all over the screen."""
    random = np.random.default_rng([3, seed])
    person = Person(1.5, reach=FINGER)
    person.wait(_EMPTY)
    for corner in CORNERS:
        person.draw("hold", _spot(on_screen(*corner)), 1.0)
    for u, v in random.uniform(0.02, 0.98, (count, 2)):
        person.draw("click", _spot(on_screen(u, v)), random.uniform(0.05, 0.15))
    person.lower()
    return Stage([person], seconds=person.time, seed=seed)


def _someone(centre: Place, random: np.random.Generator) -> Person:
    tone = random.uniform(0, len(_SKINS) - 1)
    blue, green, red = (float(np.interp(tone, range(len(_SKINS)), part)) for part in _SKINS.T)
    shirt = random.uniform(20, 235, 3)
    person = Person(
        centre[0] - 0.4,
        (blue, green, red),
        (shirt[0], shirt[1], shirt[2]),
        sleeve=random.choice([1.0, 1.0, 0.4]),
        reach=random.uniform(FINGER, 0.04),
    )
    person.wait(_EMPTY - 0.4)
    return person


def _cover(person: Person, start: float, end: float, share: float) -> Array:
    """The rectangle that hides that share of the hand between those times."""
    places = np.array([person.fingertips(t)[[0, 2]] for t in np.linspace(start, end, 9)])
    places[:, 1] -= 0.05
    along = (places[-1] - places[0]) / math.dist(places[-1], places[0])
    axes = np.array([along, (-along[1], along[0])])
    turned, half = places @ axes.T, 0.08
    (left, low), (right, high) = turned.min(axis=0) - half, turned.max(axis=0) + half
    if share < 1:
        high = turned[:, 1].mean() + (share - 0.5) * 0.1
    return np.array([(left, low), (right, low), (right, high), (left, high)]) @ axes


def _shape(name: str, centre: Place, size: float) -> Route:
    if name in _HEADINGS:
        return _line(centre, size, _HEADINGS[name], 0.05)
    return _arc(centre, size, math.pi / 2, math.tau if name == labels.CIRCLE_CCW else -math.tau)


def _spot(place: Place) -> Route:
    return lambda share: place


def _line(centre: Place, length: float, heading: float, bow: float = 0.0) -> Route:
    cosine, sine = length * math.cos(heading), length * math.sin(heading)

    def route(share: float) -> Place:
        along, across = share - 0.5, 4 * bow * share * (1 - share)
        return centre[0] + along * cosine - across * sine, centre[
            1
        ] + along * sine + across * cosine

    return route


def _arc(centre: Place, size: float, start: float, turn: float, aspect: float = 1.0) -> Route:
    def route(share: float) -> Place:
        angle = start + share * turn
        return centre[0] + size / 2 * math.cos(angle), centre[1] + aspect * size / 2 * math.sin(
            angle
        )

    return route
