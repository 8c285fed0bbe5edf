"""Joins a capability's inputs into bundles. It never blocks, and it never reads a clock."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tracking_nodes.core.errors import ExpectedError, TransformError
from tracking_nodes.core.geometry.transform_tree import TransformTree
from tracking_nodes.core.stamps import OTHER_CLOCK, SECOND, nanoseconds, seconds_text
from tracking_nodes.core.stream.inputs import Bundle, Input, Role, WaitParameters
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.stream.timeline import REWIND, Order, Timeline

_QUEUE = 100
_EVENT_LEAD = SECOND
"""An event stamped further ahead than this is on another clock, and means "now"."""

TransformsNeeded = Callable[[Any, Mapping[str, Any]], list[tuple[str, str]]]


class _NotReadyError(ExpectedError):
    """A trigger lacks a partner."""


class Matcher:
    """Holds each trigger until its partners and transforms are in, or `max_wait` has passed."""

    def __init__(
        self, inputs: Sequence[Input], parameters: WaitParameters, needed: TransformsNeeded
    ) -> None:
        self.parameters = parameters
        self.tree = TransformTree()
        self.timelines = {one.name: Timeline() for one in inputs}
        self.dropped = 0
        self.obstacle = ""
        """Why the last trigger was given up, until one gets through again."""
        self._begun = False
        self._needed = needed
        self._inputs = {one.name: one for one in inputs}
        (self.trigger,) = (one for one in inputs if one.role is Role.TRIGGER)
        self._queues: dict[str, deque[Reading]] = {
            one.name: deque(maxlen=1 if one.role is Role.LATEST else _QUEUE) for one in inputs
        }
        self._pending = self._queues[self.trigger.name]

    def add(self, name: str, reading: Reading) -> bool:
        """Takes a reading in. True if it showed that the trigger's time has rewound."""
        role, queue = self._inputs[name].role, self._queues[name]
        order = self.timelines[name].add(reading.stamp)
        if role is Role.TRIGGER:
            if order is Order.LATE:
                self.dropped += 1
                return False
            if order is Order.REWOUND:
                self._rewind(reading.stamp)
            elif len(queue) == _QUEUE:
                self.dropped += 1
        elif role is Role.MATCHED and order is Order.REWOUND:
            queue.clear()
        queue.append(reading)
        return role is Role.TRIGGER and order is Order.REWOUND

    def clear(self) -> None:
        """Forgets what is waiting, but neither the latest readings nor TF: they may be latched."""
        for one in self._inputs.values():
            if one.role is not Role.LATEST:
                self._queues[one.name].clear()
        self.obstacle = ""

    def bundles(self, newest_only: bool = False, final: bool = False) -> Iterator[Bundle]:
        """The bundles that are ready, oldest first. `final` says that no more data will come."""
        ready = []
        while self._pending:
            trigger = self._pending[0]
            waited = self._pending[-1].stamp - trigger.stamp
            overdue = final or waited > nanoseconds(self.parameters.max_wait)
            try:
                ready.append(self._complete(trigger, overdue))
                self.obstacle = ""
            except (_NotReadyError, TransformError) as error:
                if not overdue and not self._hopeless(trigger):
                    break
                self.obstacle = str(error)
                self.dropped += 1
            self._pending.popleft()
        if newest_only:
            # The first reading is never skipped: a start such as `initial_box` refers to it.
            skipped = slice(0 if self._begun else 1, -1)
            self.dropped += len(ready[skipped])
            del ready[skipped]
        self._begun |= bool(ready)
        for bundle in ready:
            readings = {**bundle.readings, **self._events(bundle.trigger.stamp)}
            yield Bundle(bundle.trigger, readings, bundle.transforms)

    def _rewind(self, stamp: int) -> None:
        self.dropped += len(self._pending)
        self._pending.clear()
        self._begun = False
        self.tree.rewind(stamp)
        for one in self._inputs.values():
            if one.role is not Role.LATEST:
                # What this input has already sent from the new pass is kept.
                kept = [r for r in self._queues[one.name] if r.stamp <= stamp + REWIND]
                self._queues[one.name].clear()
                self._queues[one.name].extend(kept)

    def _hopeless(self, trigger: Reading) -> bool:
        """Whether waiting cannot help, because stamps stand still or a partner is past it."""
        if self.timelines[self.trigger.name].unstamped:
            return True
        return any(
            one.required and self._passed(one, trigger) and not self._nearest(one, trigger)
            for one in self._inputs.values()
            if one.role is Role.MATCHED
        )

    def _complete(self, trigger: Reading, overdue: bool) -> Bundle:
        readings = {}
        for one in self._inputs.values():
            if one.role is Role.MATCHED:
                reading = self._match(one, trigger, overdue)
            elif one.role is Role.LATEST:
                reading = next(iter(self._queues[one.name]), None)
            else:
                continue
            if reading is not None:
                readings[one.name] = reading
            elif one.required:
                raise _NotReadyError(self._why_missing(one, trigger))
        transforms = {
            frames: self.tree.lookup(*frames, trigger.stamp)
            for frames in self._needed(trigger, readings)
        }
        return Bundle(trigger, readings, transforms)

    def _match(self, one: Input, trigger: Reading, overdue: bool) -> Reading | None:
        queue, timeline = self._queues[one.name], self.timelines[one.name]
        if timeline.unstamped or self.timelines[self.trigger.name].unstamped:
            return None
        while len(queue) > 1 and queue[1].stamp <= trigger.stamp:
            queue.popleft()
        nearest = self._nearest(one, trigger)
        if overdue or self._passed(one, trigger):
            return nearest
        # The next reading cannot be nearer than one that is within half a period.
        if nearest and 2 * abs(nearest.stamp - trigger.stamp) <= timeline.shortest_interval:
            return nearest
        expiry = self._pending[-1].stamp - nanoseconds(self.parameters.max_wait)
        silent = not queue or queue[-1].stamp < expiry
        if silent and not one.required:
            return nearest
        raise _NotReadyError(self._why_missing(one, trigger))

    def _passed(self, one: Input, trigger: Reading) -> bool:
        queue = self._queues[one.name]
        return bool(queue) and queue[-1].stamp >= trigger.stamp

    def _nearest(self, one: Input, trigger: Reading) -> Reading | None:
        tolerance = nanoseconds(self.parameters.match_tolerance)
        near = [r for r in self._queues[one.name] if abs(r.stamp - trigger.stamp) <= tolerance]
        return min(near, key=lambda r: abs(r.stamp - trigger.stamp), default=None)

    def _events(self, stamp: int) -> dict[str, tuple[Reading, ...]]:
        due = {}
        for one in self._inputs.values():
            if one.role is Role.EVENTS:
                queue, taken = self._queues[one.name], []
                while queue and not stamp < queue[0].stamp <= stamp + _EVENT_LEAD:
                    taken.append(queue.popleft())
                if taken:
                    due[one.name] = tuple(taken)
        return due

    def _why_missing(self, one: Input, trigger: Reading) -> str:
        name, timeline = one.name, self.timelines[one.name]
        for other in (self.trigger.name, name):
            if self.timelines[other].unstamped and one.role is Role.MATCHED:
                return f"{other} has zero stamps, which cannot be matched; make its driver stamp"
        if not self._queues[name]:
            return f"nothing has arrived on {name}"
        skew = min((trigger.stamp - r.stamp for r in self._queues[name]), key=abs)
        measured = (
            f"{name} ({timeline.rate:.1f} Hz) is stamped {seconds_text(abs(skew), 3)} s "
            f"{'behind' if skew > 0 else 'ahead of'} {self.trigger.name}"
        )
        if abs(skew) > OTHER_CLOCK:
            skew = self._pending[-1].stamp - self._queues[name][-1].stamp
            return (
                f"the clocks differ: {measured}; check use_sim_time, or add "
                f"{seconds_text(skew, 3)} to {name}.offset"
            )
        return (
            f"{measured}, more than match_tolerance ({self.parameters.match_tolerance:g} s); "
            f"raise that or set {name}.offset"
        )
