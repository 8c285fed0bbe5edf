"""One touch, from its press to its release."""

import math
import statistics
from collections import deque

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.touch.events import CLICK, DRAG, MOVE, RELEASE, Cursor, TouchEvent
from tracking_nodes.core.touch.screen import Place

_MAX_PLACES = 1000
"""Positions kept for a click's median, so that a touch that never ends takes bounded memory."""
_BASELINE = 0.02
"""The fewest seconds over which speed is measured: two scanners may report almost at once."""


class Stroke:
    """`metres` are places in the scanner's plane, and `place` the same in screen units."""

    def __init__(self, number: int, hand: str, stamp: int, metres: Place, place: Place) -> None:
        place = _on_screen(place)
        self.cursor = Cursor(number, place)
        self._hand = hand
        self._began = self._stamp = stamp
        self._origin = metres
        self._measured = stamp, place
        self._places = deque([place], maxlen=_MAX_PLACES)
        self._dragging = False

    def event(self, kind: str) -> TouchEvent:
        return TouchEvent(self.cursor.touch, kind, self.cursor.place, self._hand)

    def follow(
        self, stamp: int, metres: Place, place: Place, drag_distance: float
    ) -> list[TouchEvent]:
        """Off the screen, it slides along the edge."""
        before = self.cursor
        x, y = _on_screen(place)
        self.cursor = before._replace(place=(x, y))
        then, there = self._measured
        if (seconds := (stamp - then) / SECOND) >= _BASELINE:
            self._measured = stamp, (x, y)
            velocity = (x - there[0]) / seconds, (y - there[1]) / seconds
            gain = math.hypot(*velocity) - math.hypot(*before.velocity)
            self.cursor = Cursor(before.touch, (x, y), velocity, gain / seconds)
        self._stamp = stamp
        self._places.append((x, y))
        events = [self.event(MOVE)] if (x, y) != before.place else []
        if not self._dragging and math.dist(metres, self._origin) > drag_distance:
            self._dragging = True
            events.insert(0, self.event(DRAG))
        return events

    def lift(self, click_time: float) -> list[TouchEvent]:
        """A click lies at the median, since a finger slips as it lands and as it leaves."""
        events = [self.event(RELEASE)]
        if not self._dragging and self._stamp - self._began <= click_time * SECOND:
            x, y = map(statistics.median, zip(*self._places, strict=True))
            events.append(self.event(CLICK)._replace(place=(x, y)))
        return events


def _on_screen(place: Place) -> Place:
    x, y = (min(max(value, 0.0), 1.0) for value in place)
    return x, y
