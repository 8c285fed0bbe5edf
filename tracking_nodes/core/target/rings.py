"""Tells a circle's two poses apart by a ring on its face, such as a rim's inner edge."""

from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.target.patch import Patch
from tracking_nodes.core.target.shape import in_space, unit_circle

_RADII = np.linspace(0.25, 0.9, 66)
"""Shares of the target's radius at which a ring is sought. They stop short of its own edge."""
_SPOKES = 48
"""Samples round each radius. Their mean keeps a centred ring, and averages texture away."""
_MIN_RING_SHARE = 0.6
"""The least share of the edges at one radius that must run all round, for it to be a ring."""
_WEIGHT = 40.0
"""The cost, in chi-square, of a pose that blurs the ring entirely. More trusts rings sooner."""


def ring_costs(patch: Patch, poses: Sequence[Array], radius: float) -> list[float]:
    """Perspective moves an inner ring off the ellipse's middle, so only one pose sees it centred.

    The costs are equal if there is no ring.
    """
    points = (radius * _RADII[:, None, None] * unit_circle(_SPOKES)).reshape(-1, 2)
    sharpness, ringed = [], False
    for pose in poses:
        light, seen = patch.sample(patch.project(in_space(pose, points)).reshape(-1, _SPOKES, 2))
        light = light[:, seen.all(axis=0)]
        if light.shape[1] < _SPOKES * 0.6:
            return [0.0] * len(poses)
        steps = light[3:] - light[:-3]
        shared = np.sum(steps.mean(axis=1) ** 2, axis=1)
        at = int(shared.argmax())
        ringed |= shared[at] > _MIN_RING_SHARE * np.sum(steps[at] ** 2, axis=1).mean()
        sharpness.append(float(np.sum(shared[max(at - 8, 0) : at + 9])))
    return [_WEIGHT * (1 - one / max(sharpness)) if ringed else 0.0 for one in sharpness]
