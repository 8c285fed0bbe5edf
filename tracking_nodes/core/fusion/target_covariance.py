"""The covariances of a tracked object's centre and velocity, fitted to KITTI's labelled objects."""

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.fusion.fused import TrackedObject
from tracking_nodes.core.fusion.track import PERSON

_CENTRE_SIGMA = 0.12
"""Metres along each axis, for any object: limbs move, and rings miss its top and its underside."""
_HIDDEN, _HIDDEN_IF_LABELLED = 0.14, 0.08
"""The sigma of the middle as a share of the length, since the far side is hidden. A label tells
the usual size, which fills some of that in."""
_VELOCITY_GAIN = 0.45
"""On the filter's sigma, whose process noise is sized to keep hold of the sharpest manoeuvres."""


def covariances(one: TrackedObject, of_filter: Array) -> tuple[Array, Array]:
    """Of the centre (3, 3) and the horizontal velocity (2, 2). `of_filter` is its track's."""
    # A `person` may be so by the LiDAR alone, and then the box is not completed.
    hidden = (_HIDDEN_IF_LABELLED if one.label not in ("", PERSON) else _HIDDEN) * one.size[0]
    centre = _CENTRE_SIGMA**2 * np.eye(3)
    centre[:2, :2] += of_filter[:2, :2] + hidden**2 * np.eye(2)
    return centre, _VELOCITY_GAIN**2 * of_filter[2:, 2:]
