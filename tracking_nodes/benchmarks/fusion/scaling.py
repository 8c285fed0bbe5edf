"""Fusion's CPU time a sweep against the number of objects, on made-up fields of posts."""

import time
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.fusion import Fusion
from tracking_nodes.core.fusion.parameters import FusionParameters
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.inputs import SyncedInputs
from tracking_nodes.core.stream.readings import Cloud

COUNTS = 175, 350, 700, 1400
POINTS = 120_000

_SWEEPS, _SETTLING = 30, 10
"""At 10 Hz. The first ones start the tracks, and are not timed."""
_RADIUS, _HEIGHT = 38.0, 1.7
"""Metres: of the field, and of the LiDAR above it."""
_POST, _POINTS_A_POST = (0.3, 0.3, 1.5), 40
_CIRCLING, _ORBIT, _RATE = 5, 0.25, 4.0
"""One post in so many circles at a walker's pace: with this radius in metres, at these rad/s."""
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


class FieldCost(NamedTuple):
    objects: int
    """That were tracked in the last sweep."""
    seconds: float
    """The median for a sweep."""


def time_fields(counts: Sequence[int] = COUNTS, sweeps: int = _SWEEPS) -> list[FieldCost]:
    """The fields take turns on each sweep, so a busy machine slows them alike."""
    random = np.random.default_rng(0)
    nodes = [Fusion(FusionParameters()) for _ in counts]
    seconds, objects = np.zeros((sweeps, len(counts))), [0] * len(counts)
    for sweep in range(sweeps):
        for k, (fusion, count) in enumerate(zip(nodes, counts, strict=True)):
            rows = unstructured_to_structured(_field(count, sweep / 10, random), names=list("xyz"))
            inputs = SyncedInputs(
                cloud := Cloud(nanoseconds(sweep / 10), "lidar", rows), {"points": cloud}
            )
            start = time.process_time()
            objects[k] = len(fusion.process(inputs).objects)
            seconds[sweep, k] = time.process_time() - start
    timed = seconds[min(_SETTLING, sweeps - 1) :].T
    return [FieldCost(count, median(one)) for count, one in zip(objects, timed, strict=True)]


def _field(posts: int, now: float, random: np.random.Generator) -> Array:
    """Always `POINTS` points (n, 3): new ones in each post, and the rest on the ground."""
    circling = _ORBIT * np.exp(1j * _RATE * now) * (np.arange(posts) % _CIRCLING == 0)
    places = (_spiral(posts) + circling).repeat(_POINTS_A_POST)
    places = np.append(places, _spiral(POINTS - len(places)))
    points = np.column_stack([places.real, places.imag, np.full(POINTS, -_HEIGHT)])
    count = posts * _POINTS_A_POST
    points[:count] += (random.random((count, 3)) - (0.5, 0.5, 0)) * _POST
    return points.astype(np.float32)


def _spiral(count: int) -> Array:
    """Places spread evenly over the field, as complex numbers."""
    numbers = np.arange(1, count + 1)
    return _RADIUS * np.sqrt(numbers / count) * np.exp(1j * _GOLDEN_ANGLE * numbers)
