"""Checks the covariance of the ground cut against Monte Carlo draws."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tracking_nodes.benchmarks.coverage import within_bound
from tracking_nodes.core.target.ground_intersection import cut_ground

DRAWS = 2000


class Spread(NamedTuple):
    stated: tuple[float, float]
    drawn: tuple[float, float]
    """Standard deviations in metres, along the bearing and across it."""
    within: float
    """The share of draws whose own 95% bound holds the true place."""


def draw_cuts(height: float, distance: float, aim_error: float, height_error: float) -> Spread:
    """Each draw misjudges the camera's attitude, by `aim_error` degrees, and its height."""
    random, aim = np.random.default_rng(0), math.radians(aim_error)
    origin, place = np.array([0, 0, height]), np.array([distance, 0, 0])
    bearings = Rotation.from_rotvec(random.normal(0, aim, (DRAWS, 3))).apply(place - origin)
    lifts = random.normal(0, height_error, (DRAWS, 1)) * (0, 0, 1)
    errors, inside = [], 0
    for bearing, lift in zip(bearings, lifts, strict=True):
        if cut := cut_ground(origin + lift, bearing, 0, aim, height_error):
            errors.append(off := (cut.place - place)[:2])
            inside += int(within_bound(off, cut.covariance[:2, :2]))
    ideal = cut_ground(origin, place - origin, 0, aim, height_error)
    assert ideal
    (along, across), drawn = np.sqrt(ideal.covariance.diagonal()[:2]), np.std(errors, axis=0)
    return Spread((along, across), (drawn[0], drawn[1]), inside / DRAWS)
