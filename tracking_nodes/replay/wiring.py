"""Chooses the topic that feeds each input: one of the source's, or another node's output."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.core.parameters import suggest
from tracking_nodes.core.stream.inputs import Input, Role
from tracking_nodes.core.stream.pipeline import Pipeline
from tracking_nodes.core.stream.readings import Depth, Payload, Reading
from tracking_nodes.messages.convert import READERS, topic_variants
from tracking_nodes.messages.fields import absolute_topic
from tracking_nodes.messages.payloads import is_payload
from tracking_nodes.messages.topic_names import (
    info_beside,
    is_aligned,
    related_topic,
    right_of,
    uncompressed,
)
from tracking_nodes.sources.source import Source, Topic


def parse_remaps(rules: Sequence[str], inputs: Sequence[Input[Any]]) -> dict[str, str]:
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


@dataclass
class Wiring:
    """One node's choice of topics."""

    source: Source
    pipeline: Pipeline[Any]
    remaps: Mapping[str, str]
    produced: Mapping[str, type[Reading]] = field(default_factory=dict)
    """What the replay's other nodes output. It is taken by name, and never guessed."""
    absent: Callable[[str], str | None] = lambda topic: None
    """For a topic, the node that would output it if it were in the replay."""
    _chosen: dict[str, str] = field(default_factory=dict, init=False)
    _undecided: dict[str, str] = field(default_factory=dict, init=False)

    @property
    def notes(self) -> list[str]:
        """On the optional inputs that were left out, because several topics fit."""
        return [f"an optional input is left out, as {why}" for why in self._undecided.values()]

    def connect(self) -> dict[Input[Any], str]:
        """Connects the inputs that no file feeds, and returns their topics."""
        capability = self.pipeline.capability
        triggers = [one for one in capability.INPUTS if one.role is Role.TRIGGER]
        trigger = max(triggers, key=self._likelihood)
        for one in capability.INPUTS:
            if one in triggers and one.required and one is not trigger:
                continue
            if one.name not in capability.topics and (topic := self._choose(one)):
                self._chosen[one.name] = topic
                self.pipeline.connect(one.name, topic)
        if not any(one.name in self._chosen and not self._ignored(one) for one in triggers):
            undecided = (self._undecided.get(one.name) for one in triggers)
            raise ParameterError(next(filter(None, undecided), None) or self._why_none(trigger))
        return {
            one: self._chosen[one.name] for one in capability.INPUTS if one.name in self._chosen
        }

    def _likelihood(self, one: Input[Any]) -> tuple[bool, bool, bool]:
        """Ranks triggers that stand in for each other: by remap, then by name, then by type."""
        names = [topic.name for topic in self.source.topics.values() if self._reads(one, topic)]
        return one.topic in self.remaps, f"/{one.topic}" in names, bool(names)

    def _choose(self, one: Input[Any]) -> str | None:
        """The remapped topic, else by its partner's name or its own, else the only one to fit."""
        readable = [topic.name for topic in self.source.topics.values() if self._reads(one, topic)]
        readable += [name for name, kind in self.produced.items() if kind is one.kind]
        if one.topic in self.remaps:
            return self._remapped(one, readable)
        if one.role is Role.EVENTS and one.kind is Depth and self._ignored(one):
            return None
        partner = self._chosen.get(one.related_to)
        if one.related_to and partner is None and not one.required:
            # Boxes need a calibration even where their images were not recorded.
            return (
                "/camera_info"
                if one.topic == "camera_info" and "/camera_info" in readable
                else None
            )
        taken = self._chosen.values()
        # Raw and compressed are one stream, so the left image's other form is no right image.
        free = [name for name in readable if uncompressed(name) not in map(uncompressed, taken)]
        for other in self.pipeline.capability.INPUTS:
            if one.known_by_type and other.role is Role.EVENTS:
                # A LiDAR's sparse depth has the type of a depth camera's.
                free = [name for name in free if not self._named_for(other, name)]
        for name in (partner and related_topic(one, partner), f"/{one.topic}"):
            if name and (found := _variant(name, one, free)):
                return found
        fitting = self._guesses(one, [name for name in free if name not in self.produced])
        if len(fitting) == 1:
            return fitting[0]
        if fitting and (one.required or not self._ignored(one)):
            self._undecided[one.name] = (
                f"{len(fitting)} topics fit {one.topic}: {', '.join(fitting)}; "
                f"choose with -r {one.topic}:=TOPIC"
            )
        if one.required:
            raise ParameterError(self._undecided.get(one.name) or self._why_none(one))
        return None

    def _ignored(self, one: Input[Any]) -> bool:
        return self.pipeline.capability.ignores(one.name)

    def _named_for(self, one: Input[Any], topic: str) -> bool:
        """Whether a topic is that input's, in any namespace and transport."""
        name = uncompressed(topic)
        return name.endswith(f"/{one.topic}") or name == uncompressed(
            self.remaps.get(one.topic, "")
        )

    def _reads(self, one: Input[Any], topic: Topic) -> bool:
        if not topic.count or topic.type not in READERS[one.kind] or topic.name in self.produced:
            return False
        return one.kind is not Payload or any(
            is_payload(entry.decode) for entry in islice(self.source.read([topic.name]), 1)
        )

    def _remapped(self, one: Input[Any], readable: list[str]) -> str:
        named = self.remaps[one.topic]
        found = _variant(named, one, readable)
        if (
            found
            and one.right_of
            and uncompressed(found) == uncompressed(self._chosen.get(one.right_of, ""))
        ):
            what = f"is already {one.right_of}"
            readable = [name for name in readable if name != found]
        elif found:
            return found
        elif named in self.produced:
            what = f"carries {self.produced[named].__name__}"
        elif there := self.source.topics.get(named):
            what = f"has {there.count} messages of {there.type}"
            what += " from another package" if there.count and there.kind is Payload else ""
        else:
            what = "is not in the source"
        raise ParameterError(
            f"-r {one.topic}:={named}: that topic {what}; "
            f"{one.topic} can read {', '.join(readable) or 'none of its topics'}"
        )

    def _guesses(self, one: Input[Any], free: list[str]) -> list[str]:
        inputs = {other.name: other for other in self.pipeline.capability.INPUTS}
        # A wrong guess at a stereo pair's right half would give a wrong scale without a word.
        if one.right_of or (one.beside and inputs[one.beside].right_of):
            return []
        fitting = [name for name in free if self.source.topics[name].kind is one.kind]
        if not one.known_by_type:
            fitting = [name for name in fitting if self._named_for(one, name)]
        unfit = {copy for name in fitting for copy in topic_variants(name, one.kind)[1:]}
        for other in inputs.values():
            if other.right_of == one.name:
                named = self.remaps.get(other.topic, f"/{other.topic}")
                rights = filter(None, [named, *map(right_of, fitting)])
                if len(set(fitting) - unfit) > 1:
                    unfit.update(name for r in rights for name in topic_variants(r, one.kind))
            elif one.beside and other.right_of == one.beside:
                left = self._chosen.get(one.beside, "")
                right = self.remaps.get(other.topic) or right_of(left) or f"/{other.topic}"
                unfit.add(info_beside(right))
        fitting = [name for name in fitting if name not in unfit]
        aligned = [name for name in fitting if one.kind is Depth and is_aligned(name)]
        return aligned if len(aligned) == 1 else fitting

    def _why_none(self, one: Input[Any]) -> str:
        triggers = [it for it in self.pipeline.capability.INPUTS if it.role is Role.TRIGGER]
        triggers = [it for it in triggers if it.required or not (it.second or self._ignored(it))]
        wanted = triggers if one.role is Role.TRIGGER else [one]
        lack = f"{self.source.name} has " + " and ".join(
            f"no {it.kind.__name__} topic for {it.topic}" for it in wanted
        )
        node = self.pipeline.capability.NAME
        if not one.known_by_type and (producer := self.absent(one.topic)):
            return f"{lack}, which {node} needs; add {producer} to --nodes"
        if one.has_file:
            return f"{lack}; give a calibration with -p {node}.{one.name}.file:=FILE"
        return f"{lack}; `tracking-nodes info` lists what it has"


def _variant(topic: str, one: Input[Any], among: list[str]) -> str | None:
    return next((name for name in topic_variants(topic, one.kind) if name in among), None)
