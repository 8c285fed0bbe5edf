"""All the hands at a wall: scanners find them, and a camera follows them through shadows."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.geometry.box import Box
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.gesture.hand import NO_BOX, PALM, GestureEvent, Hand
from tracking_nodes.core.gesture.legs import mark_legs
from tracking_nodes.core.gesture.phrases import Limits
from tracking_nodes.core.gesture.scanner import ScanRegion, WallScanner
from tracking_nodes.core.gesture.wall_hand import WallHand
from tracking_nodes.core.gesture.wall_layout import WallCamera

_MOST = 40
_MISSES = 2
"""Scans that must miss a hand before its contact counts as overdue."""
_IN_SHADOW, _IN_SIGHT = 0.8, 3.0
"""Seconds for which a hand outlives its last scan: unseen, and while the camera follows it."""
_REMEMBERED = 0.8
"""Seconds for which a lifted hand is kept while it is unseen."""
_SAME_HAND, _STRAY = 0.2, 0.7
"""A new contact so near to where a hand may be is that hand: metres, and more for each second."""
_CHANGE = 40
"""The difference between two pictures, in grey levels, that is surely motion."""


class WallHands:
    def __init__(self, limits: Limits, ids: Iterator[str], scanner_from_wall: Pose) -> None:
        self.camera: WallCamera | None = None
        self.assumed = True
        """Whether nothing says that the plane is a wall. It might then lie above a floor."""
        self._limits, self._ids, self._scanner_from_wall = limits, ids, scanner_from_wall
        self._hands: list[WallHand] = []
        self._events: list[GestureEvent] = []
        self._periods: dict[WallScanner, float] = {}
        self._pictures: list[Array] = []

    def hands(self) -> tuple[Hand, ...]:
        return tuple(self._report(hand, hand.touching) for hand in self._hands if hand.id)

    def take_events(self) -> tuple[GestureEvent, ...]:
        events, self._events = self._events, []
        return tuple(events)

    def scan(
        self, scanner: WallScanner, regions: list[ScanRegion], wall_from_scanner: Pose
    ) -> None:
        time = scanner.time
        self._periods[scanner] = scanner.period
        matrix = wall_from_scanner.matrix
        turn, origin = matrix[:2, :2], matrix[:2, 3]
        regions = [one._replace(centre=turn @ one.centre + origin) for one in regions]
        for hand in self._hands:
            hand.advance(time)
        touching = [hand for hand in self._hands if hand.touching]
        pairs = _associate(touching, regions, time, scanner.period)
        for index, hand in enumerate(touching):
            if index in pairs:
                region, cost = regions[pairs[index][0]], pairs[index][1]
                hand.scan(region, time)
                hand.vote.cast(region.score, self._stir(hand, region.score), cost)
                continue
            place = (hand.place_at(time) - origin) @ turn
            clear = scanner.clearness(place, min(2 * hand.motion.error, 0.25))
            hand.missed += clear
            hand.vote.cast(cost=1.0 if clear else None)
        taken = {region for region, _ in pairs.values()}
        for index, region in enumerate(regions):
            if index not in taken and region.score and self._is_free(region):
                hand = WallHand(region, time, self._limits)
                hand.vote.cast(region.score, self._stir(hand, region.score))
                self._hands.append(hand)
        if self.assumed:
            mark_legs(self._hands)
        self._settle()

    def look(self, pixels: Array, camera: WallCamera, time: float) -> None:
        self.camera, self._pictures = camera, [*self._pictures[-1:], pixels]
        for hand in self._hands:
            hand.advance(time)
            if hand.id:
                hand.look(pixels, camera, time, hand.touching and not self._overdue(hand, 1.5))
        self._settle()

    def finish(self) -> None:
        """The scans have ended, and so has every stroke."""
        for hand in self._hands:
            hand.lift()
        self._settle()
        self._hands = []

    def _overdue(self, hand: WallHand, periods: float) -> bool:
        """Whether even the slowest scanner has had so many turns."""
        return hand.time - hand.scanned > periods * max(self._periods.values(), default=0.0)

    def _is_free(self, region: ScanRegion) -> bool:
        """Fingers that part, and a second scanner's side of a hand, are not another hand."""
        near = (h for h in self._hands if h.touching and h.scanned == h.time)
        alone = all(math.dist(h.motion.place, region.centre) > 0.75 * PALM for h in near)
        return alone and len(self._hands) < _MOST

    def _stir(self, hand: WallHand, score: float) -> float:
        """The camera's vote: how much the picture changed there."""
        if hand.vote.won or not score or not self.camera or len(self._pictures) < 2:
            return 0.0
        if not (seen := self.camera.pixel(hand.motion.place)):
            return 0.0
        size = (max(round(PALM * seen[1]), 1),) * 2
        before, after = (cv2.getRectSubPix(one, size, tuple(seen[0])) for one in self._pictures)
        return min(float(cv2.absdiff(before, after).mean()) * 4 / _CHANGE, 1.0)

    def _settle(self) -> None:
        for hand in list(self._hands):
            unscanned = hand.time - hand.scanned
            expired = unscanned > (_IN_SIGHT if hand.in_sight else _IN_SHADOW)
            if hand.touching and (expired or (hand.missed >= _MISSES and self._overdue(hand, 1.6))):
                hand.lift()
            if hand.vote.won and not hand.id:
                self._name(hand)
            if hand.id:
                verdicts = [] if hand.walking else hand.verdicts
                self._events += [
                    GestureEvent(self._report(hand, True), *verdict) for verdict in verdicts
                ]
                hand.verdicts.clear()
        self._hands = [hand for hand in self._hands if _lives(hand)]

    def _name(self, hand: WallHand) -> None:
        def gap(other: WallHand) -> float:
            return other.gap(hand.motion.place, hand.time)

        earlier = min((h for h in self._hands if h.id and not h.touching), key=gap, default=None)
        if earlier and gap(earlier) < _SAME_HAND + _STRAY * min(hand.time - earlier.scanned, 0.5):
            hand.succeed(earlier)
            self._hands.remove(earlier)
        else:
            hand.id = next(self._ids)

    def _report(self, hand: WallHand, placed: bool) -> Hand:
        place = hand.motion.place
        seen = self.camera.pixel(place) if self.camera else None
        box = _square(*seen) if seen else NO_BOX
        x, y, z = self._scanner_from_wall.apply(np.array([*place, 0.0])).tolist()
        position = (x, y, z) if placed else None
        return Hand(hand.id, hand.state, hand.vote.score, (place[0], place[1]), box, position)


def _square(pixel: Array, scale: float) -> Box:
    x, y = pixel.tolist()
    return Box.around(x, y, PALM * scale, PALM * scale)


def _lives(hand: WallHand) -> bool:
    if not hand.id:
        return hand.touching and not hand.vote.exits
    unseen = hand.time - max(hand.scanned, hand.pictured)
    return hand.touching or (unseen < _REMEMBERED and hand.time - hand.scanned < _IN_SIGHT)


def _associate(
    hands: list[WallHand], regions: list[ScanRegion], time: float, period: float
) -> dict[int, tuple[int, float]]:
    """By hand: its region, and a cost from 0 to 1."""
    if not hands or not regions:
        return {}
    gaps = np.array([[hand.gap(one.centre, time) for one in regions] for hand in hands])
    gates = np.array([hand.gate(period) for hand in hands])[:, None]
    rows, columns = linear_sum_assignment(np.where(gaps < gates, gaps, gates.max()))
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return {r: (c, float(gaps[r, c] / gates[r, 0])) for r, c in pairs if gaps[r, c] < gates[r, 0]}
