"""All the hands before a camera that works alone."""

import math
from collections.abc import Iterator

import cv2

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.drawing import canvas_of
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.gesture import labels
from tracking_nodes.core.gesture.activity import Activity
from tracking_nodes.core.gesture.arms import is_outdone, one_to_an_arm
from tracking_nodes.core.gesture.blobs import seeds_of
from tracking_nodes.core.gesture.free_hand import FreeHand
from tracking_nodes.core.gesture.hand import GestureEvent, Hand
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.gesture.steadiness import Steadiness

_PIXELS = 480 * 360
"""The most that the working picture has."""
_MOST = 8
_HIDDEN_FOR, _IDLE_FOR = 0.7, 10.0
_GAP = 1.0
"""Seconds between pictures across which nothing is followed."""


class FreeHands:
    def __init__(self, limits: Limits, ids: Iterator[str], facing: bool) -> None:
        """`facing` says that the camera faces the user, whose right is then on its left."""
        self._limits, self._ids, self._facing = limits, ids, facing
        self.steadiness = Steadiness()
        self._hands: list[FreeHand] = []
        self._events: list[GestureEvent] = []
        self._activity: Activity | None = None
        self._time, self._gain = -math.inf, 1.0
        self._shape: tuple[int, ...] = ()

    def hands(self) -> tuple[Hand, ...]:
        return tuple(self._report(hand) for hand in self._hands if hand.id)

    def take_events(self) -> tuple[GestureEvent, ...]:
        events, self._events = self._events, []
        return tuple(events)

    def look(self, image: Array, time: float) -> None:
        if (seconds := time - self._time) <= 0:
            return
        fresh = image.shape != self._shape or seconds > _GAP
        if fresh:
            self.finish()
        self._time, self._shape = time, image.shape
        self._gain = min(math.sqrt(_PIXELS / (image.shape[0] * image.shape[1])), 1.0)
        method = cv2.INTER_AREA if self._gain < 0.5 else cv2.INTER_LINEAR
        pixels = canvas_of(
            cv2.resize(image, None, fx=self._gain, fy=self._gain, interpolation=method)
        )
        if self._facing and not fresh:
            # One that faces a screen is fixed, and what scrolls there would pass for its turning.
            self.steadiness.update(pixels, seconds)
        if not self.steadiness.steady:
            self._hands, self._activity = [], None
            return
        if fresh or self._activity is None:
            self._activity = Activity(pixels)
            return
        self._activity.update(pixels, seconds, [hand.box for hand in self._hands if hand.id])
        for hand in self._hands:
            hand.follow(pixels, self._activity, time, seconds)
        self._settle(self._activity, seconds)
        sense = -1 if self._facing else 1
        taken = [hand.box for hand in self._hands if not hand.colour.hidden]
        for blob in seeds_of(pixels, self._activity, taken)[: _MOST - len(self._hands)]:
            self._hands.append(FreeHand(pixels, blob, time, seconds, self._limits, sense))

    def finish(self) -> None:
        for hand in self._hands:
            hand.end()
            self._collect(hand)
        self._hands = []

    def _settle(self, activity: Activity, seconds: float) -> None:
        kept = []
        for hand in one_to_an_arm(self._hands, activity, self._time, seconds):
            if hand.confirmed and not hand.id and not hand.trailing:
                hand.id = next(self._ids)
            patience = _IDLE_FOR if hand.id else _HIDDEN_FOR
            lost = self._time - hand.seen > _HIDDEN_FOR or self._time - hand.moved > patience
            if lost or hand.vote.exits:
                hand.end()
            else:
                kept.append(hand)
            self._collect(hand)
        self._hands = kept

    def _collect(self, hand: FreeHand) -> None:
        if hand.id:
            hand.verdicts = [] if hand.verdicts and is_outdone(hand, self._hands) else hand.verdicts
            self._events += [
                GestureEvent(self._report(hand), *verdict) for verdict in hand.verdicts
            ]
            hand.verdicts.clear()

    def _report(self, hand: FreeHand) -> Hand:
        box = Box(*(value / self._gain for value in hand.box))
        state = labels.HIDDEN if hand.colour.hidden else labels.SEEN
        x, y = hand.place
        return Hand(hand.id, state, hand.vote.score, (x / self._gain, y / self._gain), box)
