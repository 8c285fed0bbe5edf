"""Tells legs from hands in a scanner's plane, where each step would pass for a swipe."""

import math
from itertools import combinations

from tracking_nodes.core.gesture.wall_hand import WallHand

_THINNEST = 0.045
"""Metres: the least width of a leg."""
_STRIDE, _STEP = 0.7, 0.1
"""Metres: the most between two legs, and the least that each must have travelled."""


def mark_legs(hands: list[WallHand]) -> None:
    """Legs are two thick things close together that both move.

    One is often hidden behind another, so while there are any, all that is there counts as one.
    """
    if any(hand.walking for hand in hands) or any(_stride(*two) for two in combinations(hands, 2)):
        for hand in hands:
            hand.walking = True


def _stride(one: WallHand, other: WallHand) -> bool:
    return math.dist(one.motion.place, other.motion.place) < _STRIDE and all(
        leg.touching and leg.width > _THINNEST and leg.travelled > _STEP for leg in (one, other)
    )
