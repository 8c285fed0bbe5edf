"""Runs capabilities over a source without ROS: every message, in order, the same every time."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from tracking_nodes import registry
from tracking_nodes.core.errors import (
    DataError,
    InternalError,
    ParameterError,
    contained,
)
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.parameters import Spec, resolve, suggest
from tracking_nodes.core.stamps import seconds_text
from tracking_nodes.core.stream.map_capability import final_views
from tracking_nodes.core.stream.outputs import TF, Step
from tracking_nodes.core.stream.readings import Reading, Transforms, Twist
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.replay.chain import ReplayNode, chain
from tracking_nodes.replay.diagnostics_log import DiagnosticsLog
from tracking_nodes.replay.outcome import Outcome
from tracking_nodes.replay.results.base import Results
from tracking_nodes.replay.results_folder import BAG
from tracking_nodes.replay.tree_replay import TreeReplay
from tracking_nodes.sources.playback import Playback
from tracking_nodes.sources.source import Entry, Source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.storage.files import load_files

_TREE = "tf_tree"


def replayable() -> list[str]:
    return [*registry.CAPABILITIES, _TREE]


def specs_of(nodes: Sequence[str]) -> dict[str, dict[str, Spec]]:
    known = replayable()
    for node in nodes:
        if node not in known:
            raise ParameterError(f"there is no node {node!r} to replay; {suggest(node, known)}")
    return {node: registry.specs(node) for node in nodes}


def values_of(given: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Every parameter of these nodes, from those that are given."""
    return {node: resolve(specs, given[node]) for node, specs in specs_of(list(given)).items()}


