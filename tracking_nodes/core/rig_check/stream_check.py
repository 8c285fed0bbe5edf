"""The rate, the gaps and the stamps of each stream, over a whole recording."""

import statistics
from collections.abc import Mapping

import numpy as np

from tracking_nodes.core.arrays import Array
from tracking_nodes.core.estimation.motion_fit import LONGEST_OFFSET
from tracking_nodes.core.stamps import SECOND, seconds_text
from tracking_nodes.core.stream.readings import Cloud, Depth, Reading, Scan
from tracking_nodes.core.stream.timeline import NOTABLE_LOSS, PATIENCE, Timeline
from tracking_nodes.core.verdicts import Aspect, State, Verdict

FEWEST = 3
"""Messages. Fewer are a sample of a sensor, and no stream."""
_SLOWEST = 0.9
"""Hz. The nodes do not follow a motion across steps of over a second."""
_LOSS_WINDOW = 100
"""Messages that `Timeline.loss` covers."""
_BURSTS = 5
"""A silence is so many times the stream's 95th percentile interval, since some come in bursts."""


class StreamCheck:
    def __init__(self, name: str) -> None:
        self.name = name
        self._timeline = Timeline()
        self._stamps: list[int] = []
        self._arrivals: list[int] = []
        self._admitted: list[int] = []
        """The stamps that a node would use: without zeros, and without single wrong ones."""
        self._losses: list[float] = []
        self._rewinds = 0
        self._blank: bool | None = None
        self._unreadable: list[str] = []

    @property
    def count(self) -> int:
        return len(self._stamps)

    @property
    def stamps(self) -> Array:
        return np.array(self._stamps, np.int64)

    @property
    def arrivals(self) -> Array:
        return np.array(self._arrivals, np.int64)

    @property
    def lag(self) -> int | None:
        """From a stamp to its arrival on the recorder's clock. None if the stamps are no times."""
        if self.count < FEWEST or self._stamp_fault():
            return None
        pairs = zip(self._arrivals, self._stamps, strict=True)
        return statistics.median_low(arrival - stamp for arrival, stamp in pairs)

    def add(self, stamp: int, arrival: int) -> None:
        self._stamps.append(stamp)
        self._arrivals.append(arrival)
        if stamp:
            admitted = self._timeline.add(Reading(stamp, ""))
            self._admitted += (one.stamp for one in admitted.readings)
            self._rewinds += admitted.rewound
        if self.count % _LOSS_WINDOW == 0:
            self._losses.append(self._timeline.loss)

    def look_at(self, reading: Reading) -> None:
        """A range sensor may send on time, and yet never a distance."""
        if self._blank is not False:
            self._blank = _is_blank(reading)

    def refuse(self, cause: str) -> None:
        """Counts a message that could not be decoded."""
        self._unreadable.append(cause)

    def offset_to(self, other: "StreamCheck") -> int | None:
        """What its stamps need to match those of a stream that is taken at the same moments.

        The arrivals tell which messages belong together, and their stamps give the exact value.
        """
        if (lag := self.lag) is None or (others := other.lag) is None:
            return None
        ours, theirs = self.stamps + (lag - others), np.sort(other.stamps)
        nearest = theirs[(theirs[:-1] + np.diff(theirs) // 2).searchsorted(ours)]
        return lag - others + int(np.median(nearest - ours))

    def verdicts(self, start: int, end: int) -> list[Verdict]:
        """`start` and `end` are those of the recording, on the recorder's clock."""
        if (bad := len(self._unreadable)) > NOTABLE_LOSS * (self.count + bad):
            text = f"{bad} of {self.count + bad} messages cannot be read: {self._unreadable[0]}"
            return [self._wrong(Aspect.RATE, text, "")]
        if not self.count:
            text = f"no message came in {(end - start) / SECOND:.1f} s"
            return [self._wrong(Aspect.RATE, text, "check its driver")]
        found = self._stopped(start, end)
        if self.count < FEWEST:
            text = f"only {self.count} of its messages came: record for longer"
            aspects = Aspect.RATE, Aspect.GAPS, Aspect.STAMPS
            return [*found, *(Verdict(self.name, one, State.UNOBSERVED, text) for one in aspects)]
        if self._blank:
            text = f"none of its {self.count} messages holds a distance"
            found.append(self._wrong(Aspect.UNITS, text, "uncover it, or check its driver"))
        if fault := self._stamp_fault():
            return [self._rate(self.arrivals), *found, fault]
        late = self._timeline.left_out
        text = f"in order, but for {late} of {self.count}" if late else "in order"
        in_order = Verdict(self.name, Aspect.STAMPS, State.GOOD, text)
        used = np.array(self._admitted)
        return [self._rate(used), *found, self._gaps(used, start), in_order]

    def _rate(self, times: Array) -> Verdict:
        if not (seconds := np.ptp(times) / SECOND):
            return Verdict(self.name, Aspect.RATE, State.UNOBSERVED, "all came at one moment")
        rate = (len(times) - 1) / seconds
        verdict = Verdict(self.name, Aspect.RATE, State.GOOD, f"{rate:.1f} Hz", size=rate)
        if rate >= _SLOWEST:
            return verdict
        text = f"{rate:.2g} Hz is too slow to follow a motion"
        return verdict._replace(state=State.WRONG, text=text, cure="raise its driver's rate")

    def _gaps(self, stamps: Array, start: int) -> Verdict:
        steps = np.diff(stamps, append=stamps[-1])
        longest = steps.max() / SECOND
        if steps.max() > _silence(steps):
            since = (self._arrivals[self._stamps.index(stamps[steps.argmax()])] - start) / SECOND
            text = f"nothing came for {longest:.1f} s, from {since:.1f} s in"
            return self._wrong(Aspect.GAPS, text, "check its driver and its cable")
        if (loss := statistics.fmean([*self._losses, self._timeline.loss])) > NOTABLE_LOSS:
            text = f"about {loss:.0%} of its messages never arrived"
            cure = "publish it reliably, and for large messages raise net.core.rmem_max"
            return self._wrong(Aspect.GAPS, text, cure)
        text = f"{loss:.0%} lost, and the longest interval is {1000 * longest:.0f} ms"
        return Verdict(self.name, Aspect.GAPS, State.GOOD, text)

    def _stopped(self, start: int, end: int) -> list[Verdict]:
        if end - (last := self._arrivals[-1]) <= _silence(np.diff(self._arrivals)):
            return []
        text = f"it stopped {(last - start) / SECOND:.1f} s in, of {(end - start) / SECOND:.1f} s"
        return [self._wrong(Aspect.GAPS, text, "check its driver and its cable")]

    def _stamp_fault(self) -> Verdict | None:
        stamps, arrivals = self.stamps, self.arrivals
        steps, waits = np.diff(stamps), np.diff(arrivals)
        cure = "check its driver's clock, and that the topic has one publisher"
        # One zero is the first frame of a video.
        if (zeros := int((stamps == 0).sum())) > max(1, NOTABLE_LOSS * self.count):
            text, cure = f"{zeros} of {self.count} are zero", "make its driver stamp its messages"
        elif _longest_repeat(stamps, arrivals) > _silence(waits):
            text = "they stand still while messages keep coming"
        elif self._rewinds:
            text = f"they jump back by {seconds_text(-steps.min(), 3)} s"
        elif (late := self._timeline.left_out) > max(1, NOTABLE_LOSS * self.count):
            text = f"{late} of {self.count} are out of order, by up to "
            text += f"{seconds_text(-steps.min(), 3)} s"
        elif (jump := _largest_jump(stamps - arrivals)) > _silence(waits):
            text = f"they jump ahead by {seconds_text(jump, 3)} s"
        else:
            return None
        return self._wrong(Aspect.STAMPS, text, cure)

    def _wrong(self, aspect: Aspect, text: str, cure: str) -> Verdict:
        return Verdict(self.name, aspect, State.WRONG, text, cure)


def other_clocks(lags: Mapping[str, int]) -> list[Verdict]:
    """For the streams that differ from most by more than the motion could show as an offset.

    Between groups of one size, the recorder's own clock decides. `size` is the offset needed.
    """

    def near(lag: int) -> list[str]:
        return [name for name, other in lags.items() if abs(other - lag) <= LONGEST_OFFSET * SECOND]

    usual = max(lags.values(), key=lambda lag: (len(near(lag)), -abs(lag)), default=0)
    found, others = [], near(usual)
    for name in (name for name in lags if name not in others):
        offset = lags[name] - usual
        text = (
            f"it is on another clock: its stamps are {seconds_text(abs(offset), 3)} s "
            f"{'behind' if offset > 0 else 'ahead of'} those of {', '.join(others[:3])}"
        )
        cure = "check its driver's use_sim_time, and synchronise the computers' clocks"
        found.append(Verdict(name, Aspect.STAMPS, State.WRONG, text, cure, size=offset / SECOND))
    return found


def _is_blank(reading: Reading) -> bool:
    if isinstance(reading, Scan):
        return not (np.isfinite(reading.ranges) & (reading.ranges > 0)).any()
    if isinstance(reading, Depth):
        return not np.isfinite(reading.metres).any()
    return isinstance(reading, Cloud) and not np.nan_to_num(reading.points["x"]).any()


def _silence(intervals: Array) -> float:
    """Nanoseconds without a message that are a fault in such a stream."""
    usual = np.sort(intervals)[int(0.95 * (len(intervals) - 1))] if len(intervals) else 0
    return max(PATIENCE * SECOND, _BURSTS * float(usual))


def _longest_repeat(stamps: Array, arrivals: Array) -> int:
    """Nanoseconds for which messages kept coming with one stamp."""
    changes = np.diff(stamps) != 0
    return int((arrivals[np.r_[changes, True]] - arrivals[np.r_[True, changes]]).max())


def _largest_jump(leads: Array) -> int:
    """Of the stamps over the arrivals. One that the next few messages take back does not count."""
    if len(leads) < 2 * FEWEST:
        return 0
    runs = np.lib.stride_tricks.sliding_window_view(leads, FEWEST)
    return int((runs[FEWEST:].min(1) - runs[:-FEWEST].max(1)).max())
