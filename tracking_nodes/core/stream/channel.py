"""One input's waiting readings, and how they fit the trigger's."""

from collections import deque
from typing import Any

from tracking_nodes.core.stamps import OTHER_CLOCK, nanoseconds, seconds_text
from tracking_nodes.core.stream.inputs import EVENT_QUEUE, Input, Role, WaitParameters
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.stream.timeline import Timeline

_LENGTHS = {Role.TRIGGER: 100, Role.MATCHED: 100, Role.LATEST: 1, Role.EVENTS: EVENT_QUEUE}
_RECENT = 20
"""Steps for which it is remembered whether they missed this input."""
_FEWEST = 3
"""Steps before it can be said what happens to most of them."""


class Channel:
    def __init__(self, spec: Input[Any]) -> None:
        self.spec = spec
        self.timeline = Timeline()
        length = EVENT_QUEUE if spec.lossless else _LENGTHS[spec.role]
        self.queue: deque[Reading] = deque(maxlen=length)
        self.heard: int | None = None
        """The trigger's time when a reading last came, or when the wait for the first began."""
        self.stragglers = range(0)
        """Stamps that would be from the pass before, once another trigger has rewound."""
        self._missed: deque[bool] = deque(maxlen=_RECENT)
        self._reason = ""

    @property
    def full(self) -> bool:
        return len(self.queue) == self.queue.maxlen

    @property
    def shortfall(self) -> str:
        """Why most recent steps went without this input, if they did."""
        steps = len(self._missed)
        return self._reason if steps >= _FEWEST and 2 * sum(self._missed) > steps else ""

    @property
    def odd_stamps(self) -> str:
        """How many readings were left out for their stamps, if any were."""
        count, offset = self.timeline.left_out, self.timeline.last_offset
        if not count or not self.spec.periodic:
            return ""
        return (
            f"left out {count} of {self.spec.name}'s messages for their stamps; the last was "
            f"{seconds_text(abs(offset), 3)} s {'ahead of' if offset > 0 else 'behind'} the others"
        )

    def record(self, reason: str) -> None:
        """Notes why a step went without this input, or with no reason that it had it."""
        self._missed.append(bool(reason))
        self._reason = reason or self._reason

    def restart(self) -> None:
        self.heard = None
        self._missed.clear()

    def passed(self, stamp: int) -> bool:
        return bool(self.queue) and self.queue[-1].stamp >= stamp

    def nearest(self, stamp: int, parameters: WaitParameters) -> Reading | None:
        tolerance = nanoseconds(parameters.match_tolerance)
        near = [reading for reading in self.queue if abs(reading.stamp - stamp) <= tolerance]
        return min(near, key=lambda reading: abs(reading.stamp - stamp), default=None)

    def why_missing(self, trigger: "Channel", parameters: WaitParameters) -> str:
        """Why the oldest reading of `trigger` has no partner here."""
        name, rate = self.spec.name, self.timeline.rate
        oldest, newest = trigger.queue[0].stamp, trigger.queue[-1].stamp
        for one in (trigger, self):
            if one.timeline.unstamped and self.spec.role is Role.MATCHED:
                return (
                    f"{one.spec.name} has zero stamps, which cannot be matched; "
                    "make its driver stamp"
                )
        if not self.queue:
            cure = f"; check its driver, or set {name}.file" if self.spec.has_file else ""
            return f"nothing has arrived on {name}{cure}"
        silence = 0 if self.heard is None else newest - self.heard
        usual = max(parameters.max_wait, 3 / rate if rate else 0)
        if silence > nanoseconds(usual) and not self.passed(oldest):
            return (
                f"nothing has arrived on {name} for {seconds_text(silence, 1)} s; check its driver"
            )
        skew = min((oldest - reading.stamp for reading in self.queue), key=abs)
        measured = (
            f"{name} ({rate:.1f} Hz) is stamped {seconds_text(abs(skew), 3)} s "
            f"{'behind' if skew > 0 else 'ahead of'} {trigger.spec.name}"
        )
        if abs(skew) > OTHER_CLOCK:
            return (
                f"the clocks differ: {measured}; check the drivers' use_sim_time, or add "
                f"{seconds_text(newest - self.queue[-1].stamp, 3)} to {name}.offset"
            )
        if skew > nanoseconds(parameters.max_wait) and not self.passed(oldest):
            return (
                f"{measured}, more than max_wait ({parameters.max_wait:g} s); "
                f"raise that if it arrives late, or set {name}.offset"
            )
        return (
            f"{measured}, more than match_tolerance ({parameters.match_tolerance:g} s); "
            f"raise that or set {name}.offset"
        )
