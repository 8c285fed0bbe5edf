"""Joins a capability's inputs by stamp. It never blocks, and it never reads a clock."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tracking_nodes.core.errors import ExpectedError, InternalError, TransformError, contained
from tracking_nodes.core.geometry.pose import Pose
from tracking_nodes.core.stamps import SECOND, nanoseconds
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.channel import Channel
from tracking_nodes.core.stream.inputs import Input, Role, SyncedInputs, WaitParameters
from tracking_nodes.core.stream.output_frame import TF_PATIENCE
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.core.stream.timeline import REWIND, Admitted

_END_OF_TIME = 1 << 62
_STRAGGLE = 2 * SECOND
_EVENT_BACKLOG = nanoseconds(0.02)
"""A live node takes more events than this in one step, lest their steps crowd out its triggers."""
_EVENT_LEAD = SECOND
"""An event stamped further ahead than this is on another clock, and means "now"."""


class _NotReadyError(ExpectedError):
    """A trigger lacks a partner."""


class _DelayedError(ExpectedError):
    """A trigger has its partners, and is held for odometry."""


class Matcher:
    """Holds each trigger until its partners and transforms are in, or `max_wait` has passed."""

    def __init__(self, capability: Capability[Any], parameters: WaitParameters) -> None:
        self.parameters = parameters
        self.tree = capability.tree
        self.channels = {one.name: Channel(one) for one in capability.INPUTS}
        self.timelines = {name: channel.timeline for name, channel in self.channels.items()}
        self._dropped = 0
        self.obstacle = ""
        """Why the last trigger was given up, until one gets through again."""
        self._capability = capability
        self._begun = False
        self._catch_up = range(0)
        """Stamps that are not skipped, because it was this matcher that let them pile up."""
        self._ready: deque[SyncedInputs] = deque()

    @property
    def trigger(self) -> Input[Any]:
        return self._triggers.spec

    @property
    def dropped(self) -> int:
        triggers = (one for one in self.channels.values() if one.spec.role is Role.TRIGGER)
        return self._dropped + sum(channel.timeline.left_out for channel in triggers)

    def add(self, name: str, reading: Reading) -> bool:
        """Takes a reading in. True if it showed that the trigger's time has rewound."""
        channel = self.channels[name]
        if int(reading.stamp) in channel.stragglers:
            self._dropped += channel.spec.role is Role.TRIGGER
            return False
        channel.stragglers = range(0)
        others = (one.timeline.newest for one in self._periodic if one is not channel)
        admitted = channel.timeline.add(reading, filter(None, others))
        return self._admit(channel, admitted if channel.spec.periodic else Admitted([reading]))

    def clear(self) -> None:
        """Forgets what is waiting, but neither the latest readings nor TF: they may be latched."""
        for channel in self.channels.values():
            channel.restart()
            if channel.spec.role is not Role.LATEST:
                channel.queue.clear()
        self._ready.clear()
        self.obstacle = ""

    def synchronised(
        self, newest_only: bool = False, final: bool = False
    ) -> Iterator[SyncedInputs]:
        """The inputs that are ready, oldest first. Those not taken are kept for the next call.

        `final` says that no more data will come.
        """
        for channel in self._periodic if final else ():
            self._admit(channel, channel.timeline.finish())
        while self._pending:
            trigger = self._pending[0]
            overdue = final or trigger.stamp < self._expiry
            try:
                with contained():
                    self._ready.append(self._complete(trigger, overdue, final))
                self.obstacle = ""
            except _DelayedError:
                if overdue:
                    self._catch_up = range(trigger.stamp, self._pending[-1].stamp + TF_PATIENCE)
                break
            except (_NotReadyError, TransformError, InternalError) as error:
                if not overdue and not self._hopeless(trigger):
                    break
                self.obstacle = str(error)
                self._dropped += 1
            self._pending.popleft()
        while self._ready:
            inputs = self._ready.popleft()
            # The first reading is never skipped: a start such as `initial_box` refers to it.
            skippable = newest_only and not self.channels[inputs.cause].spec.lossless
            skippable &= int(inputs.trigger.stamp) not in self._catch_up
            if skippable and self._begun and any(b.cause == inputs.cause for b in self._ready):
                self._dropped += 1
                continue
            self._begun = True
            readings = {**inputs.readings, **self.events(inputs)}
            yield SyncedInputs(
                inputs.trigger, readings, inputs.transforms, newest_only, inputs.cause
            )
        for name, channel in self.channels.items():
            while channel.queue and self._begun and self._capability.steps_on(name):
                queue = channel.queue
                behind = newest_only and queue[-1].stamp - queue[0].stamp > _EVENT_BACKLOG
                events = tuple(queue.popleft() for _ in range(len(queue) if behind else 1))
                yield SyncedInputs(events[-1], {name: events}, {}, newest_only, name)

    def last_events(self) -> SyncedInputs:
        """Those that no step has taken, once no more data will come."""
        return SyncedInputs(Reading(0, ""), self.events(SyncedInputs(Reading(_END_OF_TIME, ""))))

    def heeded(self, *roles: Role) -> list[Channel]:
        """The inputs of these roles that the capability does not ignore."""
        return [
            channel
            for name, channel in self.channels.items()
            if channel.spec.role in roles and not self._capability.ignores(name)
        ]

    def transforms(self, inputs: SyncedInputs, patient: bool) -> dict[tuple[str, str], Pose]:
        """Those that the capability asks for. If `patient`, one that is merely late raises."""
        trigger = inputs.trigger
        if patient and (awaited := self._capability.awaits(trigger)):
            raise _NotReadyError(awaited)
        found = {
            frames: self.tree.lookup(*frames, trigger.stamp)
            for frames in self._capability.transforms_needed(inputs)
        }
        for frames in self._capability.transforms_wanted(inputs):
            if patient and (known := self.tree.span(*frames)):
                last = self._capability.last_moment(inputs)
                if 0 < last - known[1] < nanoseconds(self.parameters.max_wait):
                    raise _NotReadyError(f"TF from {frames[1]} to {frames[0]} is late")
            with suppress(TransformError):
                found[frames] = self.tree.lookup(*frames, trigger.stamp)
        return found

    @property
    def _triggers(self) -> Channel:
        """The trigger whose turn it is: of several, the one with the oldest reading waiting."""
        channels = self.heeded(Role.TRIGGER)
        if waiting := [channel for channel in channels if channel.queue]:
            return min(waiting, key=lambda channel: channel.queue[0].stamp)
        return max(channels, key=lambda channel: channel.timeline.newest or -1)

    @property
    def _pending(self) -> deque[Reading]:
        return self._triggers.queue

    @property
    def _expiry(self) -> int:
        """What is older than this has been waited for long enough."""
        return self._pending[-1].stamp - nanoseconds(self.parameters.max_wait)

    @property
    def _periodic(self) -> Iterator[Channel]:
        return (channel for channel in self.channels.values() if channel.spec.periodic)

    def _admit(self, channel: Channel, admitted: Admitted) -> bool:
        trigger = channel.spec.role is Role.TRIGGER
        if admitted.rewound and trigger:
            self._rewind(channel, admitted.readings[-1].stamp)
        elif admitted.rewound:
            channel.queue.clear()
        for reading in admitted.readings:
            self._dropped += trigger and channel.full
            channel.queue.append(reading)
            channel.heard = self._triggers.timeline.newest
        return trigger and admitted.rewound

    def _rewind(self, cause: Channel, stamp: int) -> None:
        """`stamp` is the newest of the new pass."""
        self._dropped += len(self._ready)
        self._ready.clear()
        self._begun = False
        self.tree.rewind(stamp)
        for channel in self.channels.values():
            channel.restart()
            trigger, last = channel.spec.role is Role.TRIGGER, channel.timeline.newest
            if trigger:
                self._dropped += len(channel.queue)
                channel.queue.clear()
            elif channel.spec.role is not Role.LATEST:
                # What this input has already sent from the new pass is kept.
                kept = [reading for reading in channel.queue if reading.stamp <= stamp + REWIND]
                channel.queue.clear()
                channel.queue.extend(kept)
            if channel is cause or last is None or not channel.spec.periodic:
                continue
            if trigger or last > stamp + REWIND:
                channel.queue.extend(channel.timeline.follow_rewind())
                channel.stragglers = range(max(last, stamp + REWIND) + 1, last + _STRAGGLE)

    def _hopeless(self, trigger: Reading) -> bool:
        """Whether waiting cannot help, because stamps stand still or a partner is past it."""
        return self._triggers.timeline.unstamped or any(
            channel.passed(trigger.stamp) and not channel.nearest(trigger.stamp, self.parameters)
            for channel in self.heeded(Role.MATCHED)
            if channel.spec.required
        )

    def _complete(self, trigger: Reading, overdue: bool, final: bool) -> SyncedInputs:
        patient = not overdue and not self._triggers.timeline.unstamped
        partners = self.heeded(Role.MATCHED, Role.LATEST)
        for channel in partners:
            if channel.heard is None and self._expected(channel):
                channel.heard = trigger.stamp
        readings: dict[str, Any] = {} if self._begun else self._first_events(patient)
        for channel in partners:
            reading, settled = self._partner(channel, trigger.stamp)
            required = channel.spec.required
            if (required and reading is None) or (
                patient and not settled and (required or self._alive(channel))
            ):
                raise _NotReadyError(channel.why_missing(self._triggers, self.parameters))
            if reading is not None:
                readings[channel.spec.name] = reading
        inputs = SyncedInputs(trigger, readings, cause=self.trigger.name)
        if not final and self._capability.expects_odometry(inputs) and self._can_hold():
            raise _DelayedError
        transforms = self.transforms(inputs, patient)
        if patient:
            self._await_events(inputs)
        for channel in partners:
            if channel.spec.name in readings:
                channel.record("")
            elif self._expected(channel):
                channel.record(channel.why_missing(self._triggers, self.parameters))
        return SyncedInputs(trigger, readings, transforms, cause=inputs.cause)

    def _first_events(self, patient: bool) -> dict[str, tuple[Reading, ...]]:
        """See `Input.primes`. They stay in their queues."""
        primers = [one for one in self.heeded(Role.EVENTS) if one.spec.primes]
        for channel in primers:
            if patient and not channel.queue and self._expected(channel):
                raise _NotReadyError(f"{channel.spec.name} has yet to begin")
        return {one.spec.name: (one.queue[0],) for one in primers if one.queue}

    def _can_hold(self) -> bool:
        waited = self._pending[-1].stamp - self._pending[0].stamp
        full = any(channel.full for channel in self.heeded(Role.TRIGGER, Role.MATCHED))
        return waited < TF_PATIENCE and not full and not self._triggers.timeline.unstamped

    def _partner(self, channel: Channel, stamp: int) -> tuple[Reading | None, bool]:
        """The best reading so far, and whether no better one can come."""
        queue = channel.queue
        if channel.spec.role is Role.LATEST:
            return next(iter(queue), None), bool(queue)
        if channel.timeline.unstamped or self._triggers.timeline.unstamped:
            return None, True
        while len(queue) > 1 and queue[1].stamp <= stamp:
            queue.popleft()
        nearest = channel.nearest(stamp, self.parameters)
        # The next reading cannot be nearer than one that is within half a period.
        if nearest and 2 * abs(nearest.stamp - stamp) <= channel.timeline.shortest_interval:
            return nearest, True
        return nearest, channel.passed(stamp)

    def _expected(self, channel: Channel) -> bool:
        return bool(channel.queue) or channel.spec.name in self._capability.topics

    def _alive(self, channel: Channel) -> bool:
        last = channel.queue[-1].stamp if channel.queue else channel.heard
        return last is not None and last >= self._expiry

    def _await_events(self, inputs: SyncedInputs) -> None:
        """Those that span the step are waited for while they are merely late."""
        for channel in self.heeded(Role.EVENTS):
            if channel.spec.spans and (newest := channel.timeline.newest) is not None:
                late = self._capability.last_moment(inputs) - newest
                if 0 < late < nanoseconds(self.parameters.max_wait):
                    raise _NotReadyError(f"{channel.spec.name} is late")

    def events(self, inputs: SyncedInputs) -> dict[str, tuple[Reading, ...]]:
        """Takes those that are due out of their queues."""
        due = {}
        for channel in self.heeded(Role.EVENTS):
            queue, taken, stamp = channel.queue, [], inputs.trigger.stamp
            if channel.spec.spans and queue:
                stamp = self._capability.last_moment(inputs)
            while queue and not stamp < queue[0].stamp <= stamp + _EVENT_LEAD:
                taken.append(queue.popleft())
            if taken:
                due[channel.spec.name] = tuple(taken)
        return due
