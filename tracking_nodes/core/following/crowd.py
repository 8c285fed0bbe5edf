"""Keeps the chosen person apart from everyone else, by tracking everyone."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, compress

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.assignment import assign, margin
from tracking_nodes.core.following.observations import PERSON_LENGTH, Observation
from tracking_nodes.core.following.track import FollowerTrack

_COAST = 0.65
"""Seconds for which a prediction is tight enough to match by position alone."""
_MEMORY = 8.0
"""Seconds for which a hidden bystander is kept, so that they are known on coming back."""
_CLUTTER = math.log(0.05)
"""The log density, per m², of objects that belong to no track."""
_SURE, _SURE_AGAIN = math.log(5), math.log(20)
"""Log odds that a match must have: from one step to the next, and after being hidden."""
_ONE_BODY = 0.55
"""Metres within which two new observations are one body: the longest step."""
_TOO_NEAR = 0.3
"""Metres. The centres of two people are further apart."""
_SHADOW, _BEHIND = 0.25, math.log(0.2)
"""Half a body's width in metres, and the log chance that a leg behind that body shows."""
_LEGS = 2
"""The most observations that a track takes in a step."""


class Crowd:
    """The person's track takes no observation that could as well be someone else's."""

    def __init__(self) -> None:
        self.time = self._before = 0.0
        self.person: FollowerTrack | None = None
        self.ambiguous = False
        """Whether someone fits the person, but not surely enough."""
        self._tracks: list[FollowerTrack] = []
        self._longest = PERSON_LENGTH

    def visible(self) -> list[FollowerTrack]:
        return [track for track in self._tracks if track.seen == self.time]

    def walkers(self) -> list[FollowerTrack]:
        """The others who have been seen to walk, and were seen a moment ago."""
        return [
            one
            for one in self._tracks
            if one is not self.person
            and self.time - one.seen <= _COAST
            and one.last.length <= PERSON_LENGTH
            and one.settled
            and one.real
            and abs(one.place - one.origin) > _ONE_BODY
        ]

    def choose(self, track: FollowerTrack | None) -> None:
        self.person, self.ambiguous = track, False
        self._longest = max(PERSON_LENGTH, 1.5 * track.last.length if track else 0)

    def update(self, observed: Sequence[Observation], robot: complex, time: float) -> None:
        self._before, self.time, self.ambiguous = self.time, time, False
        self._tracks = [one for one in self._tracks if time - one.seen <= self._memory(one)]
        self._associate(observed, robot)
        self._reidentify()

    def _memory(self, track: FollowerTrack) -> float:
        if track is self.person:
            return math.inf
        return _MEMORY if track.settled and track.real else _COAST / 2

    def _associate(self, observed: Sequence[Observation], robot: complex) -> None:
        """Settled tracks choose first, so that a stray leg or clutter takes nothing from them."""
        active = [one for one in self._tracks if self.time - one.seen <= _COAST]
        first = [one for one in active if one is self.person or (one.settled and one.real)]
        parts: dict[FollowerTrack, list[Observation]] = {}
        second = [one for one in active if one not in first]
        fits = (self._gains(some, observed).max(axis=0, initial=0.0) for some in (second, first))
        plainly_new = np.subtract(*fits) > _SURE
        offered, spare = (list(compress(observed, which)) for which in (~plainly_new, plainly_new))
        spare += self._match(first, offered, robot, parts)
        spare = self._match(second, spare, robot, parts)
        self._join_legs(parts)
        for track, own in parts.items():
            track.update(own, self.time)
        while spare:
            part, *spare = spare
            body = [one for one in spare if abs(one.place - part.place) < _ONE_BODY][:1]
            spare = [one for one in spare if one not in body]
            self._tracks.append(FollowerTrack([part, *body], self.time))

    def _match(
        self,
        tracks: list[FollowerTrack],
        observed: Sequence[Observation],
        robot: complex,
        parts: dict[FollowerTrack, list[Observation]],
    ) -> list[Observation]:
        """Adds to `parts`, and gives the observations that fit no track."""
        gains = self._gains(tracks, observed) + self._in_view(tracks, robot)[:, None]
        gains = gains.repeat(_LEGS, axis=0)
        pairs = assign(gains)
        spare = [column for column in range(len(observed)) if column not in pairs.values()]
        gains[:, spare] = -np.inf
        own_row = _LEGS * tracks.index(self.person) if self.person in tracks else None
        for row, column in pairs.items():
            first = row - row % _LEGS
            if own_row is not None and gains[own_row, column] > 0:
                sure = min(_SURE, gains[row, column] - 1e-6)
                contested = margin(gains, slice(first, first + _LEGS), column) < sure
                if contested or self._shared(observed[column], tracks, pairs):
                    self.ambiguous = True
                    continue
            parts.setdefault(tracks[row // _LEGS], []).append(observed[column])
        return [observed[column] for column in spare]

    def _join_legs(self, parts: dict[FollowerTrack, list[Observation]]) -> None:
        """Two tracks of one leg each, nearer than two bodies can be, are one. The older stays."""
        single = [one for one in self._tracks if len(parts.get(one, ())) == 1]
        for older, newer in combinations(sorted(single, key=lambda one: one.born), 2):
            free = newer is not self.person and older in parts and newer in parts
            if free and len(parts[older]) == 1 and abs(older.place - newer.place) < _TOO_NEAR:
                parts[older] += parts.pop(newer)
                self._tracks.remove(newer)

    def _in_view(self, tracks: Sequence[FollowerTrack], robot: complex) -> Array:
        """The log chance of seeing each track's legs, which is low behind someone else."""
        places = np.array([one.expected(self.time)[0] - robot for one in tracks], complex)
        seen = np.array([one.seen == self._before and one.settled for one in tracks], bool)
        others = places[seen] * np.exp(-1j * np.angle(places))[:, None]
        before = (others.real > 0) & (others.real < np.abs(places)[:, None] - _SHADOW)
        return np.where((before & (np.abs(others.imag) < _SHADOW)).any(axis=1), _BEHIND, 0.0)

    def _gains(self, tracks: Sequence[FollowerTrack], observed: Sequence[Observation]) -> Array:
        fits = np.array([one.fits(observed, self.time) for one in tracks])
        gains = fits.reshape(len(tracks), len(observed)) - _CLUTTER
        return np.where(self._alike([one.last for one in tracks], observed), gains, -np.inf)

    def _alike(self, rows: Sequence[Observation], columns: Sequence[Observation]) -> Array:
        """What is of the person's size never matches what is larger."""
        was, now = (
            np.array([one.length > self._longest for one in some], bool) for some in (rows, columns)
        )
        return was[:, None] == now

    def _shared(
        self, one: Observation, tracks: Sequence[FollowerTrack], pairs: Mapping[int, int]
    ) -> bool:
        """Whether an object may hold someone else too, who has no object of their own."""
        matched = {tracks[row // _LEGS] for row in pairs}
        return one.whole and any(
            abs(other.expected(self.time)[0] - one.place) < one.length / 2
            for other in tracks
            if other not in matched and other.settled
        )

    def _reidentify(self) -> None:
        """Joins hidden tracks to those that began since. Whoever was seen meanwhile is not they."""
        hidden = [one for one in self._tracks if self.time - one.seen > _COAST]
        if not hidden:
            return
        later = [one for one in self.visible() if one is not self.person]
        gains = np.array([[old.reappearance(new) for new in later] for old in hidden])
        gains = gains.reshape(len(hidden), len(later))
        gains[~self._alike([one.last for one in hidden], [one.last for one in later])] = -np.inf
        for row, column in assign(gains).items():
            old, new = hidden[row], later[column]
            if new.settled and new.real and margin(gains, row, column) >= _SURE_AGAIN:
                new.born, new.origin, new.label = old.born, old.origin, new.label or old.label
                self._tracks.remove(old)
                if old is self.person:
                    self.person = new
            elif old is self.person:
                self.ambiguous = True
