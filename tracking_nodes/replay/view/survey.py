"""Finds which outputs can be drawn together, because TF joins their frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tracking_nodes.core.errors import DataError, TransformError
from tracking_nodes.core.geometry.transform_tree import Edge, TransformTree
from tracking_nodes.core.stamps import SECOND
from tracking_nodes.core.stream.readings import Transforms
from tracking_nodes.messages import cdr
from tracking_nodes.messages.transforms import is_static
from tracking_nodes.replay.view.displays import frame_of
from tracking_nodes.replay.view.outputs import IN_SPACE, RecordedOutput
from tracking_nodes.sources.source import Entry, Source

_SAMPLE = SECOND
"""Of TF, at a few places: every moving edge is sent at least so often."""
_PLACES = 4


@dataclass
class Scene:
    frames: list[str] = field(default_factory=list)
    """Those that have a parent."""
    outputs: list[RecordedOutput] = field(default_factory=list)


def survey(bag: Source, outputs: Sequence[RecordedOutput]) -> dict[str, Scene]:
    """By root frame, the one with the most outputs first."""
    tree, edges = TransformTree(), {edge.child: edge for edge in _sampled_edges(bag)}
    for edge in edges.values():
        tree.add(edge)
    scenes: dict[str, Scene] = {}
    for frame in edges:
        with suppress(TransformError):
            scenes.setdefault(tree.ancestry(frame)[-1], Scene()).frames.append(frame)
    for output in outputs:
        with suppress(TransformError, DataError):
            if output.kind in IN_SPACE and (frame := _frame(bag, output.topic)):
                scenes.setdefault(tree.ancestry(frame)[-1], Scene()).outputs.append(output)
    used = {root: scene for root, scene in scenes.items() if scene.outputs}
    if not outputs:
        return scenes
    return dict(sorted(used.items(), key=lambda item: -len(item[1].outputs)))


def message_of(entry: Entry) -> Any:
    assert entry.serialized
    return cdr.deserialize(entry.serialized(), entry.topic.type)


def edges_of(entry: Entry) -> Iterator[Edge]:
    """Replay has already named the faulty ones in its notes."""
    transforms = entry.decode(Transforms)
    assert isinstance(transforms, Transforms)
    for edge in transforms.edges:
        with suppress(DataError):
            yield edge.checked()


def tf_topics(bag: Source, static: bool) -> list[str]:
    found = (name for name, topic in bag.topics.items() if topic.kind is Transforms)
    return [name for name in found if is_static(name) == static]


def _sampled_edges(bag: Source) -> Iterator[Edge]:
    for entry in bag.read(tf_topics(bag, static=True)):
        yield from edges_of(entry)
    last = max(bag.end - _SAMPLE - bag.start, 0)
    for place in range(_PLACES):
        end = None
        for entry in bag.read(tf_topics(bag, False), bag.start + last * place // (_PLACES - 1)):
            if entry.time > (end := end or entry.time + _SAMPLE):
                break
            yield from edges_of(entry)


def _frame(bag: Source, topic: str) -> str:
    """A topic keeps one frame for a whole run."""
    return next(filter(None, (frame_of(message_of(one)) for one in bag.read([topic]))), "")
