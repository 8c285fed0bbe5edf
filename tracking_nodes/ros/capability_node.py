"""Runs a capability live. A subclass names the capability and publishes its results."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Bundle, Input, Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.messages.convert import READERS
from tracking_nodes.ros.base_node import IDLE, BaseNode
from tracking_nodes.ros.inputs import AdaptiveInput
from tracking_nodes.ros.lock_step import ReceiptSender

_ADAPT_PERIOD = 0.2


class CapabilityNode(BaseNode):
    CAPABILITY: ClassVar[type[Capability[Any]]]

    def __init__(self) -> None:
        kind = self.CAPABILITY
        super().__init__(kind.NAME, kind.specs())
        self.pipeline = Pipeline(kind, self.values)
        self._receipts = ReceiptSender(self)
        self._inputs = [AdaptiveInput(self, one, partial(self._take, one)) for one in kind.INPUTS]
        if kind.USES_TF:
            self.listen_to_tf(self.pipeline.matcher.tree.add)
        self._adapt()
        self.every(_ADAPT_PERIOD, self._adapt)

    def publish(self, bundle: Bundle, result: Any) -> None:
        raise NotImplementedError

    @classmethod
    def warm_up(cls) -> None:
        cls.CAPABILITY.warm_up()

    def work(self) -> float:
        try:
            for step in self.pipeline.steps(newest_only=not self._receipts.wanted):
                self.publish(*step)
        except ExpectedError as error:
            self.incident("step", str(error))
        self._receipts.send({one.topic: one.received for one in self._inputs})
        return IDLE

    def reset(self) -> None:
        self.pipeline.reset()

    def reconfigure(self, changes: dict[str, Any]) -> None:
        self.pipeline.reconfigure(changes)

    def findings(self) -> list[Finding]:
        timelines = self.pipeline.matcher.timelines
        found = [p for one in self._inputs if (p := one.problem(timelines[one.spec.name].rate))]
        topics = ", ".join(f"{one.spec.name} is {one.topic}" for one in self._inputs)
        for finding in self.pipeline.input_findings():
            found.append(finding._replace(text=f"{finding.text} ({topics})"))
        return found + self.pipeline.capability.findings()

    def figures(self) -> Mapping[str, object]:
        figures: dict[str, object] = {**self.pipeline.summary()}
        for one in self._inputs:
            name = one.spec.name
            timeline = self.pipeline.matcher.timelines[name]
            figures[f"{name}.topic"] = one.topic
            figures[f"{name}.received"] = one.received
            figures[f"{name}.rate"] = f"{timeline.rate:.1f}"
            figures[f"{name}.loss"] = f"{timeline.loss:.2f}"
        return figures

    def _adapt(self) -> None:
        self._receipts.repeat()
        for one in self._inputs:
            one.adapt(self.pipeline.values[f"{one.spec.name}.reliability"])

    def _take(self, spec: Input, message: Any, type_name: str) -> None:
        if self.paused and spec.role in (Role.TRIGGER, Role.MATCHED):
            return
        try:
            reading = READERS[spec.kind][type_name](message)
        except ExpectedError as error:
            self.pipeline.refuse(spec.name)
            self.incident(f"{spec.name} data", f"{spec.name}: {error}")
            return
        if self.pipeline.add(spec.name, reading):
            self.incident("rewind", "time jumped back, so the node started again", Level.OK)
