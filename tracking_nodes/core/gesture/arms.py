"""A sleeve, a forearm and a shadow move with a hand. The hand is the fastest of them."""

import math
from itertools import permutations

import numpy as np

from tracking_nodes.core.gesture.activity import Activity
from tracking_nodes.core.gesture.free_hand import JOINED, FreeHand
from tracking_nodes.core.vision.colour_model import distance

_ARM, _BODY = 7.0, 12.0
"""Their reach, in widths of the hand."""
_THINNER = 0.6
_MOVING = 4.0
"""Widths a second."""
_FASTER = 1.25
_TRAILING = 0.12
"""Seconds after which what trails a hand is given up."""
_SAME_COLOUR = 0.7
_YOUNG = 0.7
_SAME_PLACE, _TOGETHER = 1.2, 3.5
_ONE_LIMB = 0.8
"""The share of the way between two patches that has moved, if they are one bare arm."""


def one_to_an_arm(
    hands: list[FreeHand], activity: Activity, time: float, seconds: float
) -> list[FreeHand]:
    """Those that remain. One that has slipped from its hand goes back to it, and keeps its id."""
    gone: set[FreeHand] = set()
    trailing, joined = set(), set()
    ranked = sorted(hands, key=lambda hand: (not hand.id, -hand.travelled))
    for hand, other in permutations(ranked, 2):
        gap = math.dist(hand.box.centre, other.box.centre) / max(hand.width, other.width)
        if hand in gone or other in gone or other.colour.hidden or gap > _ARM:
            continue
        alike = distance(hand.colour.model, other.colour.model) < _SAME_COLOUR
        two = alike and _are_two(hand, other)
        if two and gap < _TOGETHER:
            joined.add(hand)
        if gap < _SAME_PLACE and not hand.colour.hidden:
            # Two hands that cross come apart again by their velocities.
            if not two or hand.joined > 2 * JOINED:
                gone.add(other)
        elif not two and _leads(other, hand):
            bare = alike and activity.cover(hand.box.centre, other.box.centre) > _ONE_LIMB
            slipped = bare or (alike and _has_slipped(hand, other, time))
            lesser = not hand.id or (other.id and hand.travelled < other.travelled)
            if slipped and hand.id and not other.id:
                hand.take_over(other)
                gone.add(other)
            elif lesser and (bare or not alike):
                trailing.add(hand)
    for hand in ranked:
        hand.trailing = hand.trailing + seconds if hand in trailing else 0.0
        hand.joined = hand.joined + seconds if hand in joined else 0.0
    return [hand for hand in ranked if hand not in gone and hand.trailing < _TRAILING]


def is_outdone(hand: FreeHand, hands: list[FreeHand]) -> bool:
    """Whether it is a fold or a shadow on someone whose hand is larger, or has moved further."""
    for other in hands:
        set_out = math.dist(hand.origin, other.origin) < _BODY * other.width
        near = math.dist(hand.box.centre, other.box.centre) < _TOGETHER * other.width
        if other.id and (set_out or near):
            thinner = _THINNER * other.width > hand.width and other.effort > hand.effort / 2
            if thinner or (other.effort > _FASTER * hand.effort and not _are_peers(hand, other)):
                return True
    return False


def _are_peers(hand: FreeHand, other: FreeHand) -> bool:
    alike = distance(hand.colour.model, other.colour.model) < _SAME_COLOUR
    return (
        _are_two(hand, other)
        and (alike or hand.travelled > other.travelled / 2)
        and hand.likeness > 0.5
    )


def _leads(leader: FreeHand, hand: FreeHand) -> bool:
    fast, slow = (float(np.linalg.norm(one.velocity)) for one in (leader, hand))
    if fast < _MOVING * leader.width:
        return False
    along = float(leader.velocity @ hand.velocity) > 0.3 * fast * slow
    return hand.colour.hidden or (fast > _FASTER * slow and (along or slow < _MOVING * hand.width))


def _are_two(hand: FreeHand, other: FreeHand) -> bool:
    """Whether they set out side by side, and both have come some way."""
    width = max(hand.width, other.width)
    across, down = (abs(a - b) / width for a, b in zip(hand.origin, other.origin, strict=True))
    return across > max(_TOGETHER, 1.5 * down) and min(hand.travelled, other.travelled) > 2 * width


def _has_slipped(hand: FreeHand, other: FreeHand, time: float) -> bool:
    """Behind something, or on to a face that the hand has just passed."""
    recent = time - hand.moved < _YOUNG and time - other.born < _YOUNG
    return recent and (hand.colour.hidden or hand.likeness < 0.5)