class Replay:
    """Checks all that it can on construction, before anything is written."""

    def __init__(
        self,
        source: Source,
        values: Mapping[str, Mapping[str, Any]],
        remaps: Sequence[str] = (),
        start: float = 0.0,
        skip_frames: Sequence[str] = (),
        *,
        duration: float | None = None,
        any_node: bool = False,
    ) -> None:
        """With `any_node`, a node that can use no reading is an error only if none can."""
        source.require_messages()
        self._any_node = any_node
        self._source = source
        self._values = values
        self._nodes = chain(values, source, remaps)
        wanted = {topic.name for topic in source.topics.values() if topic.kind is Transforms}
        for node in self._nodes:
            wanted |= {topic for one, topic in node.topics.items() if one not in node.producers}
        estimators = [one.name for one in self._nodes if one.estimates_pose]
        if estimators and source.true_edges:
            skip_frames = [*skip_frames, *source.true_edges]
            source.note(f"the odometry on /tf is left out: {estimators[0]} is scored against it")
        self._playback = Playback(source, wanted, start, skip_frames, duration)
        self._tree = TreeReplay(values[_TREE], self._playback.start) if _TREE in values else None
        self._notes: dict[str, str] = {}
        self._skipped: dict[str, tuple[int, str]] = {}
        self._bag: BagWriter | None = None
        self._time = self._playback.start
        self._diagnostics = DiagnosticsLog(self._nodes, self._time)
        self.watchers: list[Callable[[Step[Any]], None]] = []
        """Each is called with every step of every node."""
        self.files = [
            file for node in self._nodes for file in node.results_class.files(values[node.name])
        ]
        self.inputs = {
            path: f"a file that {node.name} reads"
            for node in self._nodes
            for loaded in load_files(node.pipeline.capability)
            for path in loaded.paths
        }

    def run(
        self, folder: Path, carry_on: Callable[[float], bool], with_bag: bool = True
    ) -> Outcome:
        """`carry_on` gets the share that is done, and ends the replay early by saying no."""
        turns = self.turns(folder, carry_on, with_bag)
        while True:
            try:
                next(turns)
            except StopIteration as end:
                return end.value

    def turns(
        self, folder: Path, carry_on: Callable[[float], bool], with_bag: bool = True
    ) -> Generator[int, None, Outcome]:
        """As `run`, but yields each message's time first, so that replays can run side by side."""
        with ExitStack() as capabilities, ExitStack() as files:
            if with_bag:
                latched = [node.topic_of(one) for node in self._nodes for one in node.latched]
                self._bag = files.enter_context(closing(BagWriter(folder / BAG, latched=latched)))
            results = {}
            for node in self._nodes:
                capabilities.callback(node.pipeline.close)
                capability = node.pipeline.capability
                capability.warm_up()
                results[node.name] = files.enter_context(
                    closing(node.results_class(folder, capability))
                )
            interrupted = yield from self._play(results, carry_on)
            if not interrupted:
                self._require_steps()
            for node in self._nodes:
                self._finish(node, results[node.name])
            files.close()
            return self._outcome(results, interrupted)

    def _play(
        self, results: Mapping[str, Results], carry_on: Callable[[float], bool]
    ) -> Generator[int, None, bool]:
        """True if it was interrupted."""
        first = self._playback.start
        if self._tree and self._tree.mounts:
            self._take_edges("/tf_static", self._tree.mounts)
        interrupted = False
        for entry in self._playback:
            self._time = time = entry.time
            yield time
            if interrupted := not carry_on((time - first) / max(self._playback.end - first, 1)):
                break
            self._take(entry)
            self._step(results, final=False)
        self._step(results, final=True)
        return interrupted

    def _take(self, entry: Entry) -> None:
        topic = entry.topic.name
        if self._tree:
            self._tree.advance(entry.time)
        if entry.topic.kind is Transforms:
            transforms = entry.decode(Transforms)
            assert isinstance(transforms, Transforms)
            self._take_edges(topic, transforms.edges)
        decoded: dict[type[Reading], Reading] = {}
        failures: dict[str, str] = {}
        for node in self._nodes:
            for one in node.readers(topic, None):
                try:
                    if one.kind not in decoded:
                        with contained():
                            decoded[one.kind] = entry.decode(one.kind)
                except (DataError, InternalError) as error:
                    node.pipeline.refuse(one.name)
                    failures.setdefault(topic, str(error))
                else:
                    node.pipeline.add(one.name, decoded[one.kind])
        for cause in failures.values():
            count, first = self._skipped.get(topic, (0, cause))
            self._skipped[topic] = count + 1, first
            self._notes[topic] = f"skipped messages on {topic}, {count + 1} in all: {first}"

    def _take_edges(
        self, topic: str, edges: Sequence[Edge], sender: ReplayNode | None = None
    ) -> None:
        self._record(topic, Transforms(self._time, "", tuple(edges)))
        for unchecked in edges:
            try:
                edge = unchecked.checked()
            except DataError as error:
                self._notes.setdefault(str(unchecked), f"{error}, so it is skipped")
                continue
            if self._tree:
                self._tree.add(edge)
            for node in self._nodes:
                if node is not sender:
                    node.pipeline.capability.tree.add(edge)

    def _step(self, results: Mapping[str, Results], final: bool) -> None:
        for node in self._nodes:
            for step in node.steps(final):
                self._deliver(node, step, results[node.name])
        if self._bag:
            self._diagnostics.record(self._bag, self._time, final)

    def _finish(self, node: ReplayNode, results: Results) -> None:
        node.pipeline.finish()
        for step in node.pipeline.flush():
            self._deliver(node, step, results)
        self._send_views(node)
        results.finish()

    def _send_views(self, node: ReplayNode) -> None:
        """Before the results draw their own, so that a large map is in memory only once."""
        if wanted := [one for one in node.latched if self._wanted(node, node.topic_of(one))]:
            views = final_views(node.pipeline.capability)
            for output in wanted:
                self._pass_on(node, node.topic_of(output), views[output.topic])

    def _deliver(self, node: ReplayNode, step: Step[Any], results: Results) -> None:
        """To each subscriber: the result files, the bag, and the other nodes."""
        try:
            with contained():
                results.add(step)
                for watch in self.watchers:
                    watch(step)
                for output in filter(results.records, node.kind.OUTPUTS):
                    topic = node.topic_of(output)
                    if self._wanted(node, topic):
                        for reading in step.output(output):
                            self._pass_on(node, topic, reading)
        except InternalError as error:
            node.skip(error)

    def _wanted(self, sender: ReplayNode, topic: str) -> bool:
        if self._bag or topic in (f"/{TF}", self._source.commands):
            return True
        return any(node.readers(topic, sender.name) for node in self._nodes)

    def _pass_on(self, sender: ReplayNode, topic: str, reading: Reading) -> None:
        if isinstance(reading, Transforms):
            edges = [replace(edge, static=is_static(topic)) for edge in reading.edges]
            self._take_edges(topic, edges, sender)
            return
        self._record(topic, reading)
        if topic == self._source.commands and isinstance(reading, Twist):
            self._source.obey(reading)
        for node in self._nodes:
            for one in node.readers(topic, sender.name):
                node.pipeline.add(one.name, reading)

    def _record(self, topic: str, reading: Reading) -> None:
        if self._bag:
            self._bag.write(topic, reading, self._time)

    def _require_steps(self) -> None:
        idle = [node for node in self._nodes if not node.pipeline.summary()["frames"]]
        if self._any_node and len(idle) < len(self._nodes):
            return
        for node in (one for one in idle if not one.starved_by()):
            causes = [node.refusal, *self._notes.values(), self._gap(node), *self._source.notes]
            cause = next(filter(None, causes + node.problems()), "there is none")
            raise DataError(f"{node.name} could use no reading: {cause}")

    def _gap(self, node: ReplayNode) -> str:
        """Says so if only a part was played, and nothing in it could start one of its steps."""
        source, part = self._source, (self._playback.start, self._playback.end)
        if node.triggered or part == (source.start, source.end):
            return ""
        first, last = (seconds_text(time - source.start, 2) for time in part)
        topic = node.topics[node.pipeline.matcher.trigger]
        return f"{topic} has no message from {first} to {last} s; change --start or --duration"

    def _outcome(self, results: Mapping[str, Results], interrupted: bool) -> Outcome:
        notes = [*self._source.notes, *self._notes.values()]
        summary: dict[str, dict[str, Any]] = {}
        sections = {}
        for node in self._nodes:
            figures = node.pipeline.summary() | node.pipeline.capability.figures()
            summary[node.name] = {**figures, "interrupted": interrupted}
            notes += [f"{node.name}: {note}" for note in results[node.name].notes()]
            notes += node.problems()
            sections[node.name] = section = results[node.name].section()
            fed = node.pipeline.capability.topics
            section.tables["Inputs"] = {
                one.topic: fed[one.name] for one in node.kind.INPUTS if one.name in fed
            }
        if self._tree:
            problems = self._tree.problems()
            summary[_TREE] = {"problems": problems}
            sections[_TREE] = self._tree.section()
            notes += [f"{_TREE}: {problem}" for problem in problems]
        if interrupted:
            notes.insert(0, "interrupted: the results cover only the start of the source")
        return Outcome(self._values, summary, sections, results, notes, interrupted)
