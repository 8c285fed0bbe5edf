"""Pure pursuit of the person's trail, with a speed from which the robot can always stop."""

import cmath
import math

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.following.parameters import FollowerParameters
from tracking_nodes.core.following.result import Velocity

_SPACING = 0.15
"""Metres between the points of a trail."""
_LONGEST_TRAIL = 200
"""Points, which is 30 m."""
_LOOKAHEAD = 1.0
"""Metres to the point that is steered for. More cuts corners; less weaves."""
_GAP_GAIN, _TURN_GAIN = 1.2, 2.0
"""Per second: speed by the error in distance, and turn rate by that in bearing."""
_DEAD_BAND = 0.08
"""Metres and radians of error that do not move a standing robot, so that it does not fidget."""
_REACTION = 0.25
"""Seconds from a scan to the start of braking."""
_SIDE_MARGIN, _COMFORT = 0.1, 0.25
"""Metres beside the robot: that must be free, and that it steers to keep free."""
_DETOURS = np.radians([0, *(side * step for step in range(8, 129, 8) for side in (1, -1))])
"""Bearings from the trail that are tried in turn. Only the last lead away from what is near."""
_PAUSE = 1.0
"""Seconds for which a blocked robot stands before it turns towards a free way."""


class PersonTrail:
    """Where the person has walked and the robot has yet to, since that way is known to be free."""

    def __init__(self) -> None:
        self.places: list[complex] = []

    def aim(self, robot: complex, person: complex) -> complex:
        places = self.places
        if not places or abs(person - places[-1]) >= _SPACING:
            places.append(person)
        passed = [k for k, place in enumerate(places) if abs(place - robot) < _LOOKAHEAD]
        del places[: max(passed[-1] + 1 if passed else 0, len(places) - _LONGEST_TRAIL)]
        # A person who has come back towards the robot is not followed the long way round.
        while places and abs(places[0] - robot) > abs(person - robot):
            del places[0]
        return places[0] if places else person


class Controller:
    """Places are in the robot's frame."""

    def __init__(self) -> None:
        self.velocity = Velocity()
        self._blocked_for = 0.0

    def stop(self) -> None:
        self.velocity = Velocity()

    def drive(
        self,
        person: complex,
        person_velocity: complex,
        aim: complex,
        obstacles: Array,
        seconds: float,
        settings: FollowerParameters,
    ) -> bool:
        """Sets `velocity`. False if an obstacle has stopped the robot."""
        last, gap = self.velocity, abs(person) - settings.distance
        receding = (person_velocity * person.conjugate()).real / max(abs(person), 1e-6)
        wanted = min(max(receding + _GAP_GAIN * gap, 0.0), settings.max_speed)
        if gap < -2 * _DEAD_BAND or (not last.speed and gap < _DEAD_BAND):
            wanted = 0.0
        bearing = _steer(aim, obstacles, settings) if wanted else cmath.phase(person)

        # The way is checked straight on, and along the chord of the turn that is being made.
        ways = np.array([0.0, last.turn_rate * _REACTION])
        radius = settings.robot_radius + _SIDE_MARGIN
        room = _free(obstacles, ways, radius).min() + _SIDE_MARGIN - settings.stop_distance
        braking = settings.max_acceleration
        needed = last.speed**2 / (2 * braking)
        blocked = bool(wanted or last.speed) and room <= max(needed, 0.0 if last.speed else 0.05)
        self._blocked_for = self._blocked_for + seconds if blocked else 0.0
        if blocked and (self._blocked_for < _PAUSE or abs(bearing) < _DEAD_BAND or last.speed):
            self.stop()
            return False

        lag = braking * _REACTION
        safe = 0.0 if blocked else math.sqrt(lag**2 + 2 * braking * max(room, 0.0)) - lag
        speed = min(wanted * max(math.cos(bearing), 0.0) ** 2, safe)
        turn_rate = _TURN_GAIN * bearing if speed or abs(bearing) > _DEAD_BAND else 0.0
        turn_rate = _towards(0.0, turn_rate, settings.max_turn_rate)
        self.velocity = Velocity(
            _towards(last.speed, speed, settings.max_acceleration * seconds),
            _towards(last.turn_rate, turn_rate, settings.max_turn_acceleration * seconds),
        )
        return not blocked


def _steer(aim: complex, obstacles: Array, settings: FollowerParameters) -> float:
    """The bearing nearest to the aim's on which the way is free, or else the aim's own."""
    bearings = cmath.phase(aim) + _DETOURS
    # The person's own legs end the way to them.
    needed = min(abs(aim), _LOOKAHEAD) - settings.robot_radius
    obstacles = obstacles[np.abs(obstacles) < needed + settings.robot_radius]
    for spare in (_COMFORT, 1.2 * _SIDE_MARGIN):
        free = (
            _free(obstacles, bearings, settings.robot_radius + spare) + spare >= needed - _COMFORT
        )
        if free.any():
            return math.remainder(bearings[free.argmax()], math.tau)
    return cmath.phase(aim)


def _free(obstacles: Array, bearings: Array, radius: float) -> Array:
    """How far a disc can go along each bearing."""
    seen = obstacles[None] * np.exp(-1j * bearings)[:, None]
    in_way = (seen.real > 0) & (np.abs(seen.imag) < radius)
    touch = seen.real - np.sqrt((radius**2 - seen.imag**2).clip(min=0))
    return np.where(in_way, touch, np.inf).min(axis=1, initial=np.inf)


def _towards(start: float, end: float, most: float) -> float:
    return float(min(max(end, start - most), start + most))
