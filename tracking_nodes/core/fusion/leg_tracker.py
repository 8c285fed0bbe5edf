"""Finds people in a planar scan, and follows each by its legs or its torso.

Legs swing, so they are followed by their middle and not by an outline, and from the scan's own
returns, since columns are too coarse to tell a shin from a chair's leg.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.constant_velocity import motion_model, planar_filter
from tracking_nodes.core.fusion.legs import Bodies, find_bodies
from tracking_nodes.core.fusion.person_evidence import (
    CROWDED,
    NEITHER,
    STANDING,
    WALKING,
    PersonEvidence,
)
from tracking_nodes.core.fusion.segments import Segments
from tracking_nodes.core.geometry.pose import Pose

_ACCELERATION = 1.0
"""The density of the white noise that drives a walker's velocity, in m/s over root seconds."""
_INITIAL_SPEED_SIGMA = 1.0
"""m/s: a walking pace."""
_SIGMA_WHOLE, _SIGMA_ONE_LEG = 0.08, 0.18
"""Metres from a body's centre (1 sigma): to the middle of two legs or a torso, and to one leg."""
_SPAN_SIGMA = 0.4
"""Metres between two legs (1 sigma)."""
_LEG_GAIN = 3.0
"""The log-likelihood ratio of a solid leg over clutter. It sets the gate too."""
_WIDEST_SIGMA = 0.5
"""Metres. A cap on a prediction's sigma, so that a hidden person does not take a stranger."""
_REACH = 0.55
"""Metres from a person's middle within which returns may be their own."""
_TRIAL = 0.35
"""Seconds for which a candidate that is not yet a person may go unseen."""
_FAINT = 0.75
"""Of a solid leg. Less than this keeps a person for only twice as long as nothing would."""
_SETTLED = 1.5
"""Seconds after which a candidate is a thing of its own, and no stray leg of someone else."""
_LOOK_BACK = 0.7
"""Seconds over which motion is judged: about one step."""
_STEP, _SAME_PLACE = 0.2, 0.15
"""Metres: the least travel in that time, and how near a return must be to be the same thing."""
_TURN_ERROR = 0.04
"""Radians by which odometry may misplace a bearing in that time, so far things seem to move."""
_SWING = 0.12
"""Metres by which two legs must move against each other in that time to show a gait."""
_STEADY, _SAME_WALL = 0.7, 0.1
"""Travel counts if this share of the background stays within so many metres of where it was."""
_FEWEST_ON_WALLS = 15
"""Samples of the background for that test. With fewer, travel counts if there is odometry."""
_TRODDEN, _SPECK = 0.7, 8
"""Metres from a person within which fewer returns than this are grass or the edge of a leg."""


class _Scan(NamedTuple):
    time: float
    returns: KDTree


class _Seen(NamedTuple):
    scan: _Scan
    place: Array
    span: float
    """How far apart the legs were, if both were plain; else NaN."""


