"""Runs a capability live. A subclass names the capability and publishes its results."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from tracking_nodes.core.errors import ExpectedError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.health import Finding, Level
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Bundle, Input, Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.messages.convert import READERS
from tracking_nodes.messages.topic_names import related_topic, uncompressed
from tracking_nodes.ros.base_node import IDLE, BaseNode
from tracking_nodes.ros.inputs import AdaptiveInput
from tracking_nodes.ros.lock_step import ReceiptSender
from tracking_nodes.ros.own_edges import OwnEdges
from tracking_nodes.storage.calibration_file import feed_calibrations

_ADAPT_PERIOD = 0.2


class CapabilityNode(BaseNode):
    CAPABILITY: ClassVar[type[Capability[Any]]]
    URGENT: ClassVar[tuple[str, ...]] = ()
    """Inputs for which a millisecond counts."""

    def __init__(self) -> None:
        kind = self.CAPABILITY
        super().__init__(kind.NAME, kind.specs())
        self.pipeline = Pipeline(kind, self.values)
        self._receipts = ReceiptSender(self)
        feed_calibrations(self.pipeline)
        self._inputs = [
            AdaptiveInput(self, one, partial(self._take, one))
            for one in kind.INPUTS
            if one.name not in self.pipeline.capability.topics
        ]
        self._adapt_due = False
        if kind.USES_TF:
            self._own_edges = OwnEdges(self)
            self.listen_to_tf(self._take_edge)
        self._adapt()
        self.every(_ADAPT_PERIOD, self._tick)

    def publish(self, bundle: Bundle, result: Any) -> None:
        raise NotImplementedError

    def broadcast(self, edge: Edge) -> None:
        """Sends a moving edge, which stays out of this node's own tree. Needs `USES_TF`."""
        self._own_edges.send(edge)

    @classmethod
    def warm_up(cls) -> None:
        cls.CAPABILITY.warm_up()

    def work(self) -> float:
        if self._adapt_due:
            self._adapt()
        for step in self.pipeline.steps(not self._receipts.wanted, refused=self._report_step):
            try:
                self.publish(*step)
            except ExpectedError as error:
                self._report_step(error)
        received = {one.topic: one.received for one in self._inputs if one.subscribed}
        self._receipts.send(received, self.published)
        return IDLE

    def reset(self) -> None:
        self.pipeline.reset()

    def reconfigure(self, changes: dict[str, Any]) -> None:
        self.pipeline.reconfigure(changes)

    def findings(self) -> list[Finding]:
        timelines = self.pipeline.matcher.timelines
        heeded = [
            one for one in self._inputs if not self.pipeline.capability.ignores(one.spec.name)
        ]
        found = [p for one in heeded if (p := one.problem(timelines[one.spec.name].rate))]
        topics = ", ".join(f"{one.spec.name} is {one.topic}" for one in self._inputs)
        for finding in self.pipeline.input_findings():
            found.append(finding._replace(text=f"{finding.text} ({topics})"))
        return found + self.pipeline.capability.findings()

    def figures(self) -> Mapping[str, object]:
        figures: dict[str, object] = {
            **self.pipeline.summary(),
            **self.pipeline.capability.figures(),
        }
        for one in self._inputs:
            name = one.spec.name
            timeline = self.pipeline.matcher.timelines[name]
            figures[f"{name}.topic"] = one.topic
            figures[f"{name}.received"] = one.received
            figures[f"{name}.rate"] = f"{timeline.rate:.1f}"
            figures[f"{name}.loss"] = f"{timeline.loss:.2f}"
        return figures

    def destroy_node(self) -> None:
        try:
            self.pipeline.close()
        finally:
            super().destroy_node()

    def _report_step(self, error: ExpectedError) -> None:
        self.incident("step", str(error))

    def _tick(self) -> None:
        self._receipts.repeat()
        self._adapt()

    def _adapt(self) -> None:
        self._adapt_due = False
        topics: dict[str, str] = {}
        for one in self._inputs:
            name, partner = one.spec.name, topics.get(one.spec.related_to)
            fallback = related_topic(one.spec, partner) if partner else None
            taken = set(map(uncompressed, topics.values()))
            reliability = self.pipeline.values[f"{name}.reliability"]
            if one.bulky and self.pipeline.capability.ignores(name):
                one.unsubscribe()
            else:
                one.adapt(reliability, None if fallback in taken else fallback)
            topics[name] = one.topic
            if one.connected:
                self.pipeline.connect(name, one.topic)

    def _take_edge(self, edge: Edge) -> None:
        if edge not in self._own_edges:
            self.pipeline.capability.tree.add(edge)

    def _take(self, spec: Input, message: Any, type_name: str) -> None:
        source = next(one for one in self._inputs if one.spec is spec)
        # A driver's topics appear together, and the first step should know of them all.
        self._adapt_due |= source.received == 1
        if self.pipeline.capability.ignores(spec.name):
            return
        if self.paused and (source.bulky or spec.role in (Role.TRIGGER, Role.MATCHED)):
            return
        try:
            reading = READERS[spec.kind][type_name](message)
        except ExpectedError as error:
            self.pipeline.refuse(spec.name)
            self.incident(f"{spec.name} data", f"{spec.name}: {error}")
            return
        self.urgent = spec.name in self.URGENT
        if self.pipeline.add(spec.name, reading):
            self.incident("rewind", "time jumped back, so the node started again", Level.OK)
        waiting = self.pipeline.matcher.channels[spec.name].queue
        if source.bulky and len(waiting) > source.depth:
            waiting.popleft()
