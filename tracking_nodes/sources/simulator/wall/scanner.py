"""A planar scanner above the screen, with 0.25 degree beams and 1 cm of noise.

Unlike the robots' scanners it has beams of some width, which graze fingers, and it sees dust.
"""

import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.sources.simulator.scanner import Scanner
from tracking_nodes.sources.simulator.wall.stage import PLANE, TOP, Stage

RATE = 40
MOUNTS = {
    "laser": Pose.from_rpy((1.5, PLANE, TOP + 0.15), (0, math.pi / 2, -math.pi / 2)),
    "laser2": Pose.from_rpy((-0.2, PLANE, TOP + 0.15), (0, math.pi / 2, -math.pi / 2))
    @ Pose.from_rpy((0, 0, 0), (math.pi, 0, math.pi / 4)),
}
"""The first points down, with its top towards the users. The second is in a corner, reversed."""

_SCANNER = Scanner(
    RATE, 10.0, 0.05, (761, 761), math.radians(190), instant=True, dropout=0.005, dust=5e-5
)
_FOOTPRINT = 0.001
"""Half of a beam's divergence. A beam that grazes an edge returns a range between two things."""
_SIDE_WALLS = (-1.0, 4.5)


def scan(stage: Stage, frame: str, time: float, stamp: int, random: np.random.Generator) -> Scan:
    return _SCANNER.scan(lambda beams, _: _cast(stage, frame, time, beams), stamp, random, frame)


def _cast(stage: Stage, frame: str, time: float, beams: Array) -> Array:
    mount = MOUNTS[frame]
    origin = np.array(mount.translation)[[0, 2]]
    rays = beams @ mount.rotation_matrix[[0, 2], :2].T
    with np.errstate(divide="ignore"):
        to_side = (np.where(rays[:, 0] < 0, *_SIDE_WALLS) - origin[0]) / rays[:, 0]
        ranges = np.minimum(np.abs(to_side), np.where(rays[:, 1] < 0, -origin[1] / rays[:, 1], 99))
    for centre, radius in _discs(stage, time, origin if frame == "laser" else None):
        along, across = rays @ (centre - origin), rays[:, ::-1] @ ((centre - origin) * (-1, 1))
        inside = np.clip(0.5 + (radius - np.abs(across)) / (2 * _FOOTPRINT * np.abs(along)), 0, 1)
        surface = along - np.sqrt(np.maximum(radius**2 - across**2, 0))
        # What is nearer is far brighter, so half a beam on it is enough.
        share = np.minimum(2 * inside, 1) * (along > 0) * (surface < ranges)
        ranges = share * surface + (1 - share) * ranges
    return ranges


def _discs(stage: Stage, time: float, shaded: Array | None) -> list[tuple[Array, float]]:
    """What cuts the plane. Shades are cast for a scanner at `shaded`."""
    tips = [(person.fingertips(time), person.reach) for person in stage.people]
    discs = [(tip[[0, 2]], reach) for tip, reach in tips if tip[1] > PLANE]
    for shade in stage.shades:
        if shaded is not None and discs and shade.start <= time <= shade.end:
            (hand, reach), arm = discs[0], 0.045
            towards = (hand - shaded) / math.dist(hand, shaded)
            aside = 0.0 if shade.share == 1 else arm + reach * shade.along * (1 - 2 * shade.share)
            place = shaded + shade.along * (hand - shaded) + aside * towards[::-1] * (-1, 1)
            discs.append((place, arm))
    return discs
