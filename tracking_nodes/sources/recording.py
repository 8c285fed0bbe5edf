"""Writes a source to a bag, which can be played faster than it can be simulated or unpacked."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from tracking_nodes.sources.source import Source
from tracking_nodes.storage.bag_writer import BagWriter
from tracking_nodes.terminal import progress


def record(source: Source, topics: Collection[str], folder: Path, compress: bool = True) -> None:
    with closing(BagWriter(folder, compress)) as bag, progress("Recording") as advance:
        for entry in source.read(topics):
            assert entry.topic.kind is not None
            bag.write(entry.topic.name, entry.decode(entry.topic.kind), entry.time)
            advance((entry.time - source.start) / max(source.end - source.start, 1))
