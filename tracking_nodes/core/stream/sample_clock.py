"""When an IMU's samples were taken, if its driver reads them in bursts and stamps them then."""

from collections import deque

from tracking_nodes.core.stamps import SECOND

_BUNCHED = 4
"""Within a burst, stamps are at least so many times closer than the samples were."""
_LONGEST = SECOND // 2
"""A longer silence is lost data, not the wait for a burst."""
_CATCH_UP = 0.1
"""The share of its lag that the clock makes up for in one burst. Arrival times jitter."""


class SampleClock:
    """Spreads each burst evenly over the time before it. Steady stamps pass unchanged."""

    def __init__(self) -> None:
        self._starts: deque[tuple[int, int]] = deque(maxlen=100)
        """The number and the stamp of each burst's first sample."""
        self._count = self._stamp = self._time = self._interval = 0
        self._step = 0
        """From sample to sample, or 0 while there are no bursts."""
        self._expiry = 0
        """The number of the sample by which the next burst has to begin."""

    def time_of(self, stamp: int) -> int:
        interval = stamp - self._stamp
        if not self._count or not 0 <= interval <= _LONGEST:
            self._starts.clear()
            self._step = 0
        elif interval > _BUNCHED * self._interval:
            self._begin_burst(stamp)
        elif self._count > self._expiry:
            self._step = 0
        self._time = min(self._time + self._step, stamp) if self._step else stamp
        self._count, self._stamp, self._interval = self._count + 1, stamp, interval
        return self._time

    def _begin_burst(self, stamp: int) -> None:
        if self._starts and stamp - self._starts[-1][1] > 2 * _LONGEST:
            self._starts.clear()
        self._starts.append((self._count, stamp))
        (number, first), bursts = self._starts[0], len(self._starts) - 1
        if bursts < 2:
            return
        period, size = (stamp - first) / (self._count - number), (self._count - number) / bursts
        if self._interval * _BUNCHED < period:
            # The last sample of a burst is the one that was stamped on time.
            self._step = round(period + _CATCH_UP * (self._stamp - self._time) / size)
            self._expiry = self._count + round(4 * size)
