"""Tells legs from hands in a scanner's plane, where each step would pass for a swipe."""

import math
from itertools import combinations

from tracking_nodes.core.gesture.wall_hand import WallHand

_THINNEST = 0.045
_STRIDE, _STEP = 0.7, 0.1
_LEAP = 1.0
"""How far from where it was lost a leg may turn up."""


def mark_legs(hands: list[WallHand]) -> None:
    """Legs are two thick things close together that both move, and whatever continues them."""
    for one, other in combinations(hands, 2):
        gap = math.dist(one.motion.place, other.motion.place)
        if (one.walking or other.walking) and gap < _LEAP:
            one.walking = other.walking = True
        elif gap < _STRIDE and min(one.width, other.width) > _THINNEST:
            both_move = min(one.travelled, other.travelled) > _STEP
            one.walking = other.walking = both_move and one.touching and other.touching
