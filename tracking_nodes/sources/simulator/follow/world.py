"""The true state of a scenario as time passes, with a robot that obeys its last command."""

import cmath
import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.sources.simulator.follow.scenario import HIDDEN_FOR, PersonScript, Scenario
from tracking_nodes.sources.simulator.scanner import wall_ranges

TICK = 0.1
ROBOT_RADIUS, PERSON_RADIUS = 0.25, 0.25
SCANNER_AHEAD = 0.1
SET_OFF = 2.0
"""Seconds for which everyone stands."""

_ACCELERATION, _BRAKING, _TURN_ACCELERATION = 1.5, 2.0, 5.0
"""The base's own limits, in m/s² and rad/s²."""
_LEG_RADIUS, _HIP, _STRIDE = 0.06, 0.1, 1.1
"""Metres: a shin, from the body's middle to a leg, and two steps."""
_WALKER_ACCELERATION = 1.2
_SLOW_FROM, _WAIT_FROM = 2.0, 3.2
"""Metres from the robot at which the leader slows down, and stands."""
_FROM_ROBOT, _FROM_PERSON = 0.6, 0.55
"""Metres between centres within which a walker steps no nearer."""


class SimulatedWalker:
    def __init__(self, part: PersonScript, phase: float) -> None:
        self.part, self._phase, self._pause = part, phase, part.pause
        self.along = self.speed = 0.0
        self._aside = 0j
        self.place, self._heading = part.way.at(0), part.way.heading(0)

    @property
    def legs(self) -> list[complex]:
        swing = _STRIDE / 4 * min(self.speed / 0.7, 1)
        swing *= math.sin(self._phase + math.tau * self.along / _STRIDE)
        return [self.place + side * self._heading * complex(swing, _HIP) for side in (-1, 1)]

    def walk(self, speed: float, robot: complex) -> None:
        way = self.part.way
        if self._pause > 0 and self.along > way.length / 2 - 0.3:
            self._pause, speed = self._pause - TICK, 0.0
        speed = min(speed, math.sqrt(_WALKER_ACCELERATION * (way.length - self.along)))
        most = _WALKER_ACCELERATION * TICK
        self.speed = min(max(speed, self.speed - most), self.speed + most)
        if not self.speed:
            return
        along = min(self.along + self.speed * TICK, way.length)
        place = way.at(along) + self._aside
        # They go round the robot, but do not get out of its way.
        least, apart = min(_FROM_ROBOT, abs(self.place - robot)), max(abs(place - robot), 1e-6)
        step = (place - robot) * max(least / apart - 1, 0.0)
        self._aside += step
        self.along, self.place, self._heading = along, place + step, way.heading(along)

    def make_way(self, other: complex, robot: complex) -> None:
        """Steps aside, so that two bodies never overlap."""
        if (apart := abs(self.place - other)) < _FROM_PERSON:
            step = (self.place - other) * (_FROM_PERSON / max(apart, 1e-6) - 1)
            if abs(self.place + step - robot) > _FROM_ROBOT:
                self._aside, self.place = self._aside + step, self.place + step


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.ticks = scenario, 0
        self._random = np.random.default_rng([20, scenario.seed])
        parts = (scenario.leader, *scenario.others)
        self.people = [SimulatedWalker(part, self._random.uniform(0, math.tau)) for part in parts]
        self.leader = self.people[0]
        self.place, self.yaw = 0j, 0.0
        self.odometry = 0j, 0.0
        self.command = self.velocity = self._pending = 0.0, 0.0
        self.clearance = math.inf
        """The least there has been between the robot's outline and anything else's."""
        self._hidden_since: float | None = None

    @property
    def time(self) -> float:
        return self.ticks * TICK

    @property
    def hiding(self) -> bool:
        return self._hidden_since is not None and self.time - self._hidden_since < HIDDEN_FOR - 1e-6

    @property
    def walls(self) -> Array:
        walls, door = self.scenario.walls, self.scenario.door
        return np.vstack([walls, door]) if self.hiding and door is not None else walls

    def advance(self) -> None:
        """One tick. A command reaches the wheels a tick after it was given."""
        self.ticks += 1
        self._roll(*self._pending)
        self._pending = self.command
        if self.time > SET_OFF:
            self._walk()
        if self._hidden_since is None and self.leader.along >= self.scenario.hide_at:
            self._hidden_since = self.time
        start, end = self.walls.T
        share = ((self.place - start) / (end - start)).real.clip(0, 1)
        gaps = [abs(one.place - self.place) - PERSON_RADIUS for one in self.people]
        gaps.append(np.abs(start + share * (end - start) - self.place).min())
        self.clearance = min(self.clearance, float(min(gaps)) - ROBOT_RADIUS)

    def cast(self, directions: Array, delays: Array) -> Array:
        """The true ranges of a scan."""
        heading = cmath.exp(1j * self.yaw)
        origin, back = self.place + SCANNER_AHEAD * heading, (heading * directions @ (1, 1j)).conj()
        # As each ray sees them: it runs along the real axis.
        start, end = ((self.walls[:, side, None] - origin) * back for side in (0, 1))
        legs = (np.array([leg for one in self.people for leg in one.legs])[:, None] - origin) * back
        with np.errstate(invalid="ignore"):
            to_legs = legs.real - np.sqrt(_LEG_RADIUS**2 - legs.imag**2)
        ranges = np.vstack([to_legs, wall_ranges(start, end)])
        ranges = np.where(ranges > 0, ranges, np.inf)
        dark = self.hiding and self.scenario.door is None
        return np.where(dark & (ranges.argmin(axis=0) < 2), np.inf, ranges.min(axis=0))

    def _roll(self, speed: float, turn_rate: float) -> None:
        v, w = self.velocity
        v = min(max(speed, v - _BRAKING * TICK), v + _ACCELERATION * TICK)
        w = min(max(turn_rate, w - _TURN_ACCELERATION * TICK), w + _TURN_ACCELERATION * TICK)
        self.velocity = v, w
        self.place, self.yaw = _moved(self.place, self.yaw, v, w)
        scale, turn_scale = self._random.normal((1.01, 0.98), (0.02, 0.03)).tolist()
        self.odometry = _moved(*self.odometry, v * scale, w * turn_scale)

    def _walk(self) -> None:
        leader = self.leader
        gap = abs(leader.place - self.place)
        share = min(max((_WAIT_FROM - gap) / (_WAIT_FROM - _SLOW_FROM), 0.0), 1.0)
        leader.walk(leader.part.speed * (1.0 if self.hiding else math.sqrt(share)), self.place)
        for one in self.people[1:]:
            if leader.along >= one.part.cue:
                one.walk(one.part.speed, self.place)
            one.make_way(leader.place, self.place)


def _moved(place: complex, yaw: float, speed: float, turn_rate: float) -> tuple[complex, float]:
    turn = turn_rate * TICK
    return place + speed * TICK * cmath.exp(1j * (yaw + turn / 2)), yaw + turn
