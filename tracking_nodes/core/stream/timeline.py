"""The stamps of one input: its rate, its gaps, and whether time went back."""

import statistics
from collections import deque
from enum import Enum, auto

from tracking_nodes.core.stamps import SECOND

REWIND = SECOND // 2
"""A step back this large is a rewind at once."""
_LATE_RUN = 3
"""So many late readings in a row are a rewind too: a very short bag is looping."""
_STRAY = 86_400 * SECOND
"""One stamp so far from a steady stream's is damaged. Two in a row are a new clock."""


class Order(Enum):
    IN_ORDER = auto()
    LATE = auto()
    REWOUND = auto()
    STRAY = auto()


class Timeline:
    def __init__(self) -> None:
        self.newest: int | None = None
        self.zero_run = 0
        self._late_run = 0
        self._strayed = False
        self._began = 0
        self._intervals: deque[int] = deque(maxlen=100)

    def add(self, stamp: int) -> Order:
        self.zero_run = self.zero_run + 1 if stamp == 0 else 0
        far = self.newest is not None and abs(stamp - self.newest) > _STRAY
        # A video begins each pass at zero. Anywhere else, zero is a stamp that was never set.
        unset = stamp == 0 and self._began > REWIND
        self._strayed = (far or unset) and not self._strayed and self.rate >= 1
        if self._strayed:
            return Order.STRAY
        order = Order.IN_ORDER
        if self.newest is not None and stamp < self.newest:
            self._late_run += 1
            if self.newest - stamp < REWIND and self._late_run < _LATE_RUN:
                return Order.LATE
            order = Order.REWOUND
        elif self.newest is not None and stamp > self.newest:
            self._intervals.append(stamp - self.newest)
        if self.newest is None or order is Order.REWOUND:
            self._began = stamp
        self.newest, self._late_run = stamp, 0
        return order

    @property
    def unstamped(self) -> bool:
        """One zero is the first frame of a video; two are a driver that stamps nothing."""
        return self.zero_run > 1

    @property
    def shortest_interval(self) -> int:
        return min(self._intervals, default=0)

    @property
    def rate(self) -> float:
        """Readings a second, by their stamps."""
        return SECOND / statistics.fmean(self._intervals) if self._intervals else 0.0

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
