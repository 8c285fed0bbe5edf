"""Runs a capability live: subscribes to its inputs, steps it, and publishes its outputs."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, cast

from tracking_nodes.core.diagnostics import Diagnostic, Level
from tracking_nodes.core.errors import ExpectedError, contained
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Role
from tracking_nodes.core.stream.outputs import TF, Output, Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading, Transforms
from tracking_nodes.core.stream.timeline import PATIENCE
from tracking_nodes.messages.topic_names import related_topic, uncompressed
from tracking_nodes.ros.base_node import IDLE, BaseNode
from tracking_nodes.ros.diagnostics import PENDING
from tracking_nodes.ros.inputs import AdaptiveInput
from tracking_nodes.ros.lock_step import ReceiptSender
from tracking_nodes.ros.outputs import OutputPublisher
from tracking_nodes.ros.own_edges import OwnEdges
from tracking_nodes.storage.calibration_file import feed_calibrations
from tracking_nodes.storage.files import Loaded, load_files

_ADAPT_PERIOD = 0.2
_ENDED = Diagnostic(Level.OK, f"{PENDING}end", "idle: the recording has ended")
_PLAYER_DUE = 30.0
"""Seconds for which a node on simulated time takes it that a player is still starting."""


class CapabilityNode(BaseNode):
    CAPABILITY: ClassVar[type[Capability[Any]]]

    def __init__(self) -> None:
        kind = self.CAPABILITY
        super().__init__(kind.NAME, kind.specs())
        self.pipeline = Pipeline(kind, self.values)
        self.pipeline.shares_process = self.composed
        self._receipts = ReceiptSender(self)
        self._checkpoint = self.pipeline.capability.checkpoint
        self._store = self.mind_restarts(self._checkpoint).store
        self._excused = time.monotonic()
        feed_calibrations(self.pipeline)
        self.load_files()
        self._publishers_by_output = {
            one: OutputPublisher(self, one)
            for one in self.outputs()
            if one.topic != TF and not one.latched
        }
        self._inputs = [
            AdaptiveInput(self, one, self._take)
            for one in kind.INPUTS
            if one.name not in self.pipeline.capability.topics
        ]
        self._adapt_due = False
        self._flush_at = math.inf
        if kind.USES_TF:
            self._own_edges = OwnEdges(self)
            self.listen_to_tf(self._take_edge)
        self._adapt()
        self.every(_ADAPT_PERIOD, self._tick)

    def outputs(self) -> list[Output[Any]]:
        """Those that get a publisher."""
        return list(self.CAPABILITY.OUTPUTS)

    def load_files(self) -> list[Loaded]:
        loaded = load_files(self.pipeline.capability)
        for one in loaded:
            self.get_logger().info(one.text)
        return loaded

    def publish(self, step: Step[Any]) -> None:
        for output in self.CAPABILITY.OUTPUTS:
            publisher = self._publishers_by_output.get(output)
            if publisher and publisher.wanted:
                for reading in step.output(output):
                    publisher.publish(reading)
            elif output.topic == TF:
                for transforms in step.output(output):
                    for edge in cast(Transforms, transforms).edges:
                        self.broadcast(edge)

    def broadcast(self, edge: Edge) -> None:
        """Sends a moving edge, which stays out of this node's own tree. Needs `USES_TF`."""
        self._own_edges.send(edge)

    @classmethod
    def warm_up(cls) -> None:
        cls.CAPABILITY.warm_up()

    def work(self) -> float:
        if self._adapt_due:
            self._adapt_due = False
            self._adapt()
            self.look_back()
        for edge in self._checkpoint.take_mounts():
            self._take_edge(edge)
        self._run_steps(final=False)
        if time.monotonic() > self._flush_at and not (self._receipts.wanted or self.paused):
            self._flush_at = math.inf
            self.flush()
        if self._checkpoint.news:
            self.incident("checkpoint", self._checkpoint.news, Level.WARN)
            self._checkpoint.news = ""
        if self._receipts.wanted:
            received = {one.topic: one.received for one in self._inputs if one.subscribed}
            self._receipts.send(received | self.edges_heard, self.published)
        return IDLE

    def flush(self) -> None:
        """Gives out what was held for more data, once all inputs have stopped."""
        self._run_steps(final=True)
        for step in self.pipeline.flush():
            self.publish(step)

    def reset(self) -> None:
        self.pipeline.reset()
        self._store()

    def reconfigure(self, changes: dict[str, Any]) -> None:
        self.pipeline.reconfigure(changes)

    def diagnostics(self) -> list[Diagnostic]:
        timelines = self.pipeline.matcher.timelines
        heeded = [
            one for one in self._inputs if not self.pipeline.capability.ignores(one.spec.name)
        ]
        found = [p for one in heeded if (p := one.problem(timelines[one.spec.name]))]
        triggers = [one for one in heeded if one.spec.role is Role.TRIGGER]
        own = self.pipeline.diagnostics()
        if not any(one.received for one in triggers):
            found, own = _idle(found + own, triggers), []
        elif self._recording_ended(triggers):
            return [_ENDED, *(one for one in own if not one.silence)]
        topics = ", ".join(f"{one.spec.name} is {one.topic}" for one in self._inputs)
        for diagnostic in self.pipeline.input_diagnostics():
            found.append(diagnostic._replace(text=f"{diagnostic.text} ({topics})"))
        unused = tuple(f"{one.spec.name} " for one in heeded if one.unused)
        found = [one for one in found if not one.subject.startswith(unused)]
        return self._excuse_silence(found + own)

    def figures(self) -> Mapping[str, object]:
        figures: dict[str, object] = {
            **self.pipeline.summary(),
            **self.pipeline.capability.figures(),
        }
        for one in self._inputs:
            name = one.spec.name
            timeline = self.pipeline.matcher.timelines[name]
            figures[f"{name}.topic"] = one.topic
            figures[f"{name}.ignored"] = self.pipeline.capability.ignores(name)
            figures[f"{name}.received"] = one.received
            figures[f"{name}.rate"] = f"{timeline.rate:.1f}"
            figures[f"{name}.loss"] = f"{timeline.loss:.2f}"
        return figures

    def destroy_node(self) -> None:
        try:
            self.pipeline.close()
        finally:
            super().destroy_node()

    def _excuse_silence(self, found: list[Diagnostic]) -> list[Diagnostic]:
        """Silence has level OK before playback, and nothing for a moment after a start."""
        if self._before_playback():
            self._excused = time.monotonic()
            return [_pending(one) if one.silence else one for one in found]
        fresh = time.monotonic() - self._excused < PATIENCE
        return [one for one in found if not (fresh and one.silence)]

    def _recording_ended(self, triggers: list[AdaptiveInput]) -> bool:
        if all(one.played_out for one in triggers if one.received):
            return True
        clock = self.get_clock()
        simulated = clock.ros_time_is_active and clock.now().nanoseconds
        return bool(simulated) and not self.count_publishers(self.resolve_topic_name("/clock"))

    def _before_playback(self) -> bool:
        """Whether simulated time has yet to begin, so that silence is no fault."""
        clock = self.get_clock()
        if not clock.ros_time_is_active or clock.now().nanoseconds:
            return False
        expected = self._receipts.wanted or time.monotonic() - self._born < _PLAYER_DUE
        return expected and not any(one.received for one in self._inputs)

    def _run_steps(self, final: bool) -> None:
        for step in self.pipeline.steps(not self._receipts.wanted, final, self._report_step):
            self._store()
            try:
                with contained():
                    self.publish(step)
            except ExpectedError as error:
                self._report_step(error)

    def _report_step(self, error: ExpectedError) -> None:
        self.incident("step", str(error))

    def _tick(self) -> None:
        self._receipts.repeat()
        self._adapt()

    def _adapt(self) -> None:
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
            if edge.static:
                self._checkpoint.leave_mount(edge)

    def _take(self, source: AdaptiveInput, decode: Callable[[], Reading]) -> None:
        spec = source.spec
        # A driver's topics appear together, and the first step should know of them all.
        self._adapt_due |= source.received == 1
        if self.pipeline.capability.ignores(spec.name):
            return
        if self.paused and (source.bulky or spec.role in (Role.TRIGGER, Role.MATCHED)):
            return
        try:
            with contained():
                reading = decode()
        except ExpectedError as error:
            self.pipeline.refuse(spec.name)
            self.incident(f"{spec.name} data", f"{spec.name}: {error}")
            return
        self.urgent = spec.name in self.CAPABILITY.URGENT
        channel = self.pipeline.matcher.channels[spec.name]
        odd_stamps = channel.odd_stamps
        if spec.periodic:
            self._flush_at = time.monotonic() + channel.timeline.patience
        if self.pipeline.add(spec.name, reading):
            self.incident("rewind", "time jumped back, so the node started again", Level.WARN)
        if channel.odd_stamps != odd_stamps:
            self.incident(f"{spec.name} odd stamps", channel.odd_stamps, Level.WARN)
        if source.bulky and len(channel.queue) > source.depth:
            channel.queue.popleft()


def _idle(found: list[Diagnostic], triggers: list[AdaptiveInput]) -> list[Diagnostic]:
    """A robot need not have every sensor. Of all that is then silent, the trigger is the news."""
    if any(one.connected and one.spec.known_by_type for one in triggers):
        return found
    first = [one for one in found if one.silence][:1]
    # One subject, so that it is logged once even if DDS discovers a silent publisher later.
    idle = [
        one._replace(level=Level.WARN, subject="idle", text=f"idle: {one.text}") for one in first
    ]
    return idle + [one for one in found if not one.silence]


def _pending(problem: Diagnostic) -> Diagnostic:
    subject, text = f"{PENDING}{problem.subject}", f"no /clock yet; {problem.text}"
    return problem._replace(level=Level.OK, subject=subject, text=text)
