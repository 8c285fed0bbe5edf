"""A capability behind its inputs: the one path that live nodes and replay both take."""

import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import DataError, ExpectedError, ParameterError, contained
from tracking_nodes.core.parameters import resolve
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.calibration_size import CalibrationSize
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.cpu_times import CpuTimes
from tracking_nodes.core.stream.inputs import Role, SyncedInputs, WaitParameters
from tracking_nodes.core.stream.matcher import Matcher
from tracking_nodes.core.stream.outputs import TF, Result, Step
from tracking_nodes.core.stream.range_unit import RangeUnit
from tracking_nodes.core.stream.readings import Boxes, Cloud, Depth, Image, Reading
from tracking_nodes.core.stream.stand_ins import StandIns
from tracking_nodes.core.stream.timeline import NOTABLE_LOSS
from tracking_nodes.core.verdicts import Verdict, diagnostics_of


class Pipeline(Generic[Result]):
    def __init__(self, kind: type[Capability[Result]], given: Mapping[str, Any]) -> None:
        self.values = resolve(kind.specs(), given)
        for name in (f"{one.name}.size" for one in kind.INPUTS if one.has_size):
            if len(self.values[name]) not in (0, 2):
                raise ParameterError(f"{name} must be a width and a height, such as [300,300]")
        self.capability = kind(kind.PARAMETERS.pick(self.values))
        self.capability.values.update(self.values)
        self._corrections: dict[str, RangeUnit | CalibrationSize] = {}
        for one in kind.INPUTS:
            if one.has_scale:
                self._corrections[one.name] = RangeUnit(one.name, self.values[f"{one.name}.scale"])
            elif one.has_file:
                self._corrections[one.name] = CalibrationSize(one.beside or one.name)
        self.matcher = Matcher(self.capability, WaitParameters.pick(self.values))
        self._bridged = next((one.name for one in kind.INPUTS if one.bridged), "")
        self._stand_ins = StandIns()
        self.rewinds = 0
        self.shares_process = False
        """Whether other nodes run on other threads, whose CPU time is not this one's."""
        self._cpu = CpuTimes()
        self._refused = 0
        self._worker_seconds = 0.0

    def reconfigure(self, changes: Mapping[str, Any]) -> None:
        """Validates all of `changes`, then applies them."""
        kind = type(self.capability)
        values = resolve(kind.specs(), {**self.values, **changes})
        self.capability.reconfigure(kind.PARAMETERS.pick(values), set(changes))
        self.matcher.parameters = WaitParameters.pick(values)
        self.values = values
        self.capability.values.update(values)

    def connect(self, name: str, topic: str) -> None:
        """Says what feeds an input. From now on it is waited for, even if it is optional."""
        self.capability.topics[name] = topic

    def add(self, name: str, reading: Reading) -> bool:
        """Takes a reading in. True if time has rewound, which resets the capability."""
        reading = self.adjusted(name, reading)
        if rewound := self.matcher.add(name, reading):
            self.rewinds += 1
            self.capability.checkpoint.clear()
            self.capability.reset()
        if name == self._bridged:
            timeline = self.matcher.timelines[name]
            period = timeline.usual_interval if timeline.newest == reading.stamp else 0
            self._stand_ins.hear(reading, period, self._witnesses())
        return rewound

    def adjusted(self, name: str, reading: Reading) -> Reading:
        """With its input's `offset`, `size` and `scale` applied, and a certain fault corrected."""
        if correction := self._corrections.get(name):
            reading = correction.apply(reading)
        if offset := self.values[f"{name}.offset"]:
            reading = dataclasses.replace(reading, stamp=reading.stamp + nanoseconds(offset))
        if isinstance(reading, Boxes) and (size := self.values.get(f"{name}.size")):
            reading = dataclasses.replace(reading, size=size)
        return reading

    def refuse(self, name: str) -> None:
        """Counts a message that could not be decoded."""
        self._refused += self.matcher.channels[name].spec.role is Role.TRIGGER

    def steps(
        self,
        newest_only: bool = False,
        final: bool = False,
        refused: Callable[[ExpectedError], None] | None = None,
    ) -> Iterator[Step[Result]]:
        """Runs the capability on what is ready. See `Matcher.synchronised`.

        A step's error goes to `refused`, or else is raised; later inputs are kept.
        """
        for inputs in self._inputs(newest_only, final):
            before = _clocks()
            try:
                with contained():
                    self.require_calibrations(inputs)
                    result = self.capability.process(inputs)
            except ExpectedError as error:
                self._cpu.spread(self._spent(before))
                self._refused += 1
                if refused is None:
                    raise
                refused(error)
            else:
                between = self.capability.steps_on(inputs.cause)
                (self._cpu.spread if between else self._cpu.add)(self._spent(before))
                yield Step(self.capability, inputs, result)

    def require_calibrations(self, inputs: SyncedInputs) -> None:
        """Refuses a step whose calibration contradicts itself, and cannot be corrected."""
        for name, one in self._corrections.items():
            if one.verdict and one.verdict.withholds and name in inputs.readings:
                raise DataError(one.verdict.sentence)

    def flush(self) -> Iterator[Step[Result]]:
        """A step that gives out what the capability has held back, if there is any."""
        if (result := self.capability.flush()) is not None:
            yield Step(self.capability, SyncedInputs(Reading(0, "")), result, flushed=True)

    def finish(self) -> None:
        before = _clocks()
        try:
            self.capability.take_last_events(self.matcher.last_events())
            self.capability.finish()
        finally:
            self._cpu.spread(self._spent(before))

    def close(self) -> None:
        try:
            self.capability.close()
        finally:
            if self.capability.background:
                self.capability.background.close()

    def reset(self) -> None:
        self.matcher.clear()
        self._stand_ins = StandIns()
        self.capability.checkpoint.clear()
        self.capability.reset()

    def summary(self) -> dict[str, float]:
        return {
            "frames": self._cpu.count,
            "dropped": self.matcher.dropped + self._refused,
            "rewinds": self.rewinds,
            "cpu_ms_mean": round(self._cpu.mean_ms, 3),
            "cpu_ms_p95": round(self._cpu.p95_ms, 3),
        }

    def verdicts(self) -> list[Verdict]:
        """On the rig: those of single inputs, then the capability's."""
        single = (one.verdict for one in self._corrections.values())
        return [*filter(None, single), *self.capability.verdicts()]

    def diagnostics(self) -> list[Diagnostic]:
        """The capability's own, and those about the rig."""
        return diagnostics_of(self.verdicts()) + self.capability.diagnostics()

    def input_diagnostics(self) -> list[Diagnostic]:
        found = []
        if self.matcher.obstacle:
            found.append(Diagnostic(Level.ERROR, "matching", self.matcher.obstacle))
        for channel in self.matcher.heeded(Role.MATCHED, Role.LATEST):
            if reason := channel.shortfall:
                text = f"most steps go without {channel.spec.name}: {reason}"
                found.append(Diagnostic(Level.WARN, f"{channel.spec.name} matching", text))
        for channel in self.matcher.heeded(Role.EVENTS):
            if channel.full:
                text = (
                    f"{channel.spec.name} is losing its oldest messages, because no step takes "
                    f"them; check {self.matcher.trigger.name}"
                )
                found.append(Diagnostic(Level.WARN, f"{channel.spec.name} queue", text))
        for channel in self.matcher.heeded(Role.TRIGGER, Role.MATCHED):
            one, timeline = channel.spec, channel.timeline
            if timeline.unstamped:
                text = f"{one.name} has zero stamps; make its driver stamp its messages"
                found.append(Diagnostic(Level.WARN, f"{one.name} stamps", text))
            elif timeline.loss > NOTABLE_LOSS:
                text = (
                    f"{one.name} has gaps: about {timeline.loss:.0%} of its messages never "
                    f"arrived, leaving {timeline.rate:.1f} Hz"
                )
                cure = (
                    "; publish it reliably, or raise net.core.rmem_max"
                    if one.kind in (Image, Depth, Cloud)
                    else ""
                )
                found.append(
                    Diagnostic(Level.WARN, f"{one.name} gaps", text + cure, in_replay=text)
                )
        return found

    def _inputs(self, newest_only: bool, final: bool) -> Iterator[SyncedInputs]:
        """The last readings before a silence wait no longer, since no newer one will end that."""
        for trigger in self._stand_ins.take_skipped():
            yield self._standing_in(trigger, newest_only)
        begun = self._bridged and self._cpu.count
        missing = self._stand_ins.due(self._witnesses()) if begun else []
        yield from self.matcher.synchronised(newest_only, final or bool(missing))
        for trigger in missing:
            yield self._standing_in(trigger, newest_only)

    def _standing_in(self, trigger: Reading, real_time: bool) -> SyncedInputs:
        """For a trigger that never came: the events that are due, and no transforms."""
        events = self.matcher.events(SyncedInputs(trigger))
        return SyncedInputs(trigger, events, real_time=real_time)

    def _witnesses(self) -> dict[str, int]:
        stamps = {one.spec.name: one.timeline.newest for one in self.matcher.heeded(Role.EVENTS)}
        stamps[TF] = self.capability.witness_on_tf()
        return {name: stamp for name, stamp in stamps.items() if stamp is not None}

    def _spent(self, before: tuple[float, float]) -> float:
        """CPU seconds since `before`, and those of background jobs that are not yet counted."""
        process, thread = (now - then for now, then in zip(_clocks(), before, strict=True))
        background = self.capability.background
        if not (background and background.has_worker):
            # The whole process's time, so that a library's threads count.
            return thread if self.shares_process else process
        counted, self._worker_seconds = self._worker_seconds, background.cpu_seconds
        return thread + self._worker_seconds - counted


def _clocks() -> tuple[float, float]:
    return time.process_time(), time.thread_time()
