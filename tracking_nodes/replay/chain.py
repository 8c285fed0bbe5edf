"""The nodes of a replay, wired to the source and to each other."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.errors import DataError, ExpectedError, InternalError, TransformError
from tracking_nodes.core.stream.capability import Capability
from tracking_nodes.core.stream.inputs import Input
from tracking_nodes.core.stream.outputs import TF, Output, Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.wiring import Wiring, parse_remaps
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.calibration_file import feed_calibrations


class ReplayNode:
    def __init__(self, name: str, values: Mapping[str, Any]) -> None:
        self.name = name
        self.kind = registry.capability(name)
        self.results_class: type[Results] = registry.results(name)
        self.latched = [one for one in self.kind.OUTPUTS if one.latched]
        self.estimates_pose = any(one.estimates_pose for one in self.kind.OUTPUTS)
        self.pipeline: Pipeline[Any] = Pipeline(self.kind, values)
        self.topics: dict[Input[Any], str] = {}
        self.producers: dict[Input[Any], str] = {}
        """For the inputs that the source does not feed, the node that does."""
        self.contested: Collection[str] = ()
        """The topics that other nodes output."""
        self.notes: list[str] = []
        """On its wiring."""
        self._refusals: Counter[type] = Counter()
        self._causes: dict[type, str] = {}

    @property
    def refusal(self) -> str:
        """Why the first step that failed did so."""
        return next(iter(self._causes.values()), "")

    @property
    def triggered(self) -> bool:
        """Whether a reading has come that starts a step."""
        matcher = self.pipeline.matcher
        return matcher.timelines[matcher.trigger.name].newest is not None

    def topic_of(self, output: Output[Any]) -> str:
        name = f"/{output.topic}"
        return f"/{output.spare_topic}" if output.spare_topic and name in self.contested else name

    def readers(self, topic: str, producer: str | None) -> list[Input[Any]]:
        """The inputs that take `topic` from this node, or with None from the source."""
        return [
            one
            for one, name in self.topics.items()
            if (name, self.producers.get(one)) == (topic, producer)
            and not self.pipeline.capability.ignores(one.name)
        ]

    def steps(self, final: bool) -> Iterator[Step[Any]]:
        return self.pipeline.steps(final=final, refused=self.skip)

    def starved_by(self) -> str | None:
        """The node that was to trigger this one, if it never did."""
        return None if self.triggered else self.producers.get(self.pipeline.matcher.trigger)

    def problems(self) -> list[str]:
        diagnostics = self.pipeline.input_diagnostics() + self.pipeline.diagnostics()
        texts = [
            diagnostic.in_replay or diagnostic.text
            for diagnostic in diagnostics
            if diagnostic.level or diagnostic.past
        ]
        texts += filter(None, (one.odd_stamps for one in self.pipeline.matcher.channels.values()))
        texts[:0] = (
            f"skipped {count} of its readings: {self._causes[kind]}"
            for kind, count in self._refusals.items()
        )
        if producer := self.starved_by():
            topic = self.topics[self.pipeline.matcher.trigger]
            texts = [f"had nothing to work on, because {producer} gave no output on {topic}"]
        return [f"{self.name}: {text}" for text in (*self.notes, *texts)]

    def skip(self, error: ExpectedError) -> None:
        """Counts a step that failed, unless its error has to end the run."""
        if not isinstance(error, DataError | TransformError | InternalError):
            raise error
        self._refusals[type(error)] += 1
        self._causes.setdefault(type(error), str(error))


def chain(
    values: Mapping[str, Mapping[str, Any]],
    source: Source,
    remaps: Sequence[str],
) -> list[ReplayNode]:
    """The capabilities that have `values`, each after the nodes that feed it."""
    known = registry.CAPABILITIES
    nodes = [ReplayNode(name, values[name]) for name in known if name in values]
    rules = parse_remaps(remaps, [one for node in nodes for one in node.kind.INPUTS])

    def absent(topic: str) -> str | None:
        others = (name for name in known if name not in values)
        return next((name for name in others if topic in _topics(registry.capability(name))), None)

    for node in nodes:
        outputs = [
            (f"/{topic}", kind, other.name)
            for other in nodes
            if other is not node
            for topic, kind in _topics(other.kind).items()
        ]
        produced = {topic: kind for topic, kind, _ in outputs}
        producers = {topic: name for topic, _, name in outputs}
        node.contested = set(produced)
        feed_calibrations(node.pipeline)
        # With detections:=tracker/target, the tracker is not meant to start from its own boxes.
        meant = {name: to for name, to in rules.items() if to[1:] not in _topics(node.kind)}
        wiring = Wiring(source, node.pipeline, meant, produced, absent)
        node.topics, node.notes = wiring.connect(), wiring.notes
        node.producers = {one: producers[t] for one, t in node.topics.items() if t in producers}
        node.results_class.check(values[node.name], list(node.pipeline.capability.topics))
    return _in_order(nodes)


def _topics(kind: type[Capability[Any]]) -> dict[str, type[Reading]]:
    return {one.topic: one.kind for one in kind.OUTPUTS if one.topic != TF}


def _in_order(nodes: list[ReplayNode]) -> list[ReplayNode]:
    """A cycle is broken at an optional input, which is feedback. Those that send TF go first."""
    left = {node.name: node for node in nodes}

    def unmet(node: ReplayNode) -> tuple[bool, bool, bool]:
        waiting = [one for one, producer in node.producers.items() if producer in left]
        return any(one.required for one in waiting), bool(waiting), not node.estimates_pose

    return [left.pop(min(left.values(), key=unmet).name) for _ in nodes]
