"""Gives a source's readings to a capability, for benchmarks that write no files."""

from collections.abc import Iterator
from typing import Any

from tracking_nodes.core.stream.outputs import Step
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Image, Reading, Transforms
from tracking_nodes.sources.source import Source


def images_in(source: Source) -> Iterator[Image]:
    """Of a source with one camera, such as a video."""
    return (one for _, one in source if isinstance(one, Image))


def feed(pipeline: Pipeline[Any], name: str, reading: Reading) -> list[Step[Any]]:
    """The steps that follow. Transforms go to the tree, and all else to the input `name`."""
    if isinstance(reading, Transforms):
        for edge in reading.edges:
            pipeline.capability.tree.add(edge)
    else:
        pipeline.add(name, reading)
    return list(pipeline.steps())
