"""Single-station positioning: one bearing, cut with level ground."""

import math
from typing import NamedTuple

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.lens import Lens
from tracking_nodes.core.geometry.matrices import inverse, rigid
from tracking_nodes.core.target.measurement import PoseMeasurement, WithheldError
from tracking_nodes.core.target.parameters import LocatorParameters
from tracking_nodes.core.target.pose_fit import PoseFit

_BOX_ERROR = 0.02
"""Of a box's side, as a share of its height."""
_VAGUEST = 0.15
"""Beyond this the errors are too lopsided for a covariance."""


class Cut(NamedTuple):
    place: Array
    covariance: Array
    vagueness: float
    """The standard deviation of the range, as a share of it."""


def cut_ground(
    origin: Array, bearing: Array, ground: float, aim_error: float, height_error: float
) -> Cut | None:
    """`aim_error` is in radians, each way. None if the bearing does not lead down to the ground."""
    bearing = bearing / np.linalg.norm(bearing)
    height, descent = origin[2] - ground, -bearing[2]
    if not (height > 0 and descent > 0):
        return None
    reach = height / descent
    # How a sideways shift of the ray moves its end along the ground.
    slide = np.eye(3) + np.outer(bearing / descent, (0, 0, 1))
    swing = (reach * aim_error) ** 2 * (np.eye(3) - np.outer(bearing, bearing))
    lift = height_error**2 * np.outer(bearing, bearing) / descent**2
    covariance = slide @ swing @ slide.T + lift
    vagueness = float(np.sqrt(bearing @ covariance @ bearing) / reach)
    return Cut(origin + reach * bearing, covariance, vagueness)


def measure_on_ground(
    box: Box, lens: Lens, camera: Array, settings: LocatorParameters
) -> PoseMeasurement:
    """`camera` is its pose in a frame with z up. Raises WithheldError."""
    width, height = lens.pinhole[4:]
    gaps = [box.x, width - box.x - box.w, height - box.y - box.h]
    standing = settings.shape == "standing"
    if min(gaps if standing else [*gaps, box.y]) < 1:
        raise WithheldError("it is cut by the image's edge")
    foot = np.array([[box.centre[0], box.y + box.h if standing else box.centre[1]]]) - 0.5
    turn, origin = camera[:3, :3], camera[:3, 3]
    if origin[2] <= settings.ground_height:
        raise WithheldError("TF does not put the camera above the ground; set ground_height")
    jitter = math.hypot(1.0, _BOX_ERROR * box.h) / lens.pinhole.fy
    measure = origin, turn @ lens.rays(foot)[0], settings.ground_height
    aim = math.radians(settings.aim_error)
    whole = cut_ground(*measure, math.hypot(aim, jitter), settings.ground_error)
    noise = cut_ground(*measure, jitter, 1e-3)
    if not whole or not noise or whole.vagueness > _VAGUEST:
        raise WithheldError("its bearing is too near the horizon, or above it")
    covariance = 1e-4 * np.eye(6)
    covariance[:3, :3] = turn.T @ noise.covariance @ turn
    fit = PoseFit(inverse(camera) @ rigid(np.eye(3), whole.place), covariance, np.zeros(0), 0.0)
    # A box that is off stays off, so its error counts in what filtering cannot remove, too.
    return PoseMeasurement((fit,), turn.T @ whole.covariance @ turn)
