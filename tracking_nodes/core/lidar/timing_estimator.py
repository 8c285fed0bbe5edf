"""Finds a scanner's timing in the robot's first turns, for every node that deskews scans.

Two scans that are deskewed with the true order of rays have one shape. With the true place of the
stamp they also lie on each other, where odometry has put them.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.lidar.planar_icp import align
from tracking_nodes.core.lidar.timing import AUTO, TIMINGS, duration, stated_timing
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Scan

_WINDOW = SECOND
"""How far apart two scans may be. Over longer, odometry drifts and the view changes."""
_TELLING = 0.02
"""Radians by which a wrong timing has to part two scans. Less is lost in the noise of ranges."""
_PLENTY = 40
"""Points in a scan that gets a full vote."""
_WORST_TURN = 0.1
"""Radians between two scans, after odometry, that cost a timing one vote."""
_ORDER_HEAD_START, _STAMP_HEAD_START = 0.05, 0.3
"""Votes for what the message states. Odometry's own errors blur the stamp more than the order."""
_DECISIVE = 1.0
"""A lead in votes that rules another timing out."""
_MOST_BALLOTS = 300
"""Timings that are still level by then are not worth telling apart."""


class _View(NamedTuple):
    stamp: int
    yaw: float
    turn: float
    deskew: Callable[[str], Array]

    def contrast(self, other: "_View") -> float:
        """In a steady turn two scans are bent alike, except in the wedge between their seams."""
        wedge = min(abs(math.remainder(self.yaw - other.yaw, math.tau)), 1.0)
        return abs(self.turn - other.turn) + wedge * min(abs(self.turn), abs(other.turn))


class TimingEstimator:
    def __init__(self) -> None:
        self._orders = {timing.order: 0.0 for timing in TIMINGS.values()}
        self._stamps = dict.fromkeys(TIMINGS, 0.0)
        self._views: deque[_View] = deque(maxlen=100)
        self._ballots = 0

    def timing(self, scan: Scan, given: str = AUTO) -> str:
        """`given` if it names one, else the best so far."""
        if given in TIMINGS:
            return given
        stated = stated_timing(scan)
        order = _leader(self._orders, TIMINGS[stated].order, _ORDER_HEAD_START)
        rivals = {name: v for name, v in self._stamps.items() if TIMINGS[name].order == order}
        usual = TIMINGS[stated]._replace(order=order)
        favourite = next((name for name in rivals if TIMINGS[name] == usual), "")
        return _leader(rivals, favourite, _STAMP_HEAD_START)

    def forget_scans(self) -> None:
        """For when the fixed frame starts anew. The scanner is the same, so the votes stand."""
        self._views.clear()

    def observe(
        self, scan: Scan, yaw: float, rate: float, deskew: Callable[[str], Array], odometry: bool
    ) -> None:
        """`deskew` gives the scan's points (n, 2) in a fixed frame, by the name of a timing.

        `yaw` and `rate` are the robot's. Only `odometry` other than the scans' own shows where
        in the sweep the stamp lies.
        """
        open_question = len(self._stamps if odometry else self._orders) > 1
        if not open_question or not duration(scan) or self._ballots >= _MOST_BALLOTS:
            self._views.clear()
            return
        view = _View(scan.stamp, yaw, rate * duration(scan), cache(deskew))
        while self._views and self._views[0].stamp < scan.stamp - _WINDOW:
            self._views.popleft()
        other = max(self._views, key=view.contrast, default=view)
        self._views.append(view)
        if view.contrast(other) > _TELLING:
            # In a steady turn, another stamp turns both scans alike.
            self._vote(view, other, odometry and abs(view.turn - other.turn) > _TELLING)

    def _vote(self, view: _View, other: _View, on_stamp: bool) -> None:
        self._ballots += 1
        fits = {name: align(view.deskew(name), other.deskew(name)) for name in self._stamps}
        weight = min(len(view.deskew(next(iter(fits)))) / _PLENTY, 1)
        for order in self._orders:
            names = [name for name in fits if TIMINGS[name].order == order]
            self._orders[order] += weight * max(fits[name].overlap for name in names)
            for name in names if on_stamp else ():
                self._stamps[name] -= weight * min(abs(fits[name].turn) / _WORST_TURN, 1)
        self._orders = _contenders(self._orders)
        self._stamps = {
            name: votes
            for order in self._orders
            for name, votes in _contenders(
                {name: v for name, v in self._stamps.items() if TIMINGS[name].order == order}
            ).items()
        }


def _leader(votes: Mapping[str, float], favourite: str, head_start: float) -> str:
    return max(votes, key=lambda name: votes[name] + head_start * (name == favourite))


def _contenders(votes: Mapping[str, float]) -> dict[str, float]:
    least = max(votes.values()) - _DECISIVE
    return {name: total for name, total in votes.items() if total > least}
