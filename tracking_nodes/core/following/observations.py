"""Turns objects into what is tracked. With the scan that they came from, that is single legs.

Two people who walk close together become one object, but their legs stay apart.
"""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.following.surroundings import Returns
from tracking_nodes.core.stream.readings import Boxes3D

PERSON_LENGTH = 1.2
"""Metres. The longest footprint of a person: a stride, or a box completed to a usual size."""

_GAP = 0.1
"""Metres between neighbouring returns that part two clusters."""
_WIDEST = 0.45
"""Metres across a cluster that is a leg, or two that touch."""
_THINNEST = 0.045
"""Metres across the rays that a leg covers, even if half hidden. Grass and dust cover less."""
_FEWEST = 2
"""Returns of a leg that no object vouches for. One may be dust, or a wall at a grazing angle."""
_BEYOND = 0.25
"""Metres beyond an object's outline within which a return may be its own."""
_MOST_OBJECTS = 40
"""The nearest so many are tracked, which bounds a step's time."""


class Observation(NamedTuple):
    place: complex
    length: float
    """Of the object that it is, or is a part of."""
    id: str
    label: str
    whole: bool = True


def observations(
    objects: Boxes3D, robot: complex, max_range: float, returns: Returns | None
) -> list[Observation]:
    """An object that has none of `returns` is only a prediction, and is left out."""
    found = [
        Observation(
            complex(*box.pose.translation[:2]), max(box.size[:2]), box.id, box.label.lower()
        )
        for box in objects.boxes
    ]
    found = [one for one in found if abs(one.place - robot) <= max_range and one.length < math.inf]
    found = sorted(found, key=lambda one: abs(one.place - robot))[:_MOST_OBJECTS]
    if returns is None:
        return found
    centres = np.array([one.place for one in found])
    lengths = np.array([one.length for one in found])
    middles, widths, free_standing = _clusters(returns, robot)
    apart = np.abs(middles[:, None] - centres)
    own = (apart < lengths / 2 + _BEYOND) & (widths[:, None] < lengths + 2 * _BEYOND)
    legs = own & (widths[:, None] < _WIDEST) & (lengths <= PERSON_LENGTH)
    parts = [
        found[np.where(legs[k], apart[k], np.inf).argmin()]._replace(
            place=complex(middles[k]), whole=False
        )
        for k in np.flatnonzero(legs.any(axis=1))
    ]
    # A person near a corner may be left out of the objects, as a part of the walls.
    spare = middles[free_standing & (widths < _WIDEST) & ~legs.any(axis=1)].tolist()
    spare = sorted(spare, key=lambda place: abs(place - robot))[:_MOST_OBJECTS]
    parts += [
        Observation(at, _WIDEST, "", "", False) for at in spare if abs(at - robot) <= max_range
    ]
    return parts + [found[k] for k in np.flatnonzero(own.any(axis=0) & ~legs.any(axis=0))]


def confirmed(seen: list[Observation], returns: Returns) -> list[Observation]:
    """Without what a scan from another sensor shows to be only a prediction."""
    return [one for one in seen if not returns.refutes(one.place, one.length / 2 + 2 * _BEYOND)]


def _clusters(returns: Returns, robot: complex) -> tuple[Array, Array, Array]:
    """Their centres, their widths, and whether each stands before both its neighbours.

    Specks are left out, and so are slivers of a wall that show between nearer things.
    """
    if not len(places := returns.places):
        return places, places.real, np.zeros(0, bool)
    first = np.append(0, np.flatnonzero(np.abs(np.diff(places)) > _GAP) + 1)
    last = np.append(first[1:], len(places)) - 1
    ranges, widths = np.abs(places - robot), np.abs(places[last] - places[first])
    before, after = np.roll(ranges, 1)[first], np.roll(ranges, -1)[last]
    kept = ~((before < ranges[first]) & (after < ranges[last]))
    counts = last - first + 1
    kept &= counts * returns.spacing * ranges[first] >= _THINNEST
    free_standing = (before > ranges[first]) & (after > ranges[last]) & (counts >= _FEWEST)
    return (np.add.reduceat(places, first) / counts)[kept], widths[kept], free_standing[kept]
