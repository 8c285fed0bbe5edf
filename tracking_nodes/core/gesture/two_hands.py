"""Rejects gestures that are part of what a person does with both hands, such as clapping."""

import math
from collections import deque

import numpy as np

from tracking_nodes.core.gesture.free_hand import FreeHand

_REACH = 14.0
"""Palm widths within which two hands may be one person's."""
_RECENT = 1.4
"""Seconds over which two hands' movements are compared."""
_ONE_ACTION = 0.9
"""Seconds within which two tracks' gestures are one, as of a hand and its forearm."""
_OPPOSED = 0.25
"""The share of a hand's sideways motion that the other must make the opposite way."""


class TwoHands:
    def __init__(self) -> None:
        self._trails: dict[FreeHand, deque[tuple[float, float]]] = {}
        """Times and sideways places. They outlive their hands, as two that meet become one."""
        self._last_gesture: tuple[float, FreeHand] | None = None

    def add(self, hands: list[FreeHand], time: float) -> None:
        for hand in hands:
            self._trails.setdefault(hand, deque()).append((time, hand.steady_centre[0]))
        for trail in self._trails.values():
            while trail and time - trail[0][0] > _RECENT:
                trail.popleft()
        self._trails = {hand: trail for hand, trail in self._trails.items() if trail}

    def allows(self, hand: FreeHand, time: float) -> bool:
        """Whether this hand's gesture counts. If so, it is noted."""
        last = self._last_gesture
        if last and time - last[0] < _ONE_ACTION and _one_person(hand, last[1]):
            return False
        if any(self._opposes(other, hand) for other in self._trails if _one_person(hand, other)):
            return False
        self._last_gesture = time, hand
        return True

    def _opposes(self, other: FreeHand, hand: FreeHand) -> bool:
        if not other.id or hand not in self._trails:
            return False
        times, places = np.transpose(self._trails[hand])
        own, its = np.diff(places), np.diff(np.interp(times, *np.transpose(self._trails[other])))
        return bool(own @ its < -_OPPOSED * own @ own)


def _one_person(one: FreeHand, other: FreeHand) -> bool:
    """Whether two different tracks are near and alike enough to be one person's."""
    near = math.dist(one.centre, other.centre) < _REACH * one.width
    return one is not other and near and 0.5 < one.width / other.width < 2
