"""Runs capabilities over a source without ROS: every message, in order, the same every time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tracking_nodes.core.errors import DataError, ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.geometry.tree_check import TreeParameters
from tracking_nodes.core.parameters import Spec, suggest
from tracking_nodes.core.stream.inputs import Input
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading, Transforms
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results import Results
from tracking_nodes.replay.results_folder import BAG
from tracking_nodes.replay.tracker_results import TrackerResults
from tracking_nodes.replay.tree_replay import TreeReplay
from tracking_nodes.replay.wiring import choose_topic, parse_remaps
from tracking_nodes.sources.playback import Playback
from tracking_nodes.sources.source import Entry, Source
from tracking_nodes.storage.bag_writer import BagWriter

CAPABILITIES: dict[str, type[Results]] = {"tracker": TrackerResults}
_TREE = "tf_tree"


def specs_of(nodes: Sequence[str]) -> dict[str, dict[str, Spec]]:
    known = {name: kind.CAPABILITY.specs() for name, kind in CAPABILITIES.items()}
    known[_TREE] = TreeParameters.specs()
    for node in nodes:
        if node not in known:
            raise ParameterError(f"there is no node {node!r} to replay; {suggest(node, known)}")
    return {node: known[node] for node in nodes}


@dataclass
class _Node:
    pipeline: Pipeline[Any]
    topics: dict[Input, str]


class Replay:
    """Checks all that it can on construction, before anything is written."""

    def __init__(
        self,
        source: Source,
        values: Mapping[str, Mapping[str, Any]],
        remaps: Sequence[str] = (),
        start: float = 0.0,
        skip_frames: Sequence[str] = (),
    ) -> None:
        source.require_messages()
        self._source = source
        self._values = values
        kinds = {name: CAPABILITIES[name] for name in values if name != _TREE}
        rules = parse_remaps(remaps, [i for kind in kinds.values() for i in kind.CAPABILITY.INPUTS])
        self._nodes: dict[str, _Node] = {}
        for name, kind in kinds.items():
            chosen = {one: choose_topic(one, source, rules) for one in kind.CAPABILITY.INPUTS}
            topics = {one: topic for one, topic in chosen.items() if topic}
            self._nodes[name] = _Node(Pipeline(kind.CAPABILITY, values[name]), topics)
            kind.check(values[name], [one.name for one in topics])
        wanted = {topic for node in self._nodes.values() for topic in node.topics.values()}
        wanted |= {topic.name for topic in source.topics.values() if topic.kind is Transforms}
        self._playback = Playback(source, wanted, start, skip_frames)
        self._tree = TreeReplay(values[_TREE], self._playback.start) if _TREE in values else None
        self._notes: dict[str, str] = {}
        self.files = [file for kind in kinds.values() for file in kind.FILES]

    def run(self, folder: Path, carry_on: Callable[[float], bool]) -> Outcome:
        """`carry_on` gets the share that is done, and ends the replay early by saying no."""
        for node in self._nodes.values():
            node.pipeline.capability.warm_up()
        with ExitStack() as files:
            bag = files.enter_context(closing(BagWriter(folder / BAG)))
            results = {
                name: files.enter_context(closing(CAPABILITIES[name](folder, None)))
                for name in self._nodes
            }
            time = first = self._playback.start
            if self._tree and self._tree.mounts:
                self._take_edges("/tf_static", self._tree.mounts, time, bag)
            interrupted = False
            for entry in self._playback:
                time = entry.time
                if interrupted := not carry_on((time - first) / max(self._source.end - first, 1)):
                    break
                self._take(entry, bag)
                self._step(results, time, bag, final=False)
            self._step(results, time, bag, final=True)
        return self._outcome(results, interrupted)

    def _take(self, entry: Entry, bag: BagWriter) -> None:
        topic = entry.topic.name
        if self._tree:
            self._tree.advance(entry.time)
        if entry.topic.kind is Transforms:
            transforms = entry.decode(Transforms)
            assert isinstance(transforms, Transforms)
            self._take_edges(topic, transforms.edges, entry.time, bag)
        decoded: dict[type[Reading], Reading] = {}
        for node in self._nodes.values():
            for one in (one for one, source in node.topics.items() if source == topic):
                try:
                    if one.kind not in decoded:
                        decoded[one.kind] = entry.decode(one.kind)
                except DataError as error:
                    node.pipeline.refuse(one.name)
                    self._notes.setdefault(topic, f"skipped messages on {topic}: {error}")
                else:
                    node.pipeline.add(one.name, decoded[one.kind])

    def _take_edges(self, topic: str, edges: Sequence[Edge], time: int, bag: BagWriter) -> None:
        bag.write(topic, Transforms(time, "", tuple(edges)), time)
        for unchecked in edges:
            try:
                edge = unchecked.checked()
            except DataError as error:
                self._notes.setdefault(str(unchecked), f"{error}, so it is skipped")
                continue
            if self._tree:
                self._tree.add(edge)
            for node in self._nodes.values():
                node.pipeline.matcher.tree.add(edge)

    def _step(self, results: Mapping[str, Results], time: int, bag: BagWriter, final: bool) -> None:
        for name, node in self._nodes.items():
            for step in node.pipeline.steps(final=final):
                for topic, reading in results[name].add(step).items():
                    bag.write(f"/{topic}", reading, time)

    def _outcome(self, results: Mapping[str, Results], interrupted: bool) -> Outcome:
        notes = [*self._source.notes, *self._notes.values()]
        summary: dict[str, dict[str, Any]] = {}
        for name, node in self._nodes.items():
            pipeline = node.pipeline
            findings = pipeline.input_findings() + pipeline.capability.findings()
            problems = [f"{name}: {finding.text}" for finding in findings if finding.level]
            summary[name] = {**pipeline.summary(), "interrupted": interrupted}
            if not summary[name]["frames"] and not interrupted:
                causes = [*self._notes.values(), *self._source.notes, *problems, "there is none"]
                raise DataError(f"{name} could use no reading: {causes[0]}")
            notes += problems
        sections = {name: one.section() for name, one in results.items()}
        for name, node in self._nodes.items():
            sections[name].tables["Inputs"] = {i.topic: topic for i, topic in node.topics.items()}
        if self._tree:
            problems = self._tree.problems()
            summary[_TREE] = {"problems": problems}
            sections[_TREE] = self._tree.section()
            notes += [f"{_TREE}: {problem}" for problem in problems]
        if interrupted:
            notes.insert(0, "interrupted: the results cover only the start of the source")
        return Outcome(self._values, summary, sections, results, notes, interrupted)
