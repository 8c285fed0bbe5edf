"""The topics of a result bag, each with its reading type and the node that declares it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tracking_nodes import registry
from tracking_nodes.core.errors import FileError
from tracking_nodes.core.stream import readings
from tracking_nodes.core.stream.readings import Reading
from tracking_nodes.messages.convert import kind_of, topic_variants
from tracking_nodes.replay.results_folder import BAG, BATCH
from tracking_nodes.sources.bags.bag import Bag, is_bag_file
from tracking_nodes.sources.source import Source, visible_files

DIAGNOSTICS = "/diagnostics"
PICTURES = (readings.Image, readings.Depth)
POSES = (readings.Odometry, readings.PoseEstimate, readings.PoseStamped)
IN_SPACE = (
    *POSES,
    *(readings.Boxes3D, readings.Cloud, readings.Grid, readings.Markers, readings.Path),
)


class RecordedOutput(NamedTuple):
    topic: str
    """As in the bag, where an image's has a suffix."""
    name: str
    """As it is declared."""
    kind: type[Reading]
    node: str


def open_result_bag(folder: Path) -> Source:
    if (folder / BATCH).exists():
        raise FileError(f"{folder} holds a batch; name the folder of one of its runs")
    if not (folder / BAG).is_dir() or not any(map(is_bag_file, visible_files(folder / BAG))):
        raise FileError(f"{folder} holds no {BAG}/; name the folder of a replay's results")
    return Bag(folder / BAG, list(filter(is_bag_file, visible_files(folder / BAG))))


def declared_topics(nodes: Iterable[str]) -> dict[str, list[str]]:
    """By node. It imports the capabilities, which takes seconds, so `run.json` keeps the answer."""
    known = (node for node in nodes if node in registry.CAPABILITIES)
    return {node: [one.topic for one in registry.capability(node).OUTPUTS] for node in known}


def recorded_outputs(bag: Source, declared: Mapping[str, Sequence[str]]) -> list[RecordedOutput]:
    """In the order of their declarations, without TF. Of two nodes with one topic, the first."""
    found: dict[str, RecordedOutput] = {}
    for node, names in declared.items():
        for name in names:
            for topic in filter(
                None, map(bag.topics.get, topic_variants(f"/{name}", readings.Depth))
            ):
                kind = topic.kind or kind_of(topic.type)
                if kind and kind is not readings.Transforms:
                    found.setdefault(topic.name, RecordedOutput(topic.name, name, kind, node))
    return list(found.values())
