"""Runs `gesture` on a source without writing files, in several set-ups side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tracking_nodes.benchmarks.feeding import feed
from tracking_nodes.core.gesture.gesture import Gesture
from tracking_nodes.core.gesture.hand import Gestured
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Reading, Transforms
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.files import load_files


class GestureRun:
    def __init__(self, topics: Sequence[str], given: Mapping[str, Any] | None = None) -> None:
        """Each topic feeds the input of its name."""
        self.topics = topics
        self.pipeline = Pipeline(Gesture, given or {})
        load_files(self.pipeline.capability)
        self.results: list[Gestured] = []
        for topic in topics:
            self.pipeline.connect(topic[1:], topic)

    @property
    def gestures(self) -> list[str]:
        return [event.name for result in self.results for event in result.events]

    def take(self, topic: str, reading: Reading) -> None:
        if isinstance(reading, Transforms) or topic in self.topics:
            self.results += [step.result for step in feed(self.pipeline, topic[1:], reading)]

    def finish(self) -> None:
        self.pipeline.finish()
        self.results += [step.result for step in self.pipeline.flush()]


def play(source: Source, runs: Sequence[GestureRun]) -> Iterator[Reading]:
    """Gives each reading after the runs have had it."""
    wanted = {"/tf_static", *(topic for run in runs for topic in run.topics)} & source.topics.keys()
    for topic, reading in source.readings(wanted):
        for run in runs:
            run.take(topic, reading)
        yield reading
    for run in runs:
        run.finish()


def run_alone(
    source: Source, topics: Sequence[str], given: Mapping[str, Any] | None = None
) -> GestureRun:
    run = GestureRun(topics, given)
    for _ in play(source, [run]):
        pass
    return run
