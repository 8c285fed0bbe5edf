"""A planar laser scanner that sees all round, in an instant."""

import math

import numpy as np

from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stream.readings import Scan
from tracking_nodes.sources.simulator import raycast
from tracking_nodes.sources.simulator.range_noise import noisy_ranges
from tracking_nodes.sources.simulator.shapes import Shape, table

FRAME = "laser"

_BEAMS = 720
_STEP = math.tau / _BEAMS
_RANGE = 12.0
_NOISE = 0.01
_DROPOUT = 0.005


def scan(
    shapes: list[Shape], scene_from_laser: Pose, stamp: int, random: np.random.Generator
) -> Scan:
    angles = -math.pi + _STEP * np.arange(_BEAMS)
    beams = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(_BEAMS)])
    reach, _ = raycast.cast(
        table(shapes),
        np.tile([0, 1, 0, _BEAMS], (len(shapes), 1)),
        np.array(scene_from_laser.translation),
        (beams @ scene_from_laser.rotation_matrix.T)[None],
    )
    ranges = noisy_ranges(reach[0], random, _NOISE, _RANGE, _DROPOUT)
    return Scan(stamp, FRAME, ranges, -math.pi, _STEP, 0.0, 0.1, _RANGE)
