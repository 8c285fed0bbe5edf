"""One object as the follower itself tracks it, whatever ids it is given."""

import cmath
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from tracking_nodes.core.estimation.constant_velocity import motion_model
from tracking_nodes.core.following.observations import Observation

_SIGMA, _LEG_SIGMA = 0.1, 0.15
"""Metres from a body's centre (1 sigma): to an object's or that of two legs, and to one leg."""
_ONE_LEG = 0.25
"""The sigma in metres of a centre that is taken from one leg, whose error lasts a whole step."""
_PACE_SPAN = 1.5
"""Seconds over which a pace is averaged. The last steps before an occlusion are half hidden."""
_SETTLED, _FEWEST_UPDATES = 0.45, 4
"""Seconds and updates after which a velocity is known."""
_BODILY = 4
"""Steps with two legs, a whole object or a label, after which what moves is taken for a body."""
_AGILITY = 0.5
"""m/s by which a walker's velocity changes in a second (1 sigma)."""
_FIRST_SPEED = 0.8
"""m/s (1 sigma) of an object that has been seen once."""
_STANDING = 0.25
"""m/s. A slower object stands."""
_STRAY, _SWERVE = 0.22, 0.09
"""Sigmas in m/s of a hidden walker's mean velocity: along their way, and across it."""
_VEER = 0.3
"""The sigma in m/s of their velocity on reappearing."""
_TURNS = 0.15
"""The chance that they turn, and so stray as far across their way as along it."""
_SPURT = 0.7
"""m/s by which a hidden person may outrun their last speed."""
_STOPS = 0.3
"""The chance that a hidden walker stops, or that a hidden person who stood walks off."""
_WALKS_ON, _FADING = 4.0, 1.5
"""Seconds for which a hidden walker keeps to their way, and the time constant after that."""
_NEW_WALKER, _NEW_STANDING = 4e-4, 8e-4
"""Densities of strangers: per m² and (m/s)² for those who walk, and per m² for what stands."""
_SAME_ID = math.log(3)
"""What an unchanged id is worth. It is too little to settle an ambiguity by itself."""


class FollowerTrack:
    """A constant-velocity Kalman filter. Both axes share one covariance. Times are in seconds."""

    def __init__(self, parts: Sequence[Observation], time: float) -> None:
        self.last, self.id, self.label = parts[0], parts[0].id, parts[0].label
        self.born = self.seen = time
        self.origin, sigma = _centre(parts)
        self.place, self.velocity = self.origin, 0j
        """As of when it was last seen."""
        self._covariance = np.diag([sigma**2, _FIRST_SPEED**2])
        self._recent = deque([(time, self.place)])
        self._bodily = self._updates = 0

    @property
    def settled(self) -> bool:
        """Whether it has been tracked for long enough that its velocity is known."""
        return self._updates >= _FEWEST_UPDATES and self.seen - self.born >= _SETTLED

    @property
    def real(self) -> bool:
        """False for a sliver of wall, which glides along with someone's shadow."""
        return self._bodily >= _BODILY or abs(self.pace) < _STANDING

    @property
    def pace(self) -> complex:
        """Midway between its last velocity, which is noisy, and a mean that lags in a turn."""
        time, place = self._recent[0]
        mean = (self.place - place) / (self.seen - time) if self.seen > time else 0j
        return (mean + self.velocity) / 2

    def expected(self, time: float) -> tuple[complex, float]:
        """Its place, and the variance of that along each axis."""
        seconds = time - self.seen
        (pp, pv), (_, vv) = self._covariance.tolist()
        variance = pp + seconds * (2 * pv + seconds * vv) + _AGILITY**2 * seconds**3 / 3
        return self.place + self.velocity * seconds, variance

    def fits(self, observed: Sequence[Observation], time: float) -> list[float]:
        """The log likelihood of each."""
        place, variance = self.expected(time)
        return [_log_normal(one.place - place, variance + _LEG_SIGMA**2) for one in observed]

    def update(self, parts: Sequence[Observation], time: float) -> None:
        (place, variance), (centre, sigma) = self.expected(time), _centre(parts)
        transition, noise = motion_model(round(time - self.seen, 3), _AGILITY, 1)
        prior = transition @ self._covariance @ transition.T + noise
        gain = prior[0] / (variance + sigma**2)
        self.place = place + float(gain[0]) * (centre - place)
        self.velocity += float(gain[1]) * (centre - place)
        self._covariance = prior - np.outer(gain, prior[0])
        self.last, self.seen = parts[0], time
        self.id, self.label = parts[0].id or self.id, parts[0].label or self.label
        self._updates += 1
        self._bodily += len(parts) > 1 or parts[0].whole or bool(parts[0].label)
        self._recent.append((time, self.place))
        while time - self._recent[0][0] > _PACE_SPAN:
            self._recent.popleft()

    def reappearance(self, later: "FollowerTrack") -> float:
        """The log likelihood ratio of `later` being this hidden object, against a new one."""
        pace = self.pace
        reach = (abs(pace) + _SPURT) * (later.born - self.seen) + 4 * _SIGMA
        if later.born <= self.seen or abs(later.origin - self.place) > reach:
            return -math.inf
        if self.label and later.label and self.label != later.label:
            return -math.inf
        step, walked = later.place - self.place, abs(pace) > _STANDING
        if abs(later.velocity) > _STANDING:
            # In a steady turn, the mean velocity lies midway between the first and the last.
            seconds, mean = later.seen - self.seen, (pace + later.velocity) / 2
            ratio = _log_strayed(step - mean * seconds, mean, seconds)
            ratio += _log_normal(later.velocity - pace, _VEER**2)
            ratio += math.log((1 - _STOPS if walked else _STOPS) / _NEW_WALKER)
            ratio -= max(seconds - _WALKS_ON, 0) / _FADING
        elif walked:
            # They have stopped somewhere on their way, most likely where they came into view.
            seconds = min(later.born - self.seen, _WALKS_ON)
            fits = [
                _log_strayed(step - walk * pace, pace, max(walk, seconds / 2))
                for walk in (0, seconds / 3, 2 * seconds / 3, seconds, seconds, seconds)
            ]
            ratio = float(np.logaddexp.reduce(fits)) + math.log(_STOPS / len(fits) / _NEW_STANDING)
        else:
            ratio = _log_normal(step, (2 * _SIGMA) ** 2) + math.log((1 - _STOPS) / _NEW_STANDING)
        return ratio + _SAME_ID * (bool(self.id) and self.id == later.id)


def _centre(parts: Sequence[Observation]) -> tuple[complex, float]:
    """With its sigma."""
    sigma = _SIGMA if len(parts) > 1 or parts[0].whole else _ONE_LEG
    return sum(one.place for one in parts) / len(parts), sigma


def _log_normal(offset: complex, variance: float) -> float:
    """The log density of a round Gaussian in the plane."""
    return -(abs(offset) ** 2) / (2 * variance) - math.log(math.tau * variance)


def _log_strayed(offset: complex, way: complex, seconds: float) -> float:
    """The log density of a walker being so far from their prediction."""
    along, across = (math.hypot(2 * _SIGMA, rate * seconds) for rate in (_STRAY, _SWERVE))
    offset *= cmath.exp(-1j * cmath.phase(way))
    straight = _log_normal(complex(offset.real / along, offset.imag / across), 1.0)
    straight += math.log((1 - _TURNS) / (along * across))
    return float(np.logaddexp(straight, _log_normal(offset, along**2) + math.log(_TURNS)))
