"""Reads a recording once for a calibration, with the robot's TF."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tracking_nodes.core.calibration.holds import HoldFinder
from tracking_nodes.core.calibration.placement import ExtrinsicFrames
from tracking_nodes.core.errors import DataError, ExpectedError, ParameterError
from tracking_nodes.core.geometry.transform_tree import Edge
from tracking_nodes.core.stream.inputs import Input
from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.replay.wiring import Wiring, parse_remaps
from tracking_nodes.sources.playback import Playback
from tracking_nodes.sources.source import Source
from tracking_nodes.storage.calibration_file import feed_calibrations
from tracking_nodes.terminal import progress


def read_holds(
    source: Source, values: Mapping[str, Any], remaps: Sequence[str]
) -> tuple[HoldFinder, ExtrinsicFrames]:
    source.require_messages()
    rules = parse_remaps(remaps, HoldFinder.INPUTS)
    if "points" in rules and "scan" in rules:
        raise ParameterError("one LiDAR is calibrated at a time; give -r points or -r scan")
    pipeline, frames = Pipeline(HoldFinder, values), ExtrinsicFrames()
    feed_calibrations(pipeline)
    topics = Wiring(source, pipeline, rules).connect()
    for _ in play("Looking for the board", source, pipeline, topics, frames.add):
        pass
    pipeline.finish()
    finder = pipeline.capability
    assert isinstance(finder, HoldFinder)
    if not finder.searched:
        cause = next(filter(None, [*source.notes, pipeline.matcher.obstacle]), "there is none")
        raise DataError(f"no sweep could be paired with an image: {cause}")
    if not finder.found:
        raise DataError(
            f"no chessboard of {finder.board.columns}x{finder.board.rows} inner corners is in "
            f"the {finder.searched} images searched on {finder.topics['image']}; --board counts "
            "where four squares meet, and the whole board must be in view"
        )
    return finder, frames


def play(
    title: str,
    source: Source,
    pipeline: Pipeline[Any],
    topics: Mapping[Input[Any], str],
    take_edge: Callable[[Edge], None],
    refused: Callable[[ExpectedError], None] | None = None,
) -> Generator[Step[Any], None, None]:
    """The pipeline's steps on these topics, under a progress bar."""
    inputs = {topic: one for one, topic in topics.items()}
    tf = [topic.name for topic in source.topics.values() if topic.kind is Transforms]
    with progress(title) as advance:
        for entry in Playback(source, [*inputs, *tf], 0, ()):
            advance((entry.time - source.start) / max(source.end - source.start, 1))
            one = inputs.get(entry.topic.name)
            try:
                reading = entry.decode(one.kind if one else Transforms)
            except DataError as error:
                source.note(f"skipped messages on {entry.topic.name}: {error}")
                continue
            if one:
                pipeline.add(one.name, reading)
                yield from pipeline.steps(refused=refused)
            elif isinstance(reading, Transforms):
                for edge in reading.edges:
                    with suppress(DataError):
                        take_edge(edge.checked())
    yield from pipeline.steps(final=True, refused=refused)
