"""Chooses the topic of a source that feeds each input."""

from collections.abc import Mapping, Sequence

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.messages.convert import READERS, topic_variants
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.sources.source import Source


def parse_remaps(rules: Sequence[str], inputs: Sequence[Input]) -> dict[str, str]:
    """From `image:=/cam/raw` to a source's topic by input topic."""
    known = sorted({one.topic for one in inputs})
    remaps = {}
    for rule in rules:
        name, separator, topic = (part.strip() for part in rule.partition(":="))
        if not separator or not topic:
            raise ParameterError(f"-r {rule}: write it as INPUT:=TOPIC")
        if (name := name.lstrip("/")) not in known:
            raise ParameterError(f"-r {rule}: no node reads {name}; {suggest(name, known)}")
        remaps[name] = absolute_topic(topic)
    return remaps


def choose_topic(one: Input, source: Source, remaps: Mapping[str, str]) -> str | None:
    """The remapped topic, else the one of the input's name, else the only one that fits."""
    readable = [t for t in source.topics.values() if t.count and t.type in READERS[one.kind]]
    names = [topic.name for topic in readable]
    named = remaps.get(one.topic, f"/{one.topic}")
    if found := next((name for name in topic_variants(named, one.kind) if name in names), None):
        return found
    if one.topic in remaps:
        there = source.topics.get(named)
        what = f"has {there.count} messages of {there.type}" if there else "is not in the source"
        raise ParameterError(
            f"-r {one.topic}:={named}: that topic {what}; "
            f"{one.topic} can read {', '.join(names) or 'none of its topics'}"
        )
    fitting = [topic.name for topic in readable if topic.kind is one.kind]
    if one.role is Role.EVENTS:
        # Boxes mean different things on different topics, so the type alone is not enough.
        fitting = [name for name in fitting if name.endswith(named)]
    copies = {copy for name in fitting for copy in topic_variants(name, one.kind)[1:]}
    fitting = [name for name in fitting if name not in copies]
    if len(fitting) > 1:
        raise ParameterError(
            f"{len(fitting)} topics fit {one.topic}: {', '.join(fitting)}; "
            f"choose with -r {one.topic}:=TOPIC"
        )
    if not fitting and one.required:
        raise ParameterError(
            f"{source.name} has no {one.kind.__name__} topic for {one.topic}; "
            "`tracking-nodes info` lists what it has"
        )
    return fitting[0] if fitting else None
