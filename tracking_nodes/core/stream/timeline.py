"""The stamps of one input: its rate, its gaps, and whether a jump in time is real."""

import math
import statistics
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Reading

REWIND = SECOND // 2
"""A jump is sustained once the readings of this much time have followed it."""
PATIENCE = 2.0
"""Seconds of silence before an input counts as stopped, unless it is slower than that."""
NOTABLE_LOSS = 0.1
"""The share of messages that may be missing or unusable. Sound drivers lose up to 3%."""
_FEWEST, _MOST = 3, 50
"""Bounds on the number of those readings. The upper one keeps them within a trigger's queue."""
_USUAL_GAP = 3
"""Periods. After a longer gap, the next reading has to confirm the stamp."""
_FAR = 10 * SECOND
"""In a stream of 1 Hz or more, a longer gap has to be sustained."""


class Admitted(NamedTuple):
    readings: list[Reading]
    """Those that can now be used, in order."""
    rewound: bool = False
    """Whether time went back before the first of them."""


class Timeline:
    """Holds a reading whose stamp jumps, until the next ones show whether time jumped with it."""

    def __init__(self) -> None:
        self.newest: int | None = None
        self.zero_run = 0
        self.left_out = 0
        self.last_offset = 0
        """From the stream's newest stamp to that of the last reading that was left out."""
        self._began = 0
        self._held: list[Reading] = []
        self._intervals: deque[int] = deque(maxlen=100)

    def add(self, reading: Reading, witnesses: Iterable[int] = ()) -> Admitted:
        """`witnesses` are the newest stamps of other inputs, which can vouch for a gap."""
        stamp = reading.stamp
        self.zero_run = self.zero_run + 1 if stamp == 0 else 0
        if self.newest is None:
            self._began = stamp
            return self._admit([reading])
        confirmed: list[Reading] = []
        if self._held and self._continues_jump(stamp):
            if not self._holds_gap:
                self._held.append(reading)
                return self._release() if self._sustained else Admitted([])
            confirmed = self._release().readings
        self._discard()
        step, usual = stamp - self.newest, _USUAL_GAP * self._period
        if step >= 0 and (step <= usual or any(-REWIND <= stamp - w <= usual for w in witnesses)):
            return Admitted(confirmed + self._admit([reading]).readings)
        self._held = [reading]
        if step < 0 and stamp != self._began and -step < self._recent_span:
            # Merely late: the stream will have caught up before this could be sustained.
            self._discard()
        return Admitted(confirmed)

    def finish(self) -> Admitted:
        """At the end of the data, a reading after a plain gap is taken at its word."""
        admitted = self._release() if self._holds_gap else Admitted([])
        self._discard()
        return admitted

    def follow_rewind(self) -> list[Reading]:
        """Another input has rewound, so this one needs no proof. Gives its new pass so far."""
        if self._holds_rewind:
            return self._release().readings
        self._discard()
        self.newest = None
        return []

    @property
    def unstamped(self) -> bool:
        """One zero is the first frame of a video; two are a driver that stamps nothing."""
        return self.zero_run > 1

    @property
    def shortest_interval(self) -> int:
        return min(self._intervals, default=0)

    @property
    def usual_interval(self) -> int:
        return statistics.median_low(self._intervals or [0])

    @property
    def rate(self) -> float:
        """Readings a second, by their stamps."""
        return SECOND / statistics.fmean(self._intervals) if self._intervals else 0.0

    @property
    def patience(self) -> float:
        """Seconds of silence after which it has stopped."""
        return max(PATIENCE, _USUAL_GAP * (1 / self.rate if self._intervals else 0))

    @property
    def loss(self) -> float:
        """The share of recent readings that is missing, judged by the input's own usual period."""
        if len(self._intervals) < 20:
            return 0.0
        period = statistics.median_low(self._intervals)
        # A longer silence is a pause, which is reported as such while it lasts.
        gaps = [gap / period for gap in self._intervals if gap < 10 * period]
        slots = [max(round(gap), 1) for gap in gaps]
        # Stamps that come in bursts have no period to go by.
        on_beat = sum(abs(gap - slot) < 0.3 for gap, slot in zip(gaps, slots, strict=True))
        return 1 - len(slots) / sum(slots) if on_beat > 0.8 * len(gaps) else 0.0

    @property
    def _period(self) -> float:
        if not self._intervals:
            return math.inf
        return max(statistics.median_low(self._intervals), self._intervals[-1])

    @property
    def _far(self) -> float:
        return _FAR if self._period <= SECOND else math.inf

    @property
    def _needed(self) -> int:
        period = statistics.fmean([one for one in self._intervals if one < REWIND] or [REWIND])
        return min(max(round(REWIND / period), _FEWEST), _MOST)

    @property
    def _recent_span(self) -> int:
        return min(sum(list(self._intervals)[-self._needed :]), _FAR)

    @property
    def _jump(self) -> int:
        return self._held[0].stamp - (self.newest or 0) if self._held else 0

    @property
    def _holds_rewind(self) -> bool:
        return self._jump < 0

    @property
    def _holds_gap(self) -> bool:
        return 0 < self._jump <= self._far

    @property
    def _sustained(self) -> bool:
        """A loop shows sooner, since it repeats the first stamp exactly."""
        looped = self._held[0].stamp == self._began
        return len(self._held) >= (_FEWEST if looped else self._needed)

    def _continues_jump(self, stamp: int) -> bool:
        step = stamp - self._held[-1].stamp
        if self._holds_rewind:
            return 0 <= step <= self._far and stamp < (self.newest or 0)
        return step >= 0

    def _release(self) -> Admitted:
        if rewound := self._holds_rewind:
            self.newest, self._began = None, self._held[0].stamp
        held, self._held = self._held, []
        return self._admit(held)._replace(rewound=rewound)

    def _discard(self) -> None:
        if self._held:
            self.left_out += len(self._held)
            self.last_offset, self._held = self._jump, []

    def _admit(self, readings: list[Reading]) -> Admitted:
        for reading in readings:
            if self.newest is not None and reading.stamp > self.newest:
                self._intervals.append(reading.stamp - self.newest)
            self.newest = reading.stamp
        return Admitted(readings)
