"""A sequential test of whether the scans confirm the robot's place in a finished map.

Each patch that `ray_check` counts either agrees with the map or conflicts with it. Two CUSUM sums
of the log likelihood ratio, one for the place and one against it, decide between a right place
with some changes since the map was made, and a wrong place.
"""

import math
import operator
from enum import Enum

from tracking_nodes.core.laser_slam.ray_check import RayCounts

_CONFLICT_IF_RIGHT, _CONFLICT_IF_WRONG = 0.1, 0.45
"""The chance that a patch conflicts. Real logs give 0.02 to 0.05, and furniture may have moved; at
the best-fitting pose near a wrong guess they give about a half."""
_PER_CONFLICT = math.log(_CONFLICT_IF_WRONG / _CONFLICT_IF_RIGHT)
_PER_HIT = math.log((1 - _CONFLICT_IF_RIGHT) / (1 - _CONFLICT_IF_WRONG))
_PER_UNMAPPED = 0.1 * _PER_CONFLICT
"""For a patch beyond the map. It delays confirmation where few walls are seen."""
_CORRIDOR, _PER_ACROSS = 16, 6
"""The most hits that confirm a place: on parallel walls alone, or for each hit across them. A
corridor's walls fit anywhere along it, so they must not outvote a conflict at its end."""
_CHANCE_ACROSS = 3
"""Hits that seem to face across a plain real corridor, from noise in the normals."""
_DOOR = 4
"""Conflicts in each look that do not count against the place: an open door may be all in sight."""
_FEWEST_CONFLICTS = 3
"""With fewer, a look does not disagree. A scan of a few points would fit better anywhere."""
_FALSE_ALARM = 1e-6
"""The most withdrawals of a right place per independent look, if the chances above hold."""
_FALSE_GUESS = 1e-3
"""The same for confirming a wrong guess."""
_WITHDRAW, _CONFIRM = -math.log(_FALSE_ALARM), -math.log(_FALSE_GUESS)
_MOST_PER_LOOK = _WITHDRAW / 2
"""One look decides nothing against a place: a scanner may dip to the floor on a door's sill."""
_LOOK = 1.0
"""Seconds in which scans count as one independent look."""
_PATIENCE = 5.0
"""Looks after which a guess that is still not confirmed is an error."""
_ENOUGH = 20
"""Patches in a full look. A scan that shows less of the map uses up less of that patience."""
_FEWEST_HITS = 0.15
"""The share of all patches that a right guess has, even in a map that sparse scans have drawn."""
_PROBATION = 3.0
"""Looks in which a place must be confirmed again after odometry has failed."""
_VANISHED = 2
"""Patches of wall that must be gone in another place. One may be a ray that clips a corner."""
_AS_BEFORE = 0.8
"""The share of its earlier hits with which a suspended place fits as it did before."""


class PlaceState(Enum):
    PENDING = "pending"
    """A guess that the scans have not confirmed yet."""
    CONFIRMED = "confirmed"
    SUSPENDED = "suspended"
    """A confirmed place whose conflicts rose at once, as odometry failed. It is on probation."""
    UNCONFIRMED = "unconfirmed"
    """A guess that they have had time to confirm, or have contradicted."""
    WITHDRAWN = "withdrawn"
    """A place that was confirmed, and then contradicted."""
    REFUTED = "refuted"
    """A place that was given up, because the way so far fits another one far better."""


def _conflict(counts: RayCounts) -> float:
    """The log likelihood ratio against a place, from its conflicts alone."""
    return _PER_CONFLICT * counts.conflicts


def search_cost(counts: RayCounts) -> float:
    """In log weight. It is limited, or a search would flee from conflicts to beyond the map."""
    return min(_conflict(counts), _CONFIRM)


def look_at(counts: RayCounts) -> "PlaceCheck":
    """The check of a new guess after one full look."""
    check = PlaceCheck()
    check.add(counts, _LOOK)
    return check


