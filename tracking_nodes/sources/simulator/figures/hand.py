"""An adult's hand as 21 joints, in MediaPipe's order, and as capsules.

The hand's frame is at the wrist, with x towards the thumb, y along the fingers and z out of the
palm. Lengths are in metres. Arrays have one row for each moment.
"""

import numpy as np

from tracking_nodes.core.arrays import Array

SHAPES = {
    "open": (0, 0, 0, 0, 0, 0.8, 0),
    "flat": (0, 0, 0, 0, 0.45, 0, 0),
    "cupped": (0.1, 0.1, 0.1, 0.1, 0.5, 0, 0.6),
    "relaxed": (0.2, 0.27, 0.33, 0.38, 0.45, 0.3, 0),
    "fist": (1, 1, 1, 1, 1, 0, 0),
    "point": (0, 1, 1, 1, 0.9, 0, 0),
    "two": (0, 0, 1, 1, 0.9, 0.5, 0),
    "thumb": (1, 1, 1, 1, 0, 0, 0),
}
"""Four fingers' curl; the thumb from out to tucked in; the spread; and the knuckles' own bend."""

_KNUCKLES = np.array([(0.029, 0.088, 0), (0.008, 0.092, 0), (-0.012, 0.087, 0), (-0.031, 0.078, 0)])
_BONES = np.array([(42, 24, 18), (46, 27, 19), (43, 26, 19), (33, 20, 17)]) / 1000
_FLEXION = np.radians([85, 185, 245])
"""Of each bone against the palm, in a fist."""
_SPREAD = np.radians([15, 2, -12, -29])
_THUMBS = (
    np.array(
        [
            [(22, 22, 5), (52, 45, 8), (78, 62, 8), (100, 72, 4)],
            [(22, 22, 5), (42, 55, 10), (49, 86, 10), (50, 110, 8)],
            [(22, 22, 8), (40, 52, 25), (28, 72, 45), (4, 78, 52)],
        ]
    )
    / 1000
)
"""The thumb's joints when it is out, beside the fingers, and tucked over them."""

_FINGER_BONES = [
    (joint, joint + 1) for first in (5, 9, 13, 17) for joint in range(first, first + 3)
]
_LINKS = np.array(
    [(21, 5), (22, 9), (23, 13), (24, 17), (1, 2), (2, 5), (2, 3), (3, 4), *_FINGER_BONES]
)
"""Pairs of joints. Those from 21 on are the heel of the hand."""
_HEEL = _KNUCKLES * (0.5, 0, 0) + (0, 0.015, 0)
_RADII = (
    np.array(
        [(18, 13)] * 4
        + [(19, 14), (10, 8), (13, 11), (11, 9)]
        + [(11, 9.8), (9.8, 8.8), (8.8, 7.6)] * 4
    )
    / 1000
)
SURFACES = np.array([1] * 8 + [number for number in range(2, 6) for _ in range(3)])
"""For each capsule: the palm and thumb are one surface, and each finger is its own."""


def joints_of(shape: Array) -> Array:
    """(moments, 21, 3) for shapes (moments, 7)."""
    curl, thumb, spread, bend = shape[:, :4], shape[:, 4], shape[:, 5], shape[:, 6]
    flexion = curl[..., None] * _FLEXION + bend[:, None, None]
    splay = (spread[:, None] * _SPREAD * (1 - curl))[..., None]
    level = np.cos(flexion)
    bones = np.stack([level * np.sin(splay), level * np.cos(splay), np.sin(flexion)], axis=-1)
    joints = np.zeros((len(shape), 5, 4, 3))
    joints[:, 1:, 1:] = np.cumsum(bones * _BONES[..., None], axis=2)
    joints[:, 1:] += _KNUCKLES[:, None]
    weights = np.maximum(1 - np.abs(2 * thumb[:, None] - np.arange(3)), 0)
    joints[:, 0] = np.einsum("mk,kjc->mjc", weights, _THUMBS)
    return np.concatenate([np.zeros((len(shape), 1, 3)), joints.reshape(-1, 20, 3)], axis=1)


def posed(shape: Array, axes: Array, wrist: Array, girth: float) -> tuple[Array, Array]:
    """The joints and the capsules' ends. The rows of `axes` are the hand's x, y and z."""
    heel = np.broadcast_to(_HEEL, (len(shape), 4, 3))
    points = np.concatenate([joints_of(shape), heel], axis=1) @ axes + wrist[:, None]
    radii = np.broadcast_to(girth * _RADII[..., None], (len(shape), *_RADII.shape, 1))
    return points[:, :21], np.concatenate([points[:, _LINKS], radii], axis=-1)