class Walker:
    """A candidate for a person, in the fixed frame."""

    def __init__(self, place: Array) -> None:
        self.filter = planar_filter(place, _SIGMA_ONE_LEG**2, _INITIAL_SPEED_SIGMA)
        self.evidence = PersonEvidence()
        self.age = self.unseen = 0.0
        self.faint = 0.0
        """Seconds since more was seen of it than grass would show."""
        self.points = np.zeros((0, 2))
        """Its returns in the last scan, from the sensor."""
        self._since_whole = math.inf
        self._trail: deque[_Seen] = deque()

    @property
    def is_settled(self) -> bool:
        """A post that has long been seen keeps its returns from a person who has gone."""
        return self.evidence.is_person or self.age > _SETTLED

    def see(self, bodies: Bodies, body: int, origin: Array, scan: _Scan) -> None:
        place = bodies.centres[body] + origin
        sigma = _SIGMA_WHOLE if bodies.whole[body] else _SIGMA_ONE_LEG
        self.filter.update(place, sigma**2 * np.eye(2))
        self.faint = 0.0 if bodies.solid[body] >= _FAINT else self.faint
        whole = bodies.whole[body] and bodies.solid[body] >= 1
        self._since_whole = 0.0 if whole else self._since_whole + self.unseen
        self.points, self.unseen = bodies.points_of(body), 0.0
        plain = bodies.plain[body] and bodies.solid[body] > 1.8 and bodies.spans[body]
        self._trail.append(_Seen(scan, place, abs(bodies.spans[body]) if plain else math.nan))
        while scan.time - self._trail[0].scan.time > 2 * _LOOK_BACK:
            self._trail.popleft()

    def carry(self, new_from_old: Pose) -> None:
        """Moves it into another frame, in which its velocity is not known."""
        place = new_from_old.apply(np.array([*self.filter.x[:2], 0.0]))[:2]
        self.filter = planar_filter(place, _SIGMA_ONE_LEG**2, _INITIAL_SPEED_SIGMA)
        self._trail.clear()

    def was_not(self, parts: Array) -> Array:
        """At which places something else stood, a moment ago or for as long as it remembers."""
        if not self._trail:
            return np.zeros(len(parts), bool)
        first, middle, last = (
            (np.hypot(*(parts - seen.place).T) > _REACH)
            & (seen.scan.returns.query(parts)[0] < _SAME_PLACE)
            for seen in (self._trail[0], self._trail[len(self._trail) // 2], self._trail[-1])
        )
        return last | (first & middle)

    def swings(self) -> bool:
        """Whether its legs have parted and closed again, which needs no odometry to see."""
        spans = np.array([span for _, _, span in self._trail if span > 0])
        if len(spans) < max(0.5 * len(self._trail), 4):
            return False
        parted, closed = spans - np.minimum.accumulate(spans), np.maximum.accumulate(spans) - spans
        return bool(min(parted.max(), closed.max()) > _SWING)

    def travels(self, past: _Scan, returns: KDTree) -> bool:
        """Whether it has left one place empty, and stands where nothing stood."""
        scan, then, _ = next(one for one in self._trail if one.scan.time >= past.time)
        place = self._trail[-1].place
        return bool(
            scan.time - past.time < _LOOK_BACK / 2
            and self._since_whole < _LOOK_BACK
            and math.dist(then, place) > _STEP + _TURN_ERROR * math.hypot(*self.points[0])
            and returns.query(then)[0] > _SAME_PLACE
            and past.returns.query(place)[0] > _SAME_PLACE
        )


class LegTracker:
    def __init__(self) -> None:
        self._walkers: list[Walker] = []
        self._past: deque[_Scan] = deque()
        self._now = 0.0

    def carry(self, new_from_old: Pose) -> None:
        self._past.clear()
        for one in self._walkers:
            one.carry(new_from_old)

    def update(
        self, points: Array, origin: Array, seconds: float, has_odometry: bool, keep_for: float
    ) -> list[Walker]:
        """The people, seen or not. `points` are from `origin`, and both are only x and y."""
        self._now += seconds
        transition, noise = motion_model(seconds, _ACCELERATION, 2)
        for one in self._walkers:
            one.filter.predict(F=transition, Q=noise)
            one.unseen, one.points = one.unseen + seconds, points[:0]
            one.age, one.faint = one.age + seconds, one.faint + seconds
        self._walkers = [
            one
            for one in self._walkers
            if max(one.unseen, one.faint / 2)
            <= (keep_for if one.evidence.is_person else max(_TRIAL, seconds))
        ]
        if seconds > 0 and (bodies := find_bodies(points)):
            seen = self._associate(bodies, origin)
            scan = _Scan(self._now, KDTree(bodies.points + origin))
            for one, body in seen.items():
                one.see(bodies, body, origin, scan)
            self._judge(seen, bodies, scan.returns, has_odometry, seconds)
        return [one for one in self._walkers if one.evidence.is_person]

    def _associate(self, bodies: Bodies, origin: Array) -> dict[Walker, int]:
        """Each one's body. Settled ones choose first, and what is left starts new candidates."""
        prior = _LEG_GAIN * bodies.solid - np.abs(bodies.spans) ** 2 / (2 * _SPAN_SIGMA**2)
        rows = [(*one.filter.x[:2], one.filter.P[0, 0], one.is_settled) for one in self._walkers]
        table = np.array(rows).reshape(-1, 4)
        variances = np.minimum(table[:, 2:3], _WIDEST_SIGMA**2)
        variances = variances + np.where(bodies.whole, _SIGMA_WHOLE, _SIGMA_ONE_LEG) ** 2
        gains = prior - cdist(table[:, :2] - origin, bodies.centres) ** 2 / (2 * variances)
        gains -= 0.5 * np.log(variances / _SIGMA_ONE_LEG**2).clip(0)
        for k, one in enumerate(self._walkers):
            if one.evidence.is_person:
                (near,) = np.nonzero(gains[k] > 0)
                ends = (bodies.centres[near] + origin) @ (1, 1j) + bodies.spans[near] * [
                    [-0.5],
                    [0.5],
                ]
                foreign = one.was_not(np.column_stack([ends.real.ravel(), ends.imag.ravel()]))
                gains[k, near[foreign.reshape(2, -1).any(axis=0)]] = 0
        walkers, offers = np.nonzero(gains > 0)
        order = np.lexsort((-gains[walkers, offers], -table[walkers, 3]))
        parts, used = bodies.parts.tolist(), set[int]()
        seen: dict[Walker, int] = {}
        for k, body in zip(walkers[order].tolist(), offers[order].tolist(), strict=True):
            if self._walkers[k] not in seen and used.isdisjoint(parts[body]):
                seen[self._walkers[k]] = body
                used.update(parts[body])
        for body in np.argsort(-prior).tolist():
            if bodies.solid[body] >= 1 and bodies.free[body] and used.isdisjoint(parts[body]):
                self._walkers.append(Walker(bodies.centres[body] + origin))
                seen[self._walkers[-1]] = body
                used.update(parts[body])
        return seen

    def _judge(
        self,
        seen: dict[Walker, int],
        bodies: Bodies,
        returns: KDTree,
        has_odometry: bool,
        seconds: float,
    ) -> None:
        self._past.append(_Scan(self._now, returns))
        while len(self._past) > 1 and self._now - self._past[1].time >= _LOOK_BACK:
            self._past.popleft()
        past = self._past[0]
        walls = returns.data[bodies.background][::2]
        steady = has_odometry
        if len(walls) >= _FEWEST_ON_WALLS:
            steady = bool(np.mean(past.returns.query(walls)[0] < _SAME_WALL) > _STEADY)
        for one in self._walkers:
            gain, body = NEITHER, seen.get(one)
            if body is not None and bodies.plain[body]:
                travels = steady and one.travels(past, returns)
                walks = travels or one.swings()
                if (walks or bodies.stands[body]) and bodies.is_alone(body):
                    gain = WALKING if walks else STANDING
                elif travels:
                    gain = CROWDED
            one.evidence.add(gain, seconds)


def cut_out(segments: Segments, people: list[Walker]) -> tuple[Segments, dict[Walker, int]]:
    """With a segment for each person who was seen; and one of each person's columns, or -1."""
    seen, columns = [one for one in people if len(one.points)], dict.fromkeys(people, -1)
    if not seen or not len(segments):
        return segments, columns
    places = np.array([one.points.mean(axis=0) for one in seen])
    numbers = segments.numbers.copy()
    for k, one in enumerate(seen):
        members = cdist(one.points, segments.columns.xy).argmin(axis=1)
        numbers[members], columns[one] = len(segments) + k, int(members[len(members) // 2])
    rest = segments.regrouped(numbers)
    near = cdist(rest.footprints[:, :2], places).min(axis=1) < _TRODDEN
    specks = near & (rest.count < _SPECK) & (rest.given < len(segments))
    numbers[specks[rest.numbers]] = -1
    return segments.regrouped(numbers), columns
