"""A capability behind its inputs: the one path that live nodes and replay both take."""

import dataclasses
import time
from collections.abc import Iterator, Mapping
from typing import Any, Generic, NamedTuple

from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.parameters import resolve
from tracking_nodes.core.stamps import nanoseconds
from tracking_nodes.core.stream.capability import Capability, Result
from tracking_nodes.core.stream.cpu_times import CpuTimes
from tracking_nodes.core.stream.inputs import Bundle, Role, WaitParameters
from tracking_nodes.core.stream.matcher import Matcher
from tracking_nodes.core.stream.readings import Reading

_NOTABLE_LOSS = 0.1


class Step(NamedTuple):
    bundle: Bundle
    result: Any


class Pipeline(Generic[Result]):
    def __init__(self, kind: type[Capability[Result]], given: Mapping[str, Any]) -> None:
        self.values = resolve(kind.specs(), given)
        self.capability = kind(kind.PARAMETERS.pick(self.values))
        self.matcher = Matcher(
            kind.INPUTS, WaitParameters.pick(self.values), self.capability.transforms_needed
        )
        self.rewinds = 0
        self._cpu = CpuTimes()
        self._refused = 0

    def reconfigure(self, changes: Mapping[str, Any]) -> None:
        """Validates all of `changes`, then applies them."""
        kind = type(self.capability)
        values = resolve(kind.specs(), {**self.values, **changes})
        self.capability.reconfigure(kind.PARAMETERS.pick(values), set(changes))
        self.matcher.parameters = WaitParameters.pick(values)
        self.values = values

    def add(self, name: str, reading: Reading) -> bool:
        """Takes a reading in. True if time has rewound, which resets the capability."""
        if offset := self.values[f"{name}.offset"]:
            reading = dataclasses.replace(reading, stamp=reading.stamp + nanoseconds(offset))
        if rewound := self.matcher.add(name, reading):
            self.rewinds += 1
            self.capability.reset()
        return rewound

    def refuse(self, name: str) -> None:
        """Counts a message that could not be decoded."""
        self._refused += name == self.matcher.trigger.name

    def steps(self, newest_only: bool = False, final: bool = False) -> Iterator[Step]:
        """Runs the capability on what is ready. See `Matcher.bundles`."""
        for bundle in self.matcher.bundles(newest_only, final):
            # The whole process's time, so that a capability's own threads count.
            before = time.process_time()
            result = self.capability.process(bundle)
            self._cpu.add(time.process_time() - before)
            yield Step(bundle, result)

    def reset(self) -> None:
        self.matcher.clear()
        self.capability.reset()

    def summary(self) -> dict[str, float]:
        return {
            "frames": self._cpu.count,
            "dropped": self.matcher.dropped + self._refused,
            "rewinds": self.rewinds,
            "cpu_ms_mean": round(self._cpu.mean_ms, 3),
            "cpu_ms_p95": round(self._cpu.p95_ms, 3),
        }

    def input_findings(self) -> list[Finding]:
        found = []
        if self.matcher.obstacle:
            found.append(Finding(Level.ERROR, "matching", self.matcher.obstacle))
        for one in self.capability.INPUTS:
            timeline = self.matcher.timelines[one.name]
            if one.role not in (Role.TRIGGER, Role.MATCHED):
                continue
            if timeline.unstamped:
                text = f"{one.name} has zero stamps; make its driver stamp its messages"
                found.append(Finding(Level.WARN, f"{one.name} stamps", text))
            elif timeline.loss > _NOTABLE_LOSS:
                text = (
                    f"{one.name} has gaps: about {timeline.loss:.0%} of its messages never "
                    f"arrived, leaving {timeline.rate:.1f} Hz"
                )
                found.append(Finding(Level.WARN, f"{one.name} gaps", text))
        return found