class PlaceCheck:
    """For one guess, and the track that follows from it."""

    def __init__(self, verdict: PlaceState = PlaceState.PENDING) -> None:
        self.verdict = verdict
        self.disagrees = False
        """Whether the last look spoke against the place."""
        self.contradicts = False
        """Whether it did so even with every hit counted, and a door forgiven."""
        self.evidence = RayCounts()
        """The last look; once the place is withdrawn, the last that spoke against it."""
        self._for = self._against = self._looks = self._waited = 0.0
        self._sum = self._before = RayCounts()
        self._contradicted = self._retried = False
        self._probation: float | None = None
        """Looks that are left to confirm the place again."""

    @property
    def doubted(self) -> bool:
        return self._against > 0 or self._probation is not None

    @property
    def standing(self) -> bool:
        """Whether the place has been confirmed, and not given up since."""
        return self.verdict in (PlaceState.CONFIRMED, PlaceState.SUSPENDED)

    def is_elsewhere(self, counts: RayCounts) -> bool:
        """Whether a look suddenly conflicts, and not only for something that blocks the view."""
        vanished = counts.through - self.evidence.through
        return self._is_sudden(counts) and vanished >= _VANISHED

    def challenge(self, counts: RayCounts) -> None:
        """Odometry has failed before this look, so the place must soon be confirmed again."""
        if self.verdict is not PlaceState.CONFIRMED:
            return
        if self._probation is None:
            self._probation, self._for = _PROBATION, 0.0
        if self._is_sudden(counts):
            self.verdict, self._before = PlaceState.SUSPENDED, self.evidence

    def add(self, counts: RayCounts, seconds: float) -> None:
        """`seconds` have passed since the last look."""
        weight, conflict = min(seconds / _LOOK, 1.0), _conflict(counts)
        telling = min(counts.hits, max(_CORRIDOR, _PER_ACROSS * counts.across))
        beyond_door = conflict - _PER_CONFLICT * _DOOR
        against = beyond_door - _PER_HIT * counts.hits
        self.disagrees = conflict > _PER_HIT * telling and counts.conflicts >= _FEWEST_CONFLICTS
        self.contradicts = against > 0
        if self.disagrees or self.verdict is not PlaceState.WITHDRAWN:
            self.evidence = counts
        self._against = max(self._against + weight * _limited(against), 0.0)
        self._contradicted |= self._against >= _WITHDRAW
        self._retried |= self.disagrees and beyond_door > 0 and not self.standing
        if self._retried:
            # A search that goes on finds some corridor that fits, so only corners count now.
            telling = min(counts.hits, _PER_ACROSS * max(counts.across - _CHANCE_ACROSS, 0))
        # One wall fits some edge of any map, if the rest of the scan may lie beyond it.
        inside = min(counts.hits / max(counts.unmapped, 1), 1.0)
        support = _PER_HIT * telling * inside - conflict - _PER_UNMAPPED * counts.unmapped
        if self._contradicted or self._probation is not None:
            # The place has been in doubt, so it must fit better, and for longer.
            support = _limited(support - conflict)
        self._for = max(self._for + weight * support, 0.0)
        self._looks += weight * min((counts.total - counts.unmapped) / _ENOUGH, 1.0)
        if self.standing:
            self._review(counts, weight)
        elif self._for >= (_WITHDRAW if self._contradicted else _CONFIRM):
            self.verdict, self._against = PlaceState.CONFIRMED, 0.0
            self._contradicted = self._retried = False
        elif self.verdict is PlaceState.PENDING:
            self._wait(counts, weight)

    def _is_sudden(self, counts: RayCounts) -> bool:
        """Whether a look conflicts more than the last one, by more than a door that has opened."""
        return counts.conflicts > self.evidence.conflicts + _DOOR

    def _wait(self, counts: RayCounts, weight: float) -> None:
        """Scans of a few points say nothing one by one, so their sum is judged as well."""
        self._waited += weight
        self._sum = seen = RayCounts(*map(operator.add, self._sum, counts))
        misfit = _conflict(seen) > _PER_HIT * seen.hits or seen.hits < _FEWEST_HITS * seen.total
        seen_enough = self._waited >= _PATIENCE and seen.total >= _PATIENCE * _ENOUGH
        if self._contradicted or self._looks >= _PATIENCE or (misfit and seen_enough):
            self.verdict = PlaceState.UNCONFIRMED

    def _review(self, counts: RayCounts, weight: float) -> None:
        if self._probation is not None:
            self._probation = None if self._for >= _CONFIRM else self._probation - weight
        if self._contradicted or (self._probation is not None and self._probation <= 0):
            self.verdict, self._contradicted = PlaceState.WITHDRAWN, True
            self._for, self._probation = 0.0, None
        elif self._probation is None or _fits_as_before(counts, self._before):
            self.verdict = PlaceState.CONFIRMED


def _fits_as_before(counts: RayCounts, before: RayCounts) -> bool:
    """The scanner only dipped, or its view was blocked."""
    return counts.hits >= _AS_BEFORE * before.hits and counts.conflicts <= before.conflicts + 1


def _limited(log_ratio: float) -> float:
    return max(min(log_ratio, _MOST_PER_LOOK), -_MOST_PER_LOOK)
